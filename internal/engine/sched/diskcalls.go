package sched

import (
	"slices"
	"unsafe"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/engine/site"
	"github.com/racelab/racelab/internal/model/trace"
)

// This file schedules system calls, above all those that a simulated disk serves. Its callers are inside Enter.

// A disk's call can lose the token while package os holds the lock of its File.
// Those who want that lock then wait here, and not in the runtime, where the
// whole world would wait with them.
type diskCalls struct {
	inside  []*Task // have begun a call and not ended it, or were killed in one
	waiting []*Task // for the lock of a File
}

// BeforeSystemCall comes before each. One that acts on a file has an op, and is a scheduling
// point if the program makes it itself. One that package os makes has had its point.
func (w *World) BeforeSystemCall(op trace.Op, onFile bool, frame unsafe.Pointer) {
	t := w.Running()
	if t.AtPoint = false; !onFile {
		return
	}
	if at := site.Of(frame, site.SystemCalls); at != nil {
		w.beforeCall(t, op, at, 0)
	}
}

// BeginDiskCall starts one with a scheduling point, unless it has just had one as a call on a file.
func (w *World) BeginDiskCall(op trace.Op) {
	if w.tasks.InRoot() {
		return
	}
	t := w.Running()
	w.diskCalls.inside = append(w.diskCalls.inside, t)
	hadPoint := (t.Op == trace.OpSystem || t.Op == trace.OpSystemRead) && t.DiskCall != t.Points
	if !hadPoint {
		w.midStatementPoint(t, op, site.OrNowhere(site.Of(rt.Frame(), site.AnyLibrary)), 0, nil)
	}
	t.DiskCall = t.Points
}

// EndDiskCall ends the running task's.
func (w *World) EndDiskCall() {
	d := &w.diskCalls
	d.inside = slices.DeleteFunc(d.inside, func(t *Task) bool { return t == w.Running() || t.Done() })
	for _, t := range d.waiting {
		w.Wake(t)
	}
	d.waiting = d.waiting[:0]
}

// awaitFileLock parks t until the lock of a File is worth trying again. It reports
// false if the holder is outside the world, and will let go by itself.
func (w *World) awaitFileLock(t *Task) (waited bool) {
	switch d := &w.diskCalls; {
	case slices.ContainsFunc(d.inside, func(other *Task) bool { return !other.Done() }):
		d.waiting = append(d.waiting, t)
		w.Park("a file that another goroutine is using")
	case w.waiters.fileWait != "":
		w.AwaitFile(w.waiters.fileWait)
	default:
		return false
	}
	return true
}

// MayWait reports whether the running task's call can take time. An invariant's cannot.
func (w *World) MayWait() bool { return !w.tasks.InRoot() && !w.Running().IsChecker() }
