package patch

import (
	"fmt"
	"os"
)

// EnvShortcuts names the variable that, set to "off", leaves the short cuts out of a build.
const EnvShortcuts = "RACELAB_SHORTCUTS"

// Shortcuts reports whether the environment asks for the short cuts.
func Shortcuts() (bool, error) {
	switch value := os.Getenv(EnvShortcuts); value {
	case "", "on":
		return true, nil
	case "off":
		return false, nil
	default:
		return false, fmt.Errorf("%s is %q; it must be on or off", EnvShortcuts, value)
	}
}

// shortcuts exist only for speed, and change no run. They rest on the runtime's
// invariants as well as its text, so a Go release can break one with every anchor
// intact. They edit the mechanism's payload as they do Go's source, so nothing
// else knows of them. docs/benchmarks.md has the gain of each.
var shortcuts = []topic{
	shortcutSwap,
	shortcutWake,
	shortcutChannelLocks,
	shortcutChannelWait,
	shortcutSudog,
	shortcutStacks,
	shortcutEntries,
	shortcutPrefetch,
}

// shortcutSwap switches goroutines in a few instructions, none of them atomic.
func shortcutSwap(t *tree) {
	t.add("runtime/sim_shortcut_swap.go", "runtime/sim_shortcut_swap_amd64.s")
	t.enter("runtime/sim_switch.go", "simTransfer",
		`if next := (*g)(Sim.Task.G); GOARCH == "amd64" && simUnwatched() && readgstatus(next) == _Gwaiting { simSwap(next); return }`)
	t.enter("runtime/sim_kill.go", "SimAbandon", "simWatch(); defer simWatched.Store(false)")
}

// shortcutWake spares a wake within the world its trip to the system stack.
func shortcutWake(t *tree) {
	t.enter("runtime/proc.go", "goready", "if gp.simParked && simActive() { simWake(gp); return }")
}

// shortcutChannelLocks takes a channel's lock with a plain store where no other thread can want it.
func shortcutChannelLocks(t *tree) {
	t.add("runtime/sim_shortcut_chan.go")
	for _, name := range []string{"chansend", "chanrecv"} {
		t.replaceAll("runtime/chan.go", name, "lock(&c.lock)", "if simAlone() { simTake(&c.lock) } else { $0 }")
		t.replaceAll("runtime/chan.go", name, "unlock(&c.lock)", "if simAlone() { simFree(&c.lock) } else { $0 }")
	}
}

// shortcutChannelWait has a send or receive that must wait go round gopark.
func shortcutChannelWait(t *tree) {
	t.add("runtime/sim_shortcut_chan.go")
	for name, traced := range map[string]string{"chansend": "traceBlockChanSend", "chanrecv": "traceBlockChanRecv"} {
		t.replace("runtime/chan.go", name, "gp.parkingOnChan.Store(true)", "inWorld := simMayPark(gp); if !inWorld { $0 }")
		t.replace("runtime/chan.go", name, "gopark(chanparkcommit, unsafe.Pointer(&c.lock), reason, "+traced+", 2)",
			"if inWorld { simParkOn(c, reason) } else { $0 }")
	}
}

// shortcutSudog has a world's goroutine keep its sudog for its next wait.
// g.simSudog is nil, or is on no queue and as clean as releaseSudog demands.
func shortcutSudog(t *tree) {
	t.after("runtime/runtime2.go", "g", "*synctestBubble", "; simSudog *sudog")
	for _, name := range []string{"chansend", "chanrecv"} {
		t.replace("runtime/chan.go", name, "mysg := acquireSudog()", "mysg := gp.simSudog; if mysg == nil { mysg = acquireSudog() }; gp.simSudog = nil")
		t.replace("runtime/chan.go", name, "releaseSudog(mysg)", "if simMayPark(gp) { gp.simSudog = mysg } else { $0 }")
	}
}

// shortcutStacks has a dead goroutine pass on a stack that grew.
func shortcutStacks(t *tree) {
	t.add("runtime/sim_shortcut_stacks.go")
	t.after("runtime/proc.go", "gfput", "stksize != uintptr(startingStackSize)", " && !simKeepsStack(gp)")
	t.after("runtime/proc.go", "gfget", "gp.stack.hi-gp.stack.lo != uintptr(startingStackSize)", " && !simKeepsStack(gp)")
}

// shortcutEntries remembers which functions start goroutines that are not the runtime's own.
func shortcutEntries(t *tree) {
	t.add("runtime/sim_shortcut_entries.go")
	t.after("runtime/sim_switch.go", "simSpawn", "simWorld.woken.pushBack(gp)", "; *simEntrySlot(gp) = gp.startpc")
	t.enter("runtime/traceback.go", "isSystemGoroutine", "if *simEntrySlot(gp) == gp.startpc && gp.startpc != 0 { return false }")
}

// shortcutPrefetch acts on the engine's hints of what will run next.
func shortcutPrefetch(t *tree) {
	const hints = "runtime/sim_hints.go"
	t.add("runtime/sim_shortcut_prefetch.go")
	t.enter(hints, "SimPrefetch", "simPrefetch(addr, size)")
	t.enter(hints, "SimPrefetchGoroutine", "simPrefetchGoroutine(gp, sp)")
	t.enter(hints, "SimStack", "sp = (*g)(gp).sched.sp")
}
