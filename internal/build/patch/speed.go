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

	// A worker has one P, and so needs few instructions that lock the bus.
	for file, locks := range map[string][]string{
		"runtime/chan.go":   {"lock(&c.lock)", "unlock(&c.lock)", "unlock((*mutex)(chanLock))"},
		"runtime/select.go": {"lock(&c.lock)", "unlock(&c.lock)", "unlock(&lastc.lock)"},
	} {
		for _, call := range locks {
			t.replaceAll(file, "", call, "sim"+strings.ToUpper(call[:1])+call[1:])
		}
	}
}
