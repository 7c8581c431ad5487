package patch

import (
	"fmt"

	"github.com/racelab/racelab/internal/build/rt"
)

// patchGlobals lets the engine copy package-level variables, and the goroutines
// and timers that began before a world did. It comes before patchTime, whose
// edits must see a process's own timer.
func patchGlobals(t *tree) {
	t.add("runtime/sim_memory.go", "runtime/sim_outsiders.go", "runtime/sim_copy.go", "runtime/sim_finalizers.go")
	t.appendTo(constantsFile, fmt.Sprintf("const simCallOwn, simCallCopied, simCallLasting = %d, %d, %d", rt.CallOwn, rt.CallCopied, rt.CallLasting))
	t.appendTo(constantsFile, fmt.Sprintf("const simBusy, simLocking, simInSyscall, simWaiting, simCopyable, simEnded = %d, %d, %d, %d, %d, %d",
		rt.Busy, rt.Locking, rt.InSyscall, rt.Parked, rt.Copyable, rt.Ended))

	// Outside a world each small value gets a block to itself, so that restoring one cannot undo a neighbour.
	for _, file := range []string{"runtime/malloc.go", "runtime/malloc_generated.go"} {
		t.replaceAll(file, "", "c.tiny != 0", "$0 && simActive()")
		t.replaceAll(file, "", "c.tiny == 0)", "$0 && simActive()")
	}

	patchAliases(t)
	patchLasting(t)
	patchOutsideGoroutines(t)
	patchOutsideTimers(t)
}

// patchAliases sends every address that the race detector hears of through simAlias.
func patchAliases(t *tree) {
	const race = "runtime/race.go"
	t.add("runtime/sim_alias.go")
	for _, name := range []string{"racereadrangepc", "racewriterangepc", "raceacquireg", "raceacquirectx", "racereleaseg", "racereleaseacquireg", "racereleasemergeg"} {
		t.enter(race, name, "addr = simAlias(addr)")
	}
	t.substitute(race, `(?m)^func (race(read|write)pc\()`, "func raw$1")
	for _, file := range []string{"runtime/race_amd64.s", "runtime/race_arm64.s"} {
		t.substitute(file, `(?m)^(TEXT\s+runtime·)(race(read|write)pc\()`, "${1}raw$2")
	}
}

// patchLasting covers what would outlast the restoring of the variables.
func patchLasting(t *tree) {
	const fresh = "simActive() && Sim.Fresh"
	// Windows makes its system calls through cgocall, with addresses that a growing stack would spoil.
	t.enter("runtime/cgocall.go", "cgocall", `if GOOS != "windows" && `+fresh+" { "+call(rt.CallLasting, "nil")+" }")
	t.enter("runtime/coro.go", "coroswitch", "if "+fresh+" && c.gp != 0 && !simIn(c.gp.ptr()) { simBorrowCoroutine(c.gp.ptr()) }")

	t.replace("runtime/mfinal.go", "SetFinalizer", "if ftyp == nil {", "$0 if "+fresh+" && simKeepsFinalizer(e.data) { return };")
	t.enter("runtime/mcleanup.go", "Cleanup.Stop", "if "+fresh+" && simKeepsCleanup(c) { return }")
	t.replace("runtime/mfinal.go", "runFinalizers", "fingStatus.Or(fingRunningFinalizer)", "$0; if !simPutOffFinalizer(f) {")
	t.replace("runtime/mfinal.go", "runFinalizers", "fingStatus.And(^fingRunningFinalizer)", "}; $0")
	t.replace("runtime/mcleanup.go", "runCleanups", "c.call(c.fn, c.arg)", "if !simPutOffCleanup(c) { $0 }")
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
