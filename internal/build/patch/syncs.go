package patch

import (
	"fmt"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/model/trace"
)

// patchLocks has the engine grant each lock before the real one is taken. A
// world's goroutines then never wait on a lock's semaphore, where a killed one
// would leave a trace, and the real lock still keeps out the rest of the process.
func patchLocks(t *tree) {
	const mutex, rw = "sync/mutex.go", "sync/rwmutex.go"
	try := func(op trace.Op, object, take string) string {
		return fmt.Sprintf("if granted := %s; granted == %d { %s; return true } else if granted == %d { return false }",
			call(op, object), rt.Granted, take, rt.Denied)
	}
	again := call(rt.CallGranted, "nil")
	t.enter(mutex, "Mutex.Lock", call(trace.OpLock, "m"))
	t.enter(mutex, "Mutex.TryLock", try(trace.OpTryLock, "m", "m.mu.Lock()"))
	t.enter(mutex, "Mutex.Unlock", call(trace.OpUnlock, "m"))
	t.enter(rw, "RWMutex.Lock", call(trace.OpWriteLock, "rw"))
	t.enter(rw, "RWMutex.TryLock", try(trace.OpTryWriteLock, "rw", again+"; rw.Lock()"))
	t.enter(rw, "RWMutex.Unlock", call(trace.OpWriteUnlock, "rw"))
	t.enter(rw, "RWMutex.RLock", call(trace.OpReadLock, "rw"))
	t.enter(rw, "RWMutex.TryRLock", try(trace.OpTryReadLock, "rw", again+"; rw.RLock()"))
	t.enter(rw, "RWMutex.RUnlock", call(trace.OpReadUnlock, "rw"))
	for _, method := range []string{"Lock", "TryLock", "Unlock"} {
		t.replaceAll(rw, "", "rw.w."+method+"()", "rw.w.mu."+method+"()")
	}
	// The engine has heard of the lock. Unlike the method, the function is an intrinsic here, and calls no hook.
	t.replaceAll(rw, "", "rw.readerCount.Add(", "atomic.AddInt32((*int32)(simPointer(&rw.readerCount)), ")
}

func patchSync(t *tree) {
	t.link("sync")
	t.add("sync/sim.go")
	t.appendTo("sync/sim.go", fmt.Sprintf("const simCallPoolHit = %d", rt.CallPoolHit))
	noPoint := call(rt.CallNoPoint, "nil")

	t.enter("sync/cond.go", "Cond.Wait", call(trace.OpCondWait, "c"))
	t.replace("sync/cond.go", "Cond.Wait", "c.L.Unlock()", noPoint+"; $0")
	t.enter("sync/cond.go", "Cond.Signal", call(trace.OpSignal, "c"))
	t.enter("sync/cond.go", "Cond.Broadcast", call(trace.OpBroadcast, "c"))
	t.enter("sync/waitgroup.go", "WaitGroup.Add", call(trace.OpGroupAdd, "wg"))
	t.replace("sync/waitgroup.go", "WaitGroup.Add", "wg.state.Add(", "atomic.AddUint64((*uint64)(simPointer(&wg.state)), ") // as for RWMutex
	t.enter("sync/waitgroup.go", "WaitGroup.Wait", call(trace.OpGroupWait, "wg"))

	// One point per Do, so that a global Once takes as many steps in the first run as later.
	t.enter("sync/once.go", "Once.Do", call(trace.OpOnce, "o"))
	t.replace("sync/once.go", "Once.doSlow", "o.m.Lock()", noPoint+"; $0")
	t.replace("sync/once.go", "Once.doSlow", "defer o.m.Unlock()", "defer func() { "+noPoint+"; o.m.Unlock() }()")

	t.replace("sync/pool.go", "Pool", "victimSize uintptr", "$0; sim simPool")
	t.enter("sync/pool.go", "Pool.Put", "if simActive() { p.sim.put(x, "+call(trace.OpPool, "p")+" != 0); return }")
	t.enter("sync/pool.go", "Pool.Get", "if simActive() { return p.sim.get(p.New, "+call(trace.OpPool, "p")+" != 0) }")

	for _, method := range []string{"Load", "Range"} {
		t.enter("sync/map.go", "Map."+method, call(trace.OpMapLoad, "m"))
	}
	for _, method := range []string{"Store", "Clear", "LoadOrStore", "LoadAndDelete", "Delete", "Swap", "CompareAndSwap", "CompareAndDelete"} {
		t.enter("sync/map.go", "Map."+method, call(trace.OpMapStore, "m"))
	}
}
