package runtime

// How a goroutine ends without its consent: at the end of a run, in a crash, or when it hangs.

import "unsafe"

// SimKill frees a suspended task without running its deferred calls. It reports
// whether the task was still waiting in a WaitGroup.
func SimKill(t *SimTask) (inGroup bool) {
	gp := (*g)(t.G)
	t.G = nil
	return simKill(gp)
}

// SimCoroutineLive reports whether an iter.Pull was neither finished nor stopped.
func SimCoroutineLive(c unsafe.Pointer) bool { return (*coro)(c).gp != 0 }

func SimKillCoroutine(c unsafe.Pointer) {
	if gp := (*coro)(c).gp.ptr(); gp != nil && simIn(gp) {
		(*coro)(c).gp = 0
		simKill(gp)
	}
}

func simKill(gp *g) (inGroup bool) {
	if gp.simDoomed {
		return false
	}
	if gp.timer != nil {
		gp.timer.stop()
	}
	systemstack(func() {
		mp := getg().m
		gp.m = mp                            // the collector signals the thread of a running goroutine
		casgstatus(gp, _Gwaiting, _Grunning) // the collector now leaves its stack and sudogs alone
		group := gp.waitreason == waitReasonSyncWaitGroupWait
		if !simUnqueue(gp) && gp.simParked {
			// Something outside has claimed it and may still touch it, so it stays parked.
			gp.simTask = nil
			casgstatus(gp, _Grunning, _Gwaiting)
			gp.m = nil
			return
		}
		inGroup = group && gp.simParked
		if raceenabled {
			racereleasemergeg(gp, simWorld.bubble.raceaddr())
			racectxend(gp.racectx)
		}
		caller := mp.curg
		mp.curg = gp
		gdestroy(gp)
		mp.curg = caller
	})
	return inGroup
}

// SimUnwind takes a suspended task off what it waits for, and makes it call Goexit
// when it next runs. It reports whether it could, and whether that was a WaitGroup.
func SimUnwind(t *SimTask) (ok, inGroup bool) {
	gp, exit := (*g)(t.G), simExit
	fn := *(**funcval)(unsafe.Pointer(&exit))
	if gp.timer != nil {
		gp.timer.stop()
	}
	systemstack(func() {
		gp.m = getg().m // as in simKill
		casgstatus(gp, _Gwaiting, _Grunning)
		ok = simUnqueue(gp) || !gp.simParked
		if ok {
			inGroup = gp.simParked && gp.waitreason == waitReasonSyncWaitGroupWait
			gp.simParked, gp.waitreason = false, waitReasonCoroutine
			gostartcallfn(&gp.sched, fn) // as if simTransfer had called it
		}
		casgstatus(gp, _Grunning, _Gwaiting)
		gp.m = nil
	})
	return ok, inGroup
}

func simExit() {
	for getg().simQuiet > 0 {
		SimLeave()
	}
	Goexit()
}

// SimSavedChannel is what a channel's buffer held.
type SimSavedChannel struct {
	c                   *hchan
	buf                 unsafe.Pointer
	count, sendx, recvx uint
}

// SimSaveChannel fails for a timer's channel, and for one with no buffer or a larger one than limit.
func SimSaveChannel(p unsafe.Pointer, limit uintptr) (s SimSavedChannel, ok bool) {
	c := (*hchan)(p)
	if c.dataqsiz == 0 || c.timer != nil || uintptr(c.dataqsiz)*uintptr(c.elemsize) > limit {
		return s, false
	}
	s.c, s.buf = c, newarray(c.elemtype, int(c.dataqsiz))
	lock(&c.lock)
	simCopyBuffer(c, s.buf, c.buf)
	s.count, s.sendx, s.recvx = c.qcount, c.sendx, c.recvx
	unlock(&c.lock)
	return s, true
}

func SimRestoreChannel(s SimSavedChannel) {
	c := s.c
	lock(&c.lock)
	simCopyBuffer(c, c.buf, s.buf)
	c.qcount, c.sendx, c.recvx = s.count, s.sendx, s.recvx
	unlock(&c.lock)
}

func simCopyBuffer(c *hchan, to, from unsafe.Pointer) {
	size := uintptr(c.elemsize)
	for offset := uintptr(0); offset < uintptr(c.dataqsiz)*size; offset += size {
		typedmemmove(c.elemtype, add(to, offset), add(from, offset))
	}
}

