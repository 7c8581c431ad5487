package record

import (
	"strconv"
	"unsafe"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/model/trace"
)

// pendingValue is a variable whose operation has been recorded, and may have happened since.
type pendingValue struct {
	object unsafe.Pointer // nil if there is none
	plain  bool
	kind   uint8 // of an atomic
	step   int   // index in the trace
}

// noteValue gives the step that was just added the value of its variable, if it has one.
func (r *Recorder) noteValue(t *sched.Task) {
	step := len(r.trace.Steps) - 1
	plain := t.Op == trace.OpRead || t.Op == trace.OpWrite
	switch {
	case t.Addr == 0:
		return
	case plain:
		r.plain = append(r.plain, plainValue{step: r.world.Steps(), before: wordAt(t.Object())})
	case t.Op.Family() == trace.Atomics:
		r.trace.Steps[step].Value = valueOf(t.Object(), t.Atomic)
	default:
		return
	}
	if !t.Op.Is(trace.Reads) {
		r.pending = pendingValue{object: t.Object(), plain: plain, kind: t.Atomic, step: step}
	}
}

// finishValue adds what the last operation left. Nobody else has run since.
func (r *Recorder) finishValue() {
	p := r.pending
	if p.object == nil {
		return
	}
	r.pending = pendingValue{}
	if p.plain {
		r.plain[len(r.plain)-1].after = wordAt(p.object)
	} else if s := &r.trace.Steps[p.step]; s.Value != "" {
		s.Value += " -> " + valueOf(p.object, p.kind)
	}
}

// valueOf shows no address, since that differs between processes.
func valueOf(p unsafe.Pointer, kind uint8) string {
	switch kind {
	case rt.AtomicInt32:
		return strconv.Itoa(int(*(*int32)(p)))
	case rt.AtomicUint32:
		return strconv.FormatUint(uint64(*(*uint32)(p)), 10)
	case rt.AtomicInt64:
		return strconv.FormatInt(*(*int64)(p), 10)
	case rt.AtomicUint64:
		return strconv.FormatUint(*(*uint64)(p), 10)
	case rt.AtomicBool:
		return strconv.FormatBool(*(*uint32)(p) != 0)
	case rt.AtomicPointer:
		if *(*unsafe.Pointer)(p) == nil {
			return "nil"
		}
		return "set"
	}
	return ""
}
