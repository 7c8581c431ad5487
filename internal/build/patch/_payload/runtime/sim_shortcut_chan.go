package runtime

// A channel operation in a world leaves out the atomic instructions that nothing can need.

// simAlone reports that the caller is in a world, and that the process runs Go
// code on one thread only, as workers do. Whoever holds a runtime lock keeps
// that thread, so the lock is always found free.
//
//go:nosplit
func simAlone() bool { return gomaxprocs == 1 && simActive() && !staticLockRanking }

// simTake leaves the lock as lock does, so that unlock can release it too.
//
//go:nosplit
func simTake(l *mutex) {
	getg().m.locks++
	l.key = mutexLocked
}

func simFree(l *mutex) {
	l.key = 0
	releasem(getg().m)
}

// simParkOn waits on a channel that the caller has locked and joined the queue of.
// It unlocks before the goroutine's status changes, so it need not set parkingOnChan.
func simParkOn(c *hchan, r waitReason) {
	gp, mp := getg(), acquirem()
	gp.waitreason, gp.simParked = r, true
	if simAlone() {
		simFree(&c.lock)
		gp.activeStackChans = true
	} else {
		systemstack(func() { // growing the stack would take the same lock
			gp.activeStackChans = true
			unlock(&c.lock)
		})
	}
	simChooseNext()
	releasem(mp)
	simTransfer()
}
