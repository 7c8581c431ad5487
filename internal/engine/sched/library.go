package sched

import (
	"unsafe"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/engine/fairness"
	"github.com/racelab/racelab/internal/engine/site"
	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/model/trace"
)

// This file has the points that the second rules add for the standard library:
// before the program's calls that act on shared state, and, in runs with
// choice.LibraryPoints, inside its concurrent packages. They do no work, so a
// test that fitted its step limit without them still does.

// In place of that limit each kind has a budget, past which there are no more of it.
const (
	mostCallPoints  = 1_000_000
	mostInnerPoints = 200_000
)

// A loop that only looks at a file may be waiting for a timer to make it. After
// so many looks the clock moves, whatever the step limit, and from then on sooner.
const (
	firstLookLimit = 100_000
	laterLookLimit = 256
)

type libraryPoints struct {
	calls, inner int // left in this run
	looks        int // left before the clock moves
	lookedAt     int // the run's work at the last look
}

func newLibraryPoints(rules choice.Rules, points choice.Points) (b libraryPoints) {
	if rules >= choice.SecondRules {
		b.calls = mostCallPoints
		if points.Has(choice.LibraryPoints) {
			b.inner = mostInnerPoints
		}
	}
	return b
}

// beforeCall is the point that comes before a call such as os.Stat, if the program is behind it.
func (b *libraryPoints) beforeCall(w *World, t *Task, op trace.Op, object, frame unsafe.Pointer) {
	if b.calls > 0 && t.indivisible == 0 {
		if at := site.Of(frame, site.Libraries); at != nil {
			b.calls--
			w.midStatementPoint(t, op, at, rt.Address(object), nil)
			return
		}
	}
	if op != trace.OpOutput {
		w.effects.unnamed++
	}
}

// innerSite returns the line of the library at which an operation is a point, or
// nil. What the library keeps in its own variables is mostly caches, which a
// process's first run fills, so operations on those are never points.
func (b *libraryPoints) innerSite(t *Task, op trace.Op, object, frame unsafe.Pointer) *site.Site {
	if t.indivisible > 0 || !op.Is(trace.HasObject|trace.Selects) || op == trace.OpPool || rt.IsStatic(uintptr(object)) {
		return nil
	}
	at := site.Of(frame, site.Route(op.Family())|site.IntoLibrary)
	if at != nil {
		b.inner--
	}
	return at
}

// enterOnce reports whether the function that a sync.Once is about to call goes
// without these points. Most such functions run once in a process, and would make
// its first run differ from the rest. The exception is the user's own, on an object.
func enterOnce(t *Task, once, frame unsafe.Pointer) bool {
	if at := site.Of(frame, site.OnceCalls); at != nil && at.Own && !rt.IsStatic(uintptr(once)) {
		return false
	}
	t.indivisible++
	return true
}

// accountFree is account for a point that does no work.
func (w *World) accountFree(t *Task, op trace.Op) (yield bool) {
	dog.Progress()
	if t.Site.InLibrary {
		return false // the loop that fairness must see is the program's
	}
	w.meter.FreePoint()
	wrote := w.shared.Wrote
	switch {
	case op.Is(trace.Polls):
		w.shared.Wrote = false
		yield = t.repeats(wrote, fairness.OperationPatience)
		if wrote {
			w.meter.Progressed()
		}
		if w.library.onlyLooks(wrote, w.meter.Work()) {
			w.rootWanted, w.spinning = true, true
		}
	case op != trace.OpOutput:
		w.meter.Progressed()
		w.library.looks = firstLookLimit
	}
	return yield || w.turnIsUp()
}

// onlyLooks counts a call that changes nothing, and reports whether the clock should now move.
func (b *libraryPoints) onlyLooks(wrote bool, work int) bool {
	if wrote || work != b.lookedAt || b.looks == 0 {
		b.looks, b.lookedAt = firstLookLimit, work
	}
	b.looks--
	if b.looks > 0 {
		return false
	}
	b.looks, b.lookedAt = laterLookLimit, work+1 // a timer's firing is work too
	return true
}
