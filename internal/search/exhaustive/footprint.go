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
	objects  []int          // their numbers, which are never compared with those of another run
	rwMutex  unsafe.Pointer // the first, if it is one: library code works on its parts. nil once the step has ended
	readOnly bool
	global   bool // it may have touched anything
}

func (f footprint) overlaps(g footprint) bool {
	return slices.ContainsFunc(f.objects, func(n int) bool { return slices.Contains(g.objects, n) })
}

// covers reports whether library code that uses object does no more than f says.
func (f footprint) covers(object unsafe.Pointer, number int) bool {
	if f.readOnly || len(f.objects) == 0 {
		return false
	}
	isPart := f.rwMutex != nil && uintptr(object)-uintptr(f.rwMutex) < reflect.TypeFor[sync.RWMutex]().Size()
	return isPart || slices.Contains(f.objects, number)
}

func (f footprint) conflicts(g footprint) bool {
	return f.global || g.global || (!f.readOnly || !g.readOnly) && f.overlaps(g)
}

// footprintOf returns what t's next operation touches. Those that are not
// confined to an object, such as timers, contexts and the network, may touch anything.
func (r *runState) footprintOf(t *sched.Task) footprint {
	switch op := t.Op; {
	case op.Is(trace.Resumes), op == trace.OpGo:
		return footprint{}
	case op.Is(trace.Selects):
		return footprint{objects: r.number(t.Chans...)}
	case op.Is(trace.OnRWMutex) && t.Addr != 0:
		return footprint{objects: r.number(t.Addr), rwMutex: t.Object()}
	case op.Is(trace.Confined):
		return footprint{objects: r.number(t.Addr), readOnly: op.Is(trace.Reads)}
	}
	return footprint{global: true}
}

// completedByWaker reports whether an operation that blocked is over by the
// time its goroutine wakes. A lock, in contrast, must still be taken.
func completedByWaker(op trace.Op) bool {
	return op == trace.OpSend || op == trace.OpRecv || op == trace.OpSelect
}

// number names the objects of a waiting operation, which are therefore alive.
// Zero is a nil channel or the goroutine's own stack.
func (r *runState) number(addresses ...uintptr) (numbers []int) {
	for i := range addresses {
		n := r.objects.Of(*(*unsafe.Pointer)(unsafe.Pointer(&addresses[i])))
		if n != 0 && !slices.Contains(numbers, n) {
			numbers = append(numbers, n)
		}
	}
	return numbers
}
