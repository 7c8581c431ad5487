package patch

import (
	"fmt"
	"os"
	"strings"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/model/trace"
)

func init() { register(patchScheduler); register(patchChannels); register(patchCrashes) }

// patchScheduler keeps a world's goroutines off the run queues.
func patchScheduler(t *tree) {
	const proc = "runtime/proc.go"
	t.add("runtime/sim.go", "runtime_world.go.txt")
	t.appendTo("runtime/sim.go", callNames())
	t.appendTo("runtime/sim.go", fmt.Sprintf("const SimStdRoots = %q", t.stdRoots()))
	for _, part := range []string{"hook", "switch", "prefetch", "kill", "inspect", "rand"} {
		t.add("runtime/sim_"+part+".go", "runtime_"+part+".go.txt")
	}
	t.appendTo("runtime/asm_amd64.s", t.payload("runtime_swap_amd64.s.txt"))
	t.replace("runtime/runtime2.go", "g", "*synctestBubble", "$0; simTask *SimTask; simSudog *sudog; simQuiet, simBlind uint8; simParked, simDoomed bool")

	t.enter(proc, "ready", "if gp.simParked { simReady(gp); return }; simWakesOutsider(gp)")
	t.enter(proc, "goready", "if gp.simParked && simActive() { simWake(gp); return }")
	t.enter(proc, "gopark", "if simActive() && simPark(unlockf, lock, reason) { return }")
	t.replace(proc, "goexit0", "gdestroy(gp)", "sim := simIn(gp); $0; if sim { simReturn(SimExited) }")
	t.enter(proc, "gdestroy", "gp.simTask, gp.simQuiet, gp.simBlind, gp.simParked, gp.simDoomed = nil, 0, 0, false, false")
	t.replace(proc, "gfput", "stksize != uintptr(startingStackSize)", "$0 && !simKeepsStack(gp)")
	t.replace(proc, "gfget", "gp.stack.hi-gp.stack.lo != uintptr(startingStackSize)", "$0 && !simKeepsStack(gp)")
	t.enter(proc, "execute", "if gp.simDoomed { simDrop(gp) }")
	t.replace(proc, "newproc", "systemstack(", "if simIn(gp) { simSpawn(fn, gp, pc); "+call(trace.OpGo, "nil")+"; return }; $0")
	t.enter("runtime/traceback.go", "isSystemGoroutine", "if *simEntrySlot(gp) == gp.startpc && gp.startpc != 0 { return false }")
	t.enter(proc, "Gosched", "if "+call(trace.OpYield, "nil")+" != 0 { return }")
	t.enter("runtime/mgc.go", "GC", "if gp := getg(); simIn(gp) { gp.simQuiet++; defer func() { gp.simQuiet-- }() }")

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

// stdRoots lists the top folders of the standard library. Under -trimpath they
// are all that tells its files from a user's.
func (t *tree) stdRoots() string {
	entries, err := os.ReadDir(t.src)
	if err != nil {
		t.errs = append(t.errs, err)
	}
	var roots []string
	for _, e := range entries {
		if !strings.Contains(e.Name(), ".") {
			roots = append(roots, e.Name())
		}
	}
	return strings.Join(roots, " ")
}

func patchChannels(t *tree) {
	const chans, selects = "runtime/chan.go", "runtime/select.go"
	either := func(blocking, polling trace.Op, object, n string) string {
		return fmt.Sprintf("if simActive() { op := uint8(%d); if block { op = %d }; simHook(op, simPointer(%s), uintptr(%s)) }", polling, blocking, object, n)
	}
	t.add("runtime/sim_select.go", "runtime_select.go.txt")
	t.enter(chans, "chansend", either(trace.OpSend, trace.OpTrySend, "c", "0")+"; simSends(c)")
	t.enter(chans, "chanrecv", either(trace.OpRecv, trace.OpTryRecv, "c", "0"))
	t.enter(chans, "closechan", call(trace.OpClose, "c"))
	t.enter(chans, "chanlen", call(trace.OpChanLen, "c"))
	t.enter(selects, "selectgo", either(trace.OpSelect, trace.OpTrySelect, "cas0", "nsends+nrecvs"))
	t.replace(selects, "selectgo", "lockorder = lockorder[:norder]", "$0; if simActive() { simChooseCase(scases, pollorder, nsends) }")
	t.replace(selects, "selectgo", "sellock(scases, lockorder)", "if simActive() { simOrderTwins(scases, lockorder) }; $0")

	t.add("runtime/sim_chan.go", "runtime_chan.go.txt")
	// A world's goroutine keeps its sudog for its next wait.
	for name, traced := range map[string]string{"chansend": "traceBlockChanSend", "chanrecv": "traceBlockChanRecv"} {
		t.replaceAll(chans, name, "lock(&c.lock)", "if simAlone() { simTake(&c.lock) } else { $0 }")
		t.replaceAll(chans, name, "unlock(&c.lock)", "if simAlone() { simFree(&c.lock) } else { $0 }")
		t.replace(chans, name, "mysg := acquireSudog()", "mysg := gp.simSudog; if mysg == nil { mysg = acquireSudog() }; gp.simSudog = nil")
		t.replace(chans, name, "releaseSudog(mysg)", "if inWorld { gp.simSudog = mysg } else { $0 }")
		t.replace(chans, name, "gp.parkingOnChan.Store(true)", "inWorld := simMayPark(gp); if !inWorld { $0 }")
		t.replace(chans, name, "gopark(chanparkcommit, unsafe.Pointer(&c.lock), reason, "+traced+", 2)", "if inWorld { simParkOn(c, reason) } else { $0 }")
	}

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
	t.enter(panics, "dopanic_m", "simPrintSeed()")
	t.replace("runtime/stack.go", "newstack", "newsize > maxstacksize || newsize > maxstackceiling {", "$0 simOverflow(gp);")
	t.link("os")
	t.enter("os/proc.go", "Exit", fmt.Sprintf("simCall(%d, nil, uintptr(code))", rt.CallExit))
}
