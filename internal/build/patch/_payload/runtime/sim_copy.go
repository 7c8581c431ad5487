package runtime

// How a world gets its own copy of a goroutine or a timer that is outside it.

import "unsafe"

// SimCopyGoroutine gives a goroutine that has not run yet the stack of a frozen
// one. It will go on from the same wait, which simCopied has it begin again.
func SimCopyGoroutine(to, from unsafe.Pointer) {
	gp, original := (*g)(to), (*g)(from)
	systemstack(func() {
		casgstatus(gp, _Gwaiting, _Gcopystack) // keeps the collector off its stack
		have, need := gp.stack.hi-gp.stack.lo, original.stack.hi-original.stack.lo
		if have < need {
			gcController.addScannableStack(getg().m.p.ptr(), int64(need-have))
			stackfree(gp.stack)
			gp.stack = stackalloc(uint32(need))
			gp.stackguard0 = gp.stack.lo + stackGuard
			if raceenabled {
				racemalloc(unsafe.Pointer(gp.stack.lo), need)
			}
		}
		used := original.stack.hi - original.sched.sp
		memmove(unsafe.Pointer(gp.stack.hi-used), unsafe.Pointer(original.sched.sp), used)

		adjust := adjustinfo{old: original.stack, delta: gp.stack.hi - original.stack.hi}
		gp.sched.sp, gp.sched.pc, gp.sched.lr, gp.sched.bp = original.sched.sp, original.sched.pc, original.sched.lr, original.sched.bp
		gp.sched.ctxt = nil
		adjustctxt(gp, &adjust)
		gp.sched.sp += adjust.delta
		gp.stktopsp = original.stktopsp + adjust.delta
		gp._defer = original._defer
		simCopyDefers(gp, &adjust)
		var u unwinder
		for u.init(gp, 0); u.valid(); u.next() {
			adjustframe(&u.frame, &adjust)
		}
		gp.startpc, gp.gopc, gp.simCopy = original.startpc, original.gopc, true
		casgstatus(gp, _Gcopystack, _Gwaiting)
	})
}

func simCopyDefers(gp *g, adjust *adjustinfo) {
	for link := &gp._defer; *link != nil; link = &(*link).link {
		adjustpointer(adjust, unsafe.Pointer(link))
		if (*link).heap {
			own := new(_defer)
			*own = **link
			*link = own
		}
		adjustpointer(adjust, unsafe.Pointer(&(*link).fn))
		adjustpointer(adjust, unsafe.Pointer(&(*link).sp))
	}
}

// simCopied is asked after each wait. It reports whether the caller is a new copy,
// whose sudogs and g are the original's and must not be touched.
func simCopied() bool { return getg().simCopy && simWakeCopy() }

func simWakeCopy() bool {
	getg().simCopy = false
	if raceenabled { // the detector has to see each call begin that it will see return
		simRaceEnterCallers()
	}
	simCall(simCallCopied, nil, 0)
	return true
}

// simBorrowCoroutine brings an iter.Pull from outside into the world, if the engine lets the run go on.
func simBorrowCoroutine(gp *g) {
	simCall(simCallLasting, nil, 1)
	gp.bubble, gp.simFrozen = &simWorld.bubble, false
	simBorrowed = append(simBorrowed, gp)
}

var simBorrowed []*g

// SimReturnCoroutines puts those that are left outside the world again, for TestMain to stop.
func SimReturnCoroutines() {
	for _, gp := range simBorrowed {
		if simIn(gp) {
			gp.bubble, gp.simG = nil, simG{}
		}
	}
	simBorrowed = nil
}

// SimCopyTimer returns a timer of the world that does what a real one would.
// It is due after span, or stopped if that is 0, and takes over the channel.
func SimCopyTimer(info SimTimer, span int64) unsafe.Pointer {
	original, c := (*timeTimer)(info.Handle), (*hchan)(info.Channel)
	if c != nil {
		c.bubble = &simWorld.bubble
	}
	when := simWorld.bubble.now + span
	if span == 0 || when < 0 {
		when = maxWhen
	}
	t := newTimer(when, info.Period, original.f, original.arg, c)
	if span == 0 {
		t.stop()
	}
	return unsafe.Pointer(t)
}

// SimNextTimerOwner returns who set the timer that SimNextTimer just found.
func SimNextTimerOwner() *SimTask { return simWorld.bubble.timers.heap[0].timer.simOwner }

// simOwn returns the running process's stand-in for a timer or a semaphore, which
// the runtime knows by its address. That is p itself unless globals are fresh.
func simOwn(p unsafe.Pointer) unsafe.Pointer {
	if simActive() && Sim.Fresh {
		if own := simCall(simCallOwn, p, 0); own != 0 {
			return unsafe.Pointer(own)
		}
	}
	return p
}

func simOwnSemaphore(addr *uint32) *uint32 { return (*uint32)(simOwn(unsafe.Pointer(addr))) }

// simRounded takes the noise out of a duration that was worked out from the real
// clock, as a context's is, so that it is the same in every process.
func simRounded(d int64) int64 {
	const unit = 10e6 // nanoseconds
	if d%1e6 == 0 || d < 5*unit || d > maxWhen-unit {
		return d
	}
	return (d + unit - 1) / unit * unit
}
