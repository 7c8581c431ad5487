package sync

import (
	"internal/race"
	"unsafe"
)

// SimForgetWaiter undoes the Wait of a goroutine that was killed.
func SimForgetWaiter(wg *WaitGroup) {
	if uint32(wg.state.Load()) != 0 {
		wg.state.Add(^uint64(0))
	}
}

// SimLocked reports whether a Mutex, or the writer's side of an RWMutex, is really locked.
func SimLocked(m *Mutex) bool { return *(*int32)(unsafe.Pointer(&m.mu))&1 != 0 }

// SimReadLocked reports whether an RWMutex really has readers.
func SimReadLocked(rw *RWMutex) bool { return *(*int32)(unsafe.Pointer(&rw.readerCount)) != 0 }

//go:linkname simPoolRun runtime.simPoolRun
func simPoolRun(user bool) uint64

//go:linkname simCollections runtime.simCollections
func simCollections() uint32

// simPool is a Pool as a world sees it: a stack that every run finds empty.
// Only the world touches it, so it needs no lock.
type simPool struct {
	run   uint64 // the run that put the items; to any other the stack is empty
	size  int    // items[:size] are in use
	items *[8]simPooled
}

type simPooled struct {
	value any
	putAt uint32 // by simCollections; as in Go, an item outlives one collection and not two
}

func (p *simPool) put(x any, user bool) {
	run := simPoolRun(user)
	if x == nil || run == 0 {
		return
	}
	if p.items == nil {
		p.items = new([8]simPooled)
	}
	if p.run != run {
		p.run, p.size = run, 0
	}
	if p.size < len(p.items) {
		if race.Enabled {
			race.ReleaseMerge(poolRaceAddr(x))
		}
		p.items[p.size] = simPooled{x, simCollections()}
		p.size++
	}
}

func (p *simPool) get(create func() any, user bool) (x any) {
	if p.size > 0 && p.run == simPoolRun(user) {
		p.size--
		item := p.items[p.size]
		p.items[p.size] = simPooled{}
		if simCollections()-item.putAt < 2 && (!user || simCall(simCallPoolHit, nil, 0) == 0) {
			if race.Enabled {
				race.Acquire(poolRaceAddr(item.value))
			}
			return item.value
		}
	}
	if create != nil {
		x = create()
	}
	return x
}