// simUnqueue takes gp off whatever it waits on. It reports false if a waker got there first.
func simUnqueue(gp *g) (queued bool) {
	s := gp.waiting
	switch {
	case gp.waitreason == waitReasonSyncCondWait:
		queued = simLeaveCond((*notifyList)(s.elem.get()), s)
	case gp.waitreason == waitReasonSyncWaitGroupWait:
		queued = s != nil && simLeaveSemaphore((*uint32)(s.elem.get()), s)
	case s == nil:
		queued = true
	default:
		queued = simLeaveChannels(gp)
	}
	if queued || !gp.simParked {
		gp.waiting, gp.activeStackChans = nil, false
		gp.selectDone.Store(0)
	}
	return queued
}

func simLeaveChannels(gp *g) bool {
	queued := gp.waiting.isSelect && gp.selectDone.CompareAndSwap(0, 1)
	for s := gp.waiting; s != nil; s = s.waitlink {
		c := s.c.get()
		lock(&c.lock)
		for _, q := range [...]*waitq{&c.sendq, &c.recvq} {
			if q.first == s || q.last == s {
				q.dequeueSudoG(s)
				queued = queued || !s.isSelect
			}
		}
		if s.prev != nil { // in the middle of either queue, which is then not touched
			c.recvq.dequeueSudoG(s)
			queued = queued || !s.isSelect
		}
		unlock(&c.lock)
		if c.timer != nil {
			unblockTimerChan(c)
		}
	}
	return queued
}

// simLeaveCond gives up a ticket, so that no Signal is spent on a dead waiter.
func simLeaveCond(l *notifyList, dead *sudog) (found bool) {
	lock(&l.lock)
	var last *sudog
	for link := &l.head; *link != nil; link = &last.next {
		if *link == dead {
			if *link, found = dead.next, true; *link == nil {
				break
			}
		}
		if last = *link; found {
			last.ticket--
		}
	}
	if found {
		l.tail = last
		l.wait.Add(-1)
	}
	unlock(&l.lock)
	return found
}

func simLeaveSemaphore(addr *uint32, dead *sudog) (found bool) {
	root := semtable.rootFor(addr)
	lock(&root.lock)
	var others *sudog // in reverse order
	for !found {
		s, _, _ := root.dequeue(addr)
		if s == nil {
			break
		}
		if found = s == dead; found {
			root.nwait.Add(-1)
		} else {
			s.next, others = others, s
		}
	}
	for others != nil {
		s := others
		others = s.next
		waiter := s.g
		root.queue(addr, s, true) // which takes the caller for the waiter
		s.g, waiter.waiting, getg().waiting = waiter, s, nil
	}
	unlock(&root.lock)
	return found
}

// SimAbandon is called from outside the world, to give up on a task that does
// not come back to the engine. The task never runs again, and the root resumes.
func SimAbandon(pcs []uintptr) (n int, running bool) {
	t := Sim.Task
	if !simRunning || t == simWorld.root || t.G == nil {
		return 0, false
	}
	gp := (*g)(t.G)
	systemstack(func() {
		me := getg().m.curg
		casGToWaitingForSuspendG(me, _Grunning, waitReasonTraceGoroutineStatus)
		state := suspendG(gp)
		if !state.dead {
			status := readgstatus(gp) &^ _Gscan
			running = state.stopped || status == _Grunnable
			// A parked or quiet goroutine is on its way into the engine.
			if Sim.Task == t && simIn(gp) && gp.simQuiet == 0 && !gp.simParked && (running || status == _Gsyscall || gp.waitreason != waitReasonCoroutine) {
				n = gcallers(gp, 0, pcs)
				gp.simDoomed, gp.bubble = true, nil
			}
		}
		resumeG(state)
		if n > 0 {
			gp.preempt, gp.stackguard0 = true, stackPreempt // for when its system call returns
			simWorld.why, Sim.Task = simAbandoned, simWorld.root
		}
		casgstatus(me, _Gwaiting, _Grunning)
	})
	return n, running
}

// SimResumeRoot completes a SimAbandon.
func SimResumeRoot() { goready((*g)(simWorld.root.G), 0) }

// simDrop parks an abandoned goroutine for good.
func simDrop(gp *g) {
	gp.waitreason = waitReasonSelectNoCases
	casgstatus(gp, _Grunnable, _Gwaiting)
	if mp := getg().m; mp.lockedg != 0 {
		mp.lockedg, gp.lockedm = 0, 0
	}
	schedule()
}
