package runtime

// Memory that the program mapped for itself, as an allocator written in Go does.
// Its variables describe that memory, so fresh globals have to restore both.

import "unsafe"

type simRegion struct{ start, end uintptr }

var simMapped struct {
	lock    mutex
	regions [512]simRegion // the unused are zero
}

// simNoteMapping forgets a range, and then records it if it is private memory that can be written.
//
//go:linkname simNoteMapping
func simNoteMapping(start, length uintptr, private bool) {
	end := alignUp(start+length, physPageSize)
	lock(&simMapped.lock)
	for i, r := range &simMapped.regions {
		if r.start < end && start < r.end {
			simMapped.regions[i] = simRegion{}
			simAddRegion(r.start, start)
			simAddRegion(end, r.end)
		}
	}
	if private {
		simAddRegion(start, end)
	}
	unlock(&simMapped.lock)
}

func simAddRegion(start, end uintptr) {
	for i := 0; start < end && i < len(simMapped.regions); i++ {
		if simMapped.regions[i].end == 0 {
			simMapped.regions[i] = simRegion{start, end}
			return
		}
	}
}

// SimMapped needs the world stopped.
func SimMapped(visit func(start unsafe.Pointer, size uintptr)) {
	for _, r := range &simMapped.regions {
		if r.end != 0 {
			visit(*(*unsafe.Pointer)(unsafe.Pointer(&r.start)), r.end-r.start)
		}
	}
}
