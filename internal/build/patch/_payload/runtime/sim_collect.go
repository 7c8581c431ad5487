package runtime

// The program's finalizers and cleanups, which the engine runs.

import (
	"internal/abi"
	"unsafe"
)

type SimFinalizer struct {
	Object      unsafe.Pointer
	Typed, Func any
	Cleanup     func()
	ID          uint64
	Packed      bool
}

func simFinalize(f SimFinalizer) bool {
	if !simActive() {
		return false
	}
	if span := spanOfHeap(uintptr(f.Object)); span != nil {
		f.Packed = span.spanclass == tinySpanClass
	}
	escaped := abi.Escape(new(SimFinalizer))
	*escaped = f
	return simCall(simCallFinalizer, unsafe.Pointer(escaped), 0) != 0
}

// simCleanups numbers those of every world.
var simCleanups uint64

func simAddCleanup[S any](object unsafe.Pointer, cleanup func(S), arg S) (Cleanup, bool) {
	if !simActive() {
		return Cleanup{}, false
	}
	simCleanups++
	return Cleanup{id: simCleanups}, simFinalize(SimFinalizer{Object: object, Cleanup: func() { cleanup(arg) }, ID: simCleanups})
}

func SimDropStoppedTimers() {
	ts := &simWorld.bubble.timers
	ts.lock()
	ts.adjust(0, true)
	ts.unlock()
}
