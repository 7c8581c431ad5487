package sched

import (
	"slices"
	"unsafe"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/engine/site"
	"github.com/racelab/racelab/internal/model/trace"
)

// DiskCalls schedules system calls, above all those that a simulated disk serves. Its callers are inside Enter.
//
// Such a call can lose the token while package os holds the lock of its File.
// Those who want that lock then wait here, and not in the runtime, where the
// whole world would wait with them.
type DiskCalls struct {
	inside  []*Task // have begun a call and not ended it, or were killed in one
	waiting []*Task // for the lock of a File
}

// Announce comes before each system call. One that acts on a file has an op, and is a scheduling
// point if the program makes it itself. One that package os makes has had its point.
func (*DiskCalls) Announce(w *World, op trace.Op, onFile bool, frame unsafe.Pointer) {
	t := w.running
	t.atPoint = false
	if !onFile {
		return
	}
	switch at := site.Of(frame, site.SystemCalls); {
	case at == nil:
	case w.library.calls > 0 && t.indivisible == 0:
		w.library.calls--
		w.midStatementPoint(t, op, at, 0, nil)
	default:
		w.effects.unnamed++
	}
}

// Begin starts a disk's call with a scheduling point, unless it has just had one as a call on a file.
func (d *DiskCalls) Begin(w *World, op trace.Op) {
	t := w.running
	if t == &w.root {
		return
	}
	d.inside = append(d.inside, t)
	hadPoint := (t.Op == trace.OpSystem || t.Op == trace.OpSystemRead) && t.diskCall != t.Points
	if !hadPoint {
		w.midStatementPoint(t, op, site.OrNowhere(site.Of(rt.Frame(), site.AnyLibrary)), 0, nil)
	}
	t.diskCall = t.Points
}

// End ends the running task's call.
func (d *DiskCalls) End(w *World) {
	d.inside = slices.DeleteFunc(d.inside, func(t *Task) bool { return t == w.running || t.Done() })
	for _, t := range d.waiting {
		w.Wake(t)
	}
	d.waiting = d.waiting[:0]
}

// awaitFileLock parks t until a call ends, if one is under way that may hold the lock.
func (d *DiskCalls) awaitFileLock(w *World, t *Task) (waited bool) {
	if !slices.ContainsFunc(d.inside, func(other *Task) bool { return !other.Done() }) {
		return false
	}
	d.waiting = append(d.waiting, t)
	w.Park("a file that another goroutine is using")
	return true
}

// MayWait reports whether the running task's call can take time. An invariant's cannot.
func (*DiskCalls) MayWait(w *World) bool {
	return w.running != &w.root && w.running != w.Invariants.task
}
