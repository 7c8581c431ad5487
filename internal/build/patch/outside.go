package patch

import (
	"fmt"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/model/trace"
)

// patchOutside covers what would let the machine show through.
func patchOutside(t *tree) {
	t.enter("runtime/proc.go", "LockOSThread", "if simActive() { "+notice(trace.LockOSThread)+"; return }")
	t.enter("runtime/proc.go", "UnlockOSThread", "if simActive() { return }")
	cpus := func(object, n string) string {
		return fmt.Sprintf("if count := simCall(%d, %s, uintptr(%s)); count != 0 { return int(count) }", rt.CallCPUs, object, n)
	}
	t.enter("runtime/debug.go", "NumCPU", cpus("nil", "0"))
	t.enter("runtime/debug.go", "GOMAXPROCS", cpus("simPointer(&gomaxprocs)", "n"))
	t.enter("runtime/mheap.go", "internal_weak_runtime_registerWeakPointer", call(rt.CallWeak, "p"))
	patchFinalizers(t)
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

// patchFinalizers hands the engine those that the program sets, since the real collector would run them when it pleases.
func patchFinalizers(t *tree) {
	const finalizers, cleanups = "runtime/mfinal.go", "runtime/mcleanup.go"
	t.add("runtime/sim_collect.go")
	t.appendTo(constantsFile, fmt.Sprintf("const simCallFinalizer = %d", rt.CallFinalizer))
	t.after(finalizers, "SetFinalizer", "ftyp := f._type", "; if ftyp == nil { simFinalize(SimFinalizer{Object: e.data}) }")
	t.replace(finalizers, "SetFinalizer", "createfing()", "if simFinalize(SimFinalizer{Object: e.data, Typed: obj, Func: finalizer}) { return }; $0")
	t.replace(cleanups, "AddCleanup", "if gcCleanups.needG() {", "if c, ok := simAddCleanup(simPointer(ptr), cleanup, arg); ok { return c }; $0")
	t.enter(cleanups, "Cleanup.Stop", "if c.ptr == 0 && c.id != 0 { simFinalize(SimFinalizer{ID: c.id}); return }")
}
