package patch

import (
	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/model/trace"
)

// patchOutside covers what would let the machine show through.
func patchOutside(t *tree) {
	t.enter("runtime/proc.go", "LockOSThread", "if simActive() { "+notice(trace.LockOSThread)+"; return }")
	t.enter("runtime/proc.go", "UnlockOSThread", "if simActive() { return }")
	for _, name := range []string{"GOMAXPROCS", "NumCPU"} {
		t.enter("runtime/debug.go", name, "if simActive() && getg().simQuiet == 0 { "+notice(trace.CPUCount)+"; return 4 }")
	}
	t.enter("runtime/mheap.go", "internal_weak_runtime_registerWeakPointer", call(rt.CallWeak, "p"))
	t.enter("runtime/mfinal.go", "SetFinalizer", "if finalizer != nil && "+notice(trace.Finalizers)+" != 0 { return }")
	t.enter("runtime/mcleanup.go", "AddCleanup", "if "+notice(trace.Finalizers)+" != 0 { return Cleanup{} }")
	t.enter("os/exec.go", "StartProcess", notice(trace.Subprocess))

	// The other end of a pipe may be in the world too, so waiting on it must let others run.
	t.enter("runtime/netpoll.go", "poll_runtime_pollWait",
		"if simActive() && netpollcheckerr(pd, int32(mode)) == pollNoError && "+call(rt.CallAwaitFile, "nil")+" != 0 { return netpollcheckerr(pd, int32(mode)) }")
	for _, name := range []string{"poll_runtime_pollReset", "poll_runtime_pollUnblock"} {
		t.enter("runtime/netpoll.go", name, call(rt.CallFileUsed, "nil"))
	}
	t.enter("runtime/sema.go", "poll_runtime_Semacquire",
		"for simActive() { if cansemacquire(addr) { return }; if "+call(rt.CallAwaitFileLock, "nil")+" == 0 { break } }")
}
