package patch

import (
	"fmt"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/model/trace"
)

func init() { register(patchTime); register(patchRandomness); register(patchOutside) }

func patchTime(t *tree) {
	const timers = "runtime/time.go"
	t.add("runtime/sim_time.go", "runtime_time.go.txt")
	t.replace(timers, "timer", "isFake bool", "$0; simOwner *SimTask")
	t.enter(timers, "time_runtimeNow", "if simActive() { return simNow() }")
	t.replace("time/time.go", "Now", "mono -= startNano", "if mono < 0 { mono = -mono } else { $0 }")
	t.enter(timers, "timer.modify", "if t.isFake && simActive() { when, period = simArm(t, when, period) }")
	t.replace(timers, "timer.maybeAdd", "t.rand = cheaprand()", "if t.simOwner == nil { $0 }")
	t.enter(timers, "timer.unlockAndRun", "if bubble == &simWorld.bubble { Sim.Fired, Sim.Periodic = t.simOwner, t.period > 0 }")
	t.enter(timers, "timeSleep", fmt.Sprintf("if ns > 0 { %s } else { %s }", call(trace.OpSleep, "nil"), call(trace.OpYield, "nil")))

	// Timers in pools and globals pass between worlds and ordinary code.
	t.enter(timers, "stopTimer", call(trace.OpTimer, "t")+"; simDisown(&t.timer)")
	t.enter(timers, "resetTimer", call(trace.OpTimer, "t")+"; simDisown(&t.timer); simAdopt(&t.timer)")
	t.enter(timers, "timer.maybeRunChan", "simDisown(t)")
	t.enter(timers, "blockTimerChan", "simDisown(c.timer)")

	const contexts = "context/context.go"
	t.link("context")
	t.enter(contexts, "cancelCtx.Err", call(trace.OpContextErr, "c"))
	for _, kind := range []string{"cancelCtx", "timerCtx"} {
		t.enter(contexts, kind+".cancel", "if removeFromParent { "+call(trace.OpCancel, "c")+" }")
	}
}

func patchRandomness(t *tree) {
	const source = `(?m)^(//go:linkname runtime_rand) runtime\.rand\b`
	for _, path := range []string{"math/rand/rand.go", "math/rand/v2/rand.go", "os/tempfile.go", "net/dnsclient.go"} {
		t.substitute(path, source, "$1 runtime.simRand")
	}
	t.link("crypto/internal/fips140/drbg")
	t.enter("crypto/internal/fips140/drbg/rand.go", "Read",
		"if simActive() && testingReader == nil { var r uint64; for i := range b { if i%8 == 0 { r = simRand() }; b[i] = byte(r >> (i % 8 * 8)) }; return }")

	// hash/maphash exposes the runtime's hash, so that must not vary with the
	// process or the CPU. Each map still has a random seed of its own.
	maphash, algs, setUp := "hash/maphash/maphash.go", "internal/runtime/maps/runtime_alg.go", "AlgInit"
	if t.release == "go1.26" {
		maphash, algs, setUp = "hash/maphash/maphash_runtime.go", "runtime/alg.go", "alginit"
	}
	t.substitute(maphash, source, "$1 runtime.simHashSeed")
	t.enter(algs, setUp, "for i := range hashkey { hashkey[i] = uintptr(uint64(i+1)*0x9e3779b97f4a7c15 | 1) }; if len(hashkey) > 0 { return }")
}

// patchOutside covers what would let the machine show through.
func patchOutside(t *tree) {
	t.enter("runtime/proc.go", "LockOSThread", "if simActive() { "+notice(rt.LockOSThread)+"; return }")
	t.enter("runtime/proc.go", "UnlockOSThread", "if simActive() { return }")
	for _, name := range []string{"GOMAXPROCS", "NumCPU"} {
		t.enter("runtime/debug.go", name, "if simActive() && getg().simQuiet == 0 { "+notice(rt.CPUCount)+"; return 4 }")
	}
	t.enter("runtime/mheap.go", "internal_weak_runtime_registerWeakPointer", call(rt.CallWeak, "p"))
	t.enter("runtime/mfinal.go", "SetFinalizer", "if finalizer != nil && "+notice(rt.Finalizers)+" != 0 { return }")
	t.enter("runtime/mcleanup.go", "AddCleanup", "if "+notice(rt.Finalizers)+" != 0 { return Cleanup{} }")
	t.link("os/signal")
	t.enter("os/signal/signal.go", "Notify", "if simActive() { "+notice(rt.Signals)+"; return }")
	t.enter("os/signal/signal.go", "Stop", "if simActive() { return }")
	t.enter("os/exec.go", "StartProcess", notice(rt.Subprocess))

	// The other end of a pipe may be in the world too, so waiting on it must let others run.
	t.enter("runtime/netpoll.go", "poll_runtime_pollWait",
		"if simActive() && netpollcheckerr(pd, int32(mode)) == pollNoError && "+call(rt.CallAwaitFile, "nil")+" != 0 { return netpollcheckerr(pd, int32(mode)) }")
	for _, name := range []string{"poll_runtime_pollReset", "poll_runtime_pollUnblock"} {
		t.enter("runtime/netpoll.go", name, call(rt.CallFileUsed, "nil"))
	}
	t.enter("runtime/sema.go", "poll_runtime_Semacquire",
		"for simActive() { if cansemacquire(addr) { return }; if "+call(rt.CallAwaitFileLock, "nil")+" == 0 { break } }")
}
