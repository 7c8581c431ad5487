package patch

import (
	"fmt"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/model/trace"
)

// patchScheduler keeps a world's goroutines off the run queues.
func patchScheduler(t *tree) {
	const proc = "runtime/proc.go"
	t.add("runtime/sim_world.go", "runtime/sim_hook.go", "runtime/sim_switch.go", "runtime/sim_kill.go", "runtime/sim_inspect.go")
	t.add("runtime/sim_swap_amd64.go", "runtime/sim_swap_amd64.s", "runtime/sim_swap_other.go")
	t.after("runtime/runtime2.go", "g", "*synctestBubble", "; simG")

	t.enter(proc, "ready", "if gp.simParked { simReady(gp); return }; simWakesOutsider(gp)")
	t.enter(proc, "gopark", "if simActive() && simPark(unlockf, lock, reason) { simTransfer(); return }")
	t.enter(proc, "goexit1", "if simActive() { simWillExit() }")
	t.replace(proc, "goexit0", "gdestroy(gp)", "sim := simIn(gp); $0; if sim { simResume((*g)(Sim.Task.G)) }")
	t.enter(proc, "gdestroy", "gp.simG = simG{}")
	t.enter(proc, "execute", "if gp.simDoomed { simDrop(gp) }")
	t.replace(proc, "newproc", "systemstack(", "if simIn(gp) { simSpawn(fn, gp, pc); "+call(trace.OpGo, "nil")+"; return }; $0")
	t.enter(proc, "Gosched", "if "+call(trace.OpYield, "nil")+" != 0 { return }")
	t.enter("runtime/mgc.go", "GC", "if gp := getg(); simIn(gp) { if gp.simQuiet == 0 { simCollected(); "+call(rt.CallCollect, "nil")+" }; gp.simQuiet++; defer func() { gp.simQuiet-- }() }")

	// A coroutine is part of the task that resumes it.
	t.replace("runtime/coro.go", "newcoro", "return c", call(rt.CallCoroutine, "c")+"; $0")
	t.replace("runtime/coro.go", "coroswitch_m", "setGNoWB(&mp.curg, gnext)", "simResumeCoroutine(gnext); $0")

	// A world borrows a synctest bubble's clock and timers, and none of its accounting.
	for _, method := range []string{"changegstatus", "incActive", "decActive"} {
		t.enter("runtime/synctest.go", "synctestBubble."+method, "if bubble == &simWorld.bubble { return }")
	}
	t.enter("runtime/synctest.go", "synctest_isInBubble", "if simActive() { return false }")
	t.replaceAll("runtime/sema.go", "", "s.g.bubble != nil &&", "$0 !simIn(s.g) &&")

	// A woken waiter takes its token at once, so that killing it leaves none behind.
	t.replace("runtime/sema.go", "semrelease1", "handoff && cansemacquire(addr)", "(handoff || s.g.simParked) && cansemacquire(addr)")
	t.replace("runtime/sema.go", "semrelease1", "s.ticket == 1 &&", "handoff && $0")
}

func patchChannels(t *tree) {
	const chans, selects = "runtime/chan.go", "runtime/select.go"
	either := func(blocking, polling trace.Op, object, n string) string {
		return fmt.Sprintf("if simActive() { op := uint8(%d); if block { op = %d }; simHook(op, simPointer(%s), uintptr(%s)) }", polling, blocking, object, n)
	}
	t.add("runtime/sim_select.go")
	t.enter(chans, "chansend", either(trace.OpSend, trace.OpTrySend, "c", "0")+"; simSends(c)")
	t.enter(chans, "chanrecv", either(trace.OpRecv, trace.OpTryRecv, "c", "0"))
	t.enter(chans, "closechan", call(trace.OpClose, "c"))
	t.enter(chans, "chanlen", call(trace.OpChanLen, "c"))
	t.enter(selects, "selectgo", either(trace.OpSelect, trace.OpTrySelect, "cas0", "nsends+nrecvs"))
	t.replace(selects, "selectgo", "lockorder = lockorder[:norder]", "$0; if simActive() { simChooseCase(scases, pollorder, nsends) }")
	t.replace(selects, "selectgo", "sellock(scases, lockorder)", "if simActive() { simOrderTwins(scases, lockorder) }; $0")

	// A channel that a world made may outlive it: a global context's Done, for one.
	t.replaceAll(chans, "", "c.bubble != nil &&", "$0 c.bubble != &simWorld.bubble &&")
	t.replace(selects, "selectgo", "getg().bubble != cas.c.bubble", "cas.c.bubble != &simWorld.bubble && $0")
}

// patchCrashes turns what would end the process into a verdict, and has the rest print the seed.
func patchCrashes(t *tree) {
	const panics = "runtime/panic.go"
	t.replace(panics, "gopanic", "preprintpanics(&p)", "if simActive() { runningPanicDefers.Add(-1); simPanic(p.arg) }; $0")
	t.enter(panics, "sync_fatal", "simPanic(SimFatal(s))")
	t.enter(panics, "internal_sync_fatal", "simPanic(SimFatal(s))")
	t.enter(panics, "dopanic_m", "simPrintSeed(gp)")
	t.replace("runtime/stack.go", "newstack", "newsize > maxstacksize || newsize > maxstackceiling {", "$0 simOverflow(gp);")
	t.link("os")
	t.enter("os/proc.go", "Exit", fmt.Sprintf("simCall(%d, nil, uintptr(code))", rt.CallExit))
}
