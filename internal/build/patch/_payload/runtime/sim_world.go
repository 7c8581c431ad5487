package runtime

// The goroutines of a world run one at a time, and only when the engine switches
// to them. Every decision is the engine's, which is ordinary Go outside the runtime.
// Package rt of racelab documents the exported names.

import (
	"internal/runtime/atomic"
	"unsafe"
)

type simPointer = unsafe.Pointer

type SimTask struct {
	G     unsafe.Pointer
	Noise uint64
	Clock *SimClock
}

type SimState struct {
	Hook      func(op uint8, p unsafe.Pointer, n uintptr, frame unsafe.Pointer) uintptr
	Blocked   func() *SimTask
	Exited    func() *SimTask
	Heed      func(addr, size uintptr, write bool, frame unsafe.Pointer)
	Alias     func(addr uintptr) uintptr
	Task      *SimTask
	Tick      int64
	Ahead     int64
	Creep     int64
	Crept     int64
	Countdown int
	Readings  int
	Locals    int
	Compares  int
	Wrote     bool
	Copied    bool
	ReadClock bool
	Armed     bool
	Due       bool
	Periodic  bool
	Fired     *SimTask
	WokeOther bool
	Fresh     bool
	Seed      uint64
	CrashNote string
}

// Sim belongs to the world's running goroutine, which is Sim.Task except during a
// switch. Only SimAbandon and simPrintSeed look at it from outside.
var Sim SimState

type SimFatal string

// SimProbes is set during initialisation, and is the engine's side of package probe.
var SimProbes any

// simWorld is the process's one world. Unless a field says otherwise, only the
// world's running goroutine touches it, so it needs no lock.
var simWorld struct {
	// bubble is reused by every run. A goroutine is in the world exactly when
	// g.bubble points here. Only its clock and its timers are used.
	bubble synctestBubble

	root *SimTask // called SimBegin; resumed whenever a task cannot go on

	// woken holds goroutines that became runnable, until the engine takes them.
	// They stay _Gwaiting and on no run queue, which leaves g.schedlink free for this.
	woken gQueue

	why int    // what the root's SimSwitch is to return
	run uint64 // counts runs from 1; never 0 in a world

	collections uint32 // calls of GC in worlds; only differences mean anything

	// Any thread may write the rest, under intruderMu, once in a run. intruded is
	// set last, so whoever sees it may read the others without the lock.
	intruded    atomic.Bool // something outside woke a task
	intruderMu  mutex
	victim      guintptr    // the task that it woke
	intruder    [32]uintptr // the waker's stack
	intruderLen int
}

// simRunning is true from SimBegin to SimEnd. Any thread reads it, race_*.s too,
// without a lock, so outside the world it may be stale.
var simRunning bool

// simG is a world's part of a goroutine, and is embedded in g. gdestroy zeroes it.
type simG struct {
	simTask   *SimTask // nil until SimBind, and once a kill has had to leave the goroutine parked
	simQuiet  uint8    // the depth of SimEnter; the hook is off unless it is 0
	simBlind  uint8    // how much of g.raceignore is ours; 0 without the race detector
	simParked bool     // waits for the world: a waker must call simReady, and never queue it
	simDoomed bool     // abandoned: out of the world, and execute must never run it again
}

//go:nosplit
func simIn(gp *g) bool { return gp.bubble == &simWorld.bubble }

//go:linkname simActive
//go:nosplit
func simActive() bool { return simIn(getg()) }

func SimInside() bool { return simIn(getg()) }

// SimBegin makes the caller the root of a new world.
func SimBegin(root *SimTask) {
	w, gp := &simWorld, getg()
	root.G, w.root, Sim.Task = unsafe.Pointer(gp), root, root
	w.run++
	w.bubble.now = simEpoch
	simSetFlag(&w.intruded, false)
	gp.bubble, simRunning = &w.bubble, true
	SimEnter()
}

func SimEnd() {
	gp := getg()
	simDropTimers()
	SimLeave()
	SimAcquire(nil)
	gp.bubble, simRunning = nil, false
}

// SimEnter turns off the hooks and the race detector for the caller.
//
//go:nosplit
func SimEnter() {
	gp := getg()
	gp.simQuiet++
	if raceenabled {
		gp.simBlind++
		gp.raceignore++
	}
}

//go:nosplit
func SimLeave() {
	gp := getg()
	gp.simQuiet--
	if raceenabled {
		gp.simBlind--
		gp.raceignore--
	}
}

// SimBlind hides the caller from the race detector for good.
func SimBlind() {
	SimEnter()
	getg().simQuiet--
}

// simPoolRun numbers the runs for sync.Pool. It is 0, for no pooling, where the
// race detector would not see an item change hands, and where that would hide
// races: one goroutine at a time, any two that use package fmt share a buffer.
//
//go:linkname simPoolRun
func simPoolRun(user bool) uint64 {
	if gp := getg(); gp.simQuiet != 0 || gp.simBlind != 0 || raceenabled && !user {
		return 0
	}
	return simWorld.run
}

// simCollections counts the collections that age a Pool's items.
//
//go:linkname simCollections
func simCollections() uint32 { return simWorld.collections }

// SimRelease orders what t, or the caller, has done before a later SimAcquire.
// A nil address is the one to which every goroutine releases when it ends.
func SimRelease(t *SimTask, addr unsafe.Pointer) {
	if raceenabled {
		gp := getg()
		if t != nil {
			gp = (*g)(t.G)
		}
		simSynchronise(racereleasemergeg, gp, addr)
	}
}

func SimAcquire(addr unsafe.Pointer) {
	if raceenabled {
		simSynchronise(raceacquireg, getg(), addr)
	}
}

func simSynchronise(f func(*g, unsafe.Pointer), gp *g, addr unsafe.Pointer) {
	if addr == nil {
		addr = simWorld.bubble.raceaddr()
	}
	me := getg()
	ignore := me.raceignore
	me.raceignore = 0
	f(gp, addr)
	me.raceignore = ignore
}
