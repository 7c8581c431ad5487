package patch

import (
	"fmt"

	"github.com/racelab/racelab/internal/build/rt"
)

// patchGlobals lets the engine copy package-level variables, and the goroutines
// and timers that began before a world did. It comes before patchTime, whose
// edits must see a process's own timer.
func patchGlobals(t *tree) {
	t.add("runtime/sim_memory.go", "runtime/sim_outsiders.go", "runtime/sim_copy.go")
	t.appendTo(constantsFile, fmt.Sprintf("const simCallOwn, simCallCopied = %d, %d", rt.CallOwn, rt.CallCopied))
	t.appendTo(constantsFile, fmt.Sprintf("const simBusy, simLocking, simInSyscall, simWaiting, simCopyable, simEnded = %d, %d, %d, %d, %d, %d",
		rt.Busy, rt.Locking, rt.InSyscall, rt.Parked, rt.Copyable, rt.Ended))

	// Outside a world each small value gets a block to itself, so that restoring one cannot undo a neighbour.
	for _, file := range []string{"runtime/malloc.go", "runtime/malloc_generated.go"} {
		t.replaceAll(file, "", "c.tiny != 0", "$0 && simActive()")
		t.replaceAll(file, "", "c.tiny == 0)", "$0 && simActive()")
	}

	// Processes have locks and channels of their own at one address, so that one's release must not erase another's.
	t.enter("runtime/race.go", "racereleaseg", "if simRunning && Sim.Aliased { racereleasemergeg(gp, addr); return }")
	t.enter("runtime/race.go", "racereleaseacquireg", "if simRunning && Sim.Aliased { raceacquireg(gp, addr); racereleasemergeg(gp, addr); return }")

	patchOutsideGoroutines(t)
	patchOutsideTimers(t)
}

func patchOutsideGoroutines(t *tree) {
	const proc, chans, sema = "runtime/proc.go", "runtime/chan.go", "runtime/sema.go"
	t.after("runtime/runtime2.go", "g", "*synctestBubble", "; simOutsideG")
	t.after(proc, "newproc1", "newg.gopc = callerpc", "; simBorn(newg, callergp, callerpc)")
	t.enter(proc, "execute", "if gp.simFrozen { simStall(gp) }")

	again := func(file, function, wait, code string) {
		t.after(file, function, wait, "; if simCopied() { "+code+" }")
	}
	again(chans, "chansend", "traceBlockChanSend, 2)", "return chansend(c, ep, true, callerpc)")
	again(chans, "chanrecv", "traceBlockChanRecv, 2)", "return chanrecv(c, ep, true)")
	again("runtime/select.go", "selectgo", "traceBlockSelect, 1)", "return selectgo(cas0, order0, pc0, nsends, nrecvs, true)")
	again("runtime/time.go", "timeSleep", "gopark(resetForSleep, nil, waitReasonSleep, traceBlockSleep, 1)", "timeSleep(simRounded(ns))")
	again(sema, "notifyListWait", "traceBlockCondWait, 3)", "notifyListWait(l, notifyListAdd(l)); return")
	again(sema, "semacquire1", "traceBlockSync, 4+skipframes)", "semacquire1(simOwnSemaphore(addr), lifo, profile, skipframes, reason); return")
	for _, function := range []string{"sync_runtime_SemacquireWaitGroup", "sync_runtime_Semrelease"} {
		t.enter(sema, function, "addr = simOwnSemaphore(addr)")
	}
}

func patchOutsideTimers(t *tree) {
	const timers = "runtime/time.go"
	t.after(timers, "timer", "isSending atomic.Int32", "; simOutsideTimer")
	t.after(timers, "newTimer", "t := new(timeTimer)", "; simNewTimer(t)")
	t.enter(timers, "timer.modify", "if t.simMark != 0 && !t.isFake { t.simSpan, t.simTest = simRounded(getg().simSpan), getg().simTest }")
	t.enter(timers, "timer.unlockAndRun", "if gp := getg(); gp == gp.m.g0 { gp.simTest = t.simTest }")
	for _, function := range []string{"stopTimer", "resetTimer"} {
		t.enter(timers, function, "t = (*timeTimer)(simOwn(simPointer(t)))")
	}
	t.add("time/sim_span.go")
	t.enter("time/sleep.go", "when", "simNoteSpan(int64(d))")
}
