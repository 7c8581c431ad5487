package runtime

// How goroutines start, stop and hand over to each other without Go's scheduler.

import "unsafe"

func simSpawn(fn *funcval, parent *g, pc uintptr) {
	systemstack(func() {
		if gp := newproc1(fn, parent, pc, true, waitReasonCoroutine); simIn(gp) {
			simWorld.woken.pushBack(gp)
		} else {
			ready(gp, 0, false) // the runtime's own goroutines stay outside
		}
	})
}

// simKeepsStack reports whether a dead goroutine's stack goes to the next, although it has grown.
func simKeepsStack(gp *g) bool { return simRunning && gp.stack.hi-gp.stack.lo <= 32<<10 }

func SimAnyWoken() bool { return !simWorld.woken.empty() }

// SimNextWoken returns a goroutine that became runnable, and its task unless it is new.
func SimNextWoken() (unsafe.Pointer, *SimTask) {
	gp := simWorld.woken.pop()
	return unsafe.Pointer(gp), gp.simTask
}

func SimBind(t *SimTask, handle unsafe.Pointer) { t.G, (*g)(handle).simTask = handle, t }

// SimSwitch suspends the caller and runs t. In the root, it returns why the last task stopped.
func SimSwitch(t *SimTask) int {
	getg().waitreason, simWorld.why, Sim.Task = waitReasonCoroutine, simYielded, t
	simTransfer()
	return simWorld.why
}

// simTransfer suspends the caller and runs Sim.Task. Nothing here may be preempted:
// the collector could start, and it would wake a parked caller as an outsider does.
//
//go:nosplit
//go:noinline
func simTransfer() {
	if to := (*g)(Sim.Task.G); GOARCH == "amd64" && !goroutineProfile.active {
		if setMNoWB(&to.m, getg().m); simSetStatus(to, _Gwaiting, _Grunning) {
			simSwap(to)
			return
		}
	}
	mcall(simSwitch_m)
}

func simSwitch_m(gp *g) {
	simSuspend(gp)
	simResume((*g)(Sim.Task.G))
}

func simSuspend(gp *g) {
	if !simSetStatus(gp, _Grunning, _Gwaiting) {
		casgstatus(gp, _Grunning, _Gwaiting)
	}
	dropg()
}

func simResume(gp *g) {
	mp := getg().m
	setGNoWB(&mp.curg, gp)
	setMNoWB(&gp.m, mp)
	if goroutineProfile.active {
		tryRecordGoroutineProfile(gp, nil, osyield)
	}
	if !simSetStatus(gp, _Gwaiting, _Grunning) {
		casgstatus(gp, _Gwaiting, _Grunnable)
		casgstatus(gp, _Grunnable, _Grunning)
	}
	gogo(&gp.sched)
}

// simReturn goes back to the root from a goroutine that cannot go on.
func simReturn(why int) {
	simWorld.why = why
	*(*uintptr)(unsafe.Pointer(&Sim.Task)) = uintptr(unsafe.Pointer(simWorld.root)) // no write barrier here
	simResume((*g)(simWorld.root.G))
}

func simResumeCoroutine(gp *g) {
	if simIn(gp) {
		SimBind(Sim.Task, unsafe.Pointer(gp))
	}
}

// simPark and then simTransfer take the place of gopark when the caller waits for the world.
// During any other wait (for the collector, or a lock held outside) the whole world waits with it.
func simPark(unlockf func(*g, unsafe.Pointer) bool, lock unsafe.Pointer, r waitReason) bool {
	gp := getg()
	if gp.simQuiet != 0 || gp.lockedm != 0 || r == waitReasonCoroutine ||
		!r.isIdleInSynctest() && !r.isChanWait() && r != waitReasonSelect && r != waitReasonSyncWaitGroupWait {
		return false
	}
	// The engine picks the next task on this stack. Holding the thread keeps an
	// allocation from making this goroutine, which is queued already, wait for the collector too.
	mp := acquirem()
	gp.waitreason, gp.simParked = r, true
	if unlockf != nil {
		systemstack(func() { unlockf(gp, lock) }) // growing the stack would take the same locks
	}
	SimEnter()
	Sim.Task, simWorld.why = Sim.Blocked(), simBlocked
	SimLeave()
	releasem(mp)
	return true
}

// simWillExit has the engine name who runs once the caller is gone.
func simWillExit() {
	SimEnter()
	Sim.Task, simWorld.why = Sim.Exited(), simExited
	SimLeave()
}

// simCallerInside also holds on the system stack, and while a world's timer fires.
func simCallerInside() bool {
	gp := getg()
	return simIn(gp) || gp.m.curg != nil && simIn(gp.m.curg)
}

func simReady(gp *g) {
	w := &simWorld
	if simCallerInside() {
		gp.simParked = false
		w.woken.pushBack(gp)
		return
	}
	lock(&w.intruderMu)
	if gp.simTask != nil && !w.intruded.Load() {
		w.victim.set(gp)
		w.intruderLen = 0
		if waker := getg().m.curg; waker != nil && waker != getg() {
			w.intruderLen = gcallers(waker, 0, w.intruder[:])
		}
		w.intruded.Store(true)
	}
	unlock(&w.intruderMu)
}

func simWakesOutsider(gp *g) {
	if r := gp.waitreason; simRunning && (r.isChanWait() || r == waitReasonSelect || r == waitReasonSyncCondWait) && simCallerInside() {
		Sim.WokeOther = true
	}
}

// The caller has a P, or it would not be running Go code.
//
//go:yeswritebarrierrec
func simOverflow(gp *g) {
	if simIn(gp) && gp.simTask != nil && gp.m.locks == 0 && gp.m.mallocing == 0 {
		gp.waitreason = waitReasonCoroutine
		simSuspend(gp)
		simReturn(simOverflowed)
	}
}
