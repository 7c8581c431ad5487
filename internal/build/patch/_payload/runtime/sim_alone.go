package runtime

// Savings for a process that does little but run worlds.

import "internal/runtime/atomic"

// simAlone reports whether the caller has the only P. That cannot change unless it is preempted.
//
//go:nosplit
func simAlone() bool { return gomaxprocs == 1 && !staticLockRanking }

// simLock is lock for a channel or a timer. Only a thread with a P takes those, so it is enough to keep the only one.
//
//go:nosplit
func simLock(l *mutex) {
	// The thread is held first: lock can be preempted as it begins, and simUnlock must find the same number of Ps.
	if mp := acquirem(); !simAlone() {
		lock(l)
		releasem(mp)
	}
}

//go:nosplit
func simUnlock(l *mutex) {
	if simAlone() {
		releasem(getg().m)
	} else {
		unlock(l)
	}
}

// simSetFlag is for one that only a thread with a P reads.
//
//go:nosplit
func simSetFlag(flag *atomic.Bool, value bool) {
	if simAlone() {
		*(*bool)(simPointer(flag)) = value
	} else {
		flag.Store(value)
	}
}

// simSetStatus reports whether gp had the old status. The collector may hold it, but not without a P.
//
//go:nosplit
func simSetStatus(gp *g, old, new uint32) bool {
	if !simAlone() || gp.atomicstatus.Load() != old {
		return gp.atomicstatus.CompareAndSwap(old, new)
	}
	*(*uint32)(simPointer(&gp.atomicstatus)) = new
	return true
}

// simEntries are functions that worlds have lately started goroutines with, none of them the runtime's.
var simEntries [64]uintptr

// simIsSystem is isSystemGoroutine for a new goroutine, without looking up the same names in each run.
func simIsSystem(gp, parent *g) bool {
	if !simIn(parent) {
		return isSystemGoroutine(gp, false)
	}
	known := &simEntries[gp.startpc>>5%uintptr(len(simEntries))]
	if *known != gp.startpc && !isSystemGoroutine(gp, false) {
		*known = gp.startpc
	}
	return *known != gp.startpc
}

// simSpare is added to the live heap when the collector sets its goal, and changes only while the process is stopped.
var simSpare struct {
	bytes uint64
	run   uint64 // the latest, when the last cycle ended
	ended int64
}

// simAdjustSpare comes at the end of a cycle. A test's live heap is so small that one would be under way much
// of the time. The spare grows only while they are frequent, since a heap that outgrows the processor's caches has its own cost.
func simAdjustSpare() {
	const least, most, shortestCycle = 16 << 20, 128 << 20, 100e6
	s, now := &simSpare, nanotime()
	switch {
	case !simRunning && s.run == simWorld.run:
		s.bytes = 0
	case now-s.ended < shortestCycle:
		s.bytes = min(max(2*s.bytes, least), most)
	}
	s.run, s.ended = simWorld.run, now
}
