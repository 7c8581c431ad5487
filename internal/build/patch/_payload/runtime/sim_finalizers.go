package runtime

// A finalizer or a cleanup that ran during an exploration would work on some
// process's variables, and have its work undone. Each waits for a later collection.

import (
	"internal/runtime/atomic"
	"internal/stringslite"
	"unsafe"
)

// simHeld is set from SimHoldMemory to SimReleaseMemory.
var simHeld atomic.Bool

// simClosesFile tells the functions that cannot wait, or descriptors would run out. Nor can the engine's own.
func simClosesFile(f *funcval) bool {
	name := funcname(findfunc(f.fn))
	return stringslite.Index(name, "/engine/finalizers.") >= 0 || stringslite.HasPrefix(name, "os.") || stringslite.HasPrefix(name, "net.") || stringslite.HasPrefix(name, "internal/poll.")
}

func simPutOffFinalizer(f *finalizer) bool {
	if !simHeld.Load() || simClosesFile(f.fn) {
		return false
	}
	systemstack(func() { addfinalizer(f.arg, f.fn, f.nret, f.fint, f.ot) })
	return true
}

func simPutOffCleanup(c cleanupFn) bool {
	if !simHeld.Load() || simClosesFile(c.fn) {
		return false
	}
	addCleanup(mallocgc(2*maxTinySize, nil, true), c)
	return true
}

// A run may not take the program's away either: the object comes back as it was, and still needs it.

func simKeepsFinalizer(p unsafe.Pointer) bool {
	return simKeeps(uintptr(p), func(s *special) *funcval {
		if s.kind != _KindSpecialFinalizer {
			return nil
		}
		return (*specialfinalizer)(unsafe.Pointer(s)).fn
	})
}

func simKeepsCleanup(c Cleanup) bool {
	return simKeeps(c.ptr, func(s *special) *funcval {
		if cleanup := (*specialCleanup)(unsafe.Pointer(s)); s.kind == _KindSpecialCleanup && cleanup.id == c.id {
			return cleanup.cleanup.fn
		}
		return nil
	})
}

func simKeeps(p uintptr, function func(*special) *funcval) bool {
	span := spanOfHeap(p)
	if span == nil {
		return false
	}
	var f *funcval
	mp := acquirem()
	span.ensureSwept()
	lock(&span.speciallock)
	for s := span.specials; s != nil && f == nil; s = s.next {
		if span.base()+uintptr(s.offset) == p {
			f = function(s)
		}
	}
	unlock(&span.speciallock)
	releasem(mp)
	return f != nil && !simClosesFile(f)
}
