package patch

import "strings"

// patchSpeed leaves out work that a series of runs does not need. It changes no trace.
func patchSpeed(t *tree) {
	t.add("runtime/sim_alone.go")

	// Each run would grow the same stacks again, and touch the same memory.
	const proc = "runtime/proc.go"
	t.replace(proc, "gfput", "stksize != uintptr(startingStackSize)", "$0 && !simKeepsStack(gp)")
	t.replace(proc, "gfget", "gp.stack.lo != 0 &&", "$0 !simKeepsStack(gp) &&")
	t.replace(proc, "gdestroy", "isSystemGoroutine(gp, false)", "!simIn(gp) && $0")
	t.replace("runtime/mgcscavenge.go", "gcPaceScavenger", "lastHeapGoal == 0", "simSpare.bytes > 0 || $0")

	t.enter("runtime/mgcpacer.go", "gcControllerState.resetLive", "simAdjustSpare()")
	t.replace("runtime/mgcpacer.go", "gcControllerState.commit", "c.heapMarked+c.lastStackScan.Load()", "simSpare.bytes+$0")

	// The engine chooses a select's case, and a shuffle would only keep the processor guessing.
	t.replace("runtime/select.go", "selectgo", "j := cheaprandn(uint32(norder + 1))", "j := uint32(norder); if !simIn(gp) { j = cheaprandn(j + 1) }")

	t.replace(proc, "newproc1", "isSystemGoroutine(newg, false)", "simIsSystem(newg, callergp)")
	t.replace(proc, "newproc1", "casgstatus(newg, _Gdead, status)", "if !simIn(newg) || !simSetStatus(newg, _Gdead, status) { $0 }")
	t.replace(proc, "gdestroy", "casgstatus(gp, _Grunning, _Gdead)", "if !simIn(gp) || !simSetStatus(gp, _Grunning, _Gdead) { $0 }")

	// A worker has one P, and so needs few instructions that lock the bus.
	for _, file := range []string{"runtime/chan.go", "runtime/select.go"} {
		t.replaceAll(file, "", "gp.parkingOnChan.Store(", "simSetFlag(&gp.parkingOnChan, ")
	}
	for file, locks := range map[string][]string{
		"runtime/chan.go":   {"lock(&c.lock)", "unlock(&c.lock)", "unlock((*mutex)(chanLock))"},
		"runtime/select.go": {"lock(&c.lock)", "unlock(&c.lock)", "unlock(&lastc.lock)"},
		"runtime/time.go":   {"lock(&ts.mu)", "unlock(&ts.mu)", "lock(&t.mu)", "unlock(&t.mu)", "lock(&t.sendLock)", "unlock(&t.sendLock)"},
	} {
		for _, call := range locks {
			t.replaceAll(file, "", call, "sim"+strings.ToUpper(call[:1])+call[1:])
		}
	}
}
