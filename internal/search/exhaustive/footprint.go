package exhaustive

import (
	"reflect"
	"slices"
	"sync"
	"unsafe"

	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/model/trace"
)

// A footprint is the shared state that a step touches.
type footprint struct {
	// Pointers keep their objects alive, so that no address means two things in
	// one run. They are never compared with those of another run.
	objects  []unsafe.Pointer
	size     uintptr // of the first, if library code works on parts of it
	readOnly bool
	global   bool // it may have touched anything
}

func (f footprint) overlaps(g footprint) bool {
	return slices.ContainsFunc(f.objects, func(p unsafe.Pointer) bool { return slices.Contains(g.objects, p) })
}

// covers reports whether library code that uses object does no more than f says.
func (f footprint) covers(object unsafe.Pointer) bool {
	if f.readOnly || len(f.objects) == 0 {
		return false
	}
	return uintptr(object)-uintptr(f.objects[0]) < f.size || slices.Contains(f.objects, object)
}

func (f footprint) conflicts(g footprint) bool {
	return f.global || g.global || (!f.readOnly || !g.readOnly) && f.overlaps(g)
}

// footprintOf returns what t's next operation touches. Those that are not
// confined to an object, such as timers, contexts and the network, may touch anything.
func footprintOf(t *sched.Task) footprint {
	switch op := t.Op; {
	case op.Is(trace.Resumes), op == trace.OpGo:
		return footprint{}
	case op.Is(trace.Selects):
		return footprint{objects: pin(t.Chans...)}
	case op.Is(trace.OnRWMutex) && t.Addr != 0:
		return footprint{objects: pin(t.Addr), size: reflect.TypeFor[sync.RWMutex]().Size()}
	case op.Is(trace.Confined):
		return footprint{objects: pin(t.Addr), readOnly: op.Is(trace.Reads)}
	}
	return footprint{global: true}
}

// completedByWaker reports whether an operation that blocked is over by the
// time its goroutine wakes. A lock, in contrast, must still be taken.
func completedByWaker(op trace.Op) bool {
	return op == trace.OpSend || op == trace.OpRecv || op == trace.OpSelect
}

// pin turns the addresses of a waiting operation, whose objects are therefore
// alive, into pointers. Zero is a nil channel or the goroutine's own stack.
func pin(addresses ...uintptr) []unsafe.Pointer {
	var objects []unsafe.Pointer
	for i := range addresses {
		if p := *(*unsafe.Pointer)(unsafe.Pointer(&addresses[i])); p != nil && !slices.Contains(objects, p) {
			objects = append(objects, p)
		}
	}
	return objects
}
