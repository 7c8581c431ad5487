package points

import (
	"unsafe"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/engine/fairness"
	"github.com/racelab/racelab/internal/engine/site"
	"github.com/racelab/racelab/internal/engine/tasks"
	"github.com/racelab/racelab/internal/model/trace"
)

// This file has the points of the standard library: before the program's calls that
// act on shared state, and, in runs with choice.LibraryPoints, inside its concurrent
// packages.

// A loop that only looks at a file may be waiting for a timer to make it. After
// so many looks the clock moves, whatever the step limit, and from then on sooner.
const (
	firstLookLimit = 100_000
	laterLookLimit = 256
)

type looks struct {
	looksLeft int // before the clock moves
	lookedAt  int // the run's work at the last look
}

// SpendCallPoint reports whether there is a point before a call that the program makes at a site, which may be nil.
func (g *Gate) SpendCallPoint(t *tasks.Task, at *site.Site) bool {
	if at == nil || t.Indivisible > 0 {
		return false
	}
	g.Visit(at)
	return g.spend(&g.calls)
}

// HasInnerPoints reports whether InnerSite may be asked.
func (g *Gate) HasInnerPoints() bool { return g.inner.left > 0 }

// InnerSite returns the line of the library at which an operation is a point, or
// nil. What the library keeps in its own variables is mostly caches, which a
// process's first run fills, so operations on those are never points.
func (g *Gate) InnerSite(t *tasks.Task, op trace.Op, object, frame unsafe.Pointer) *site.Site {
	if t.Indivisible > 0 || !op.Is(trace.HasObject|trace.Selects) || op == trace.OpPool || rt.IsStatic(uintptr(object)) {
		return nil
	}
	at := site.Of(frame, site.Route(op.Family())|site.IntoLibrary)
	if at != nil {
		g.spend(&g.inner)
	}
	return at
}

// OnceIsIndivisible reports whether the function that a sync.Once is about to call goes
// without these points. Most such functions run once in a process, and would make
// its first run differ from the rest. The exception is the user's own, on an object.
func OnceIsIndivisible(once, frame unsafe.Pointer) bool {
	at := site.Of(frame, site.OnceCalls)
	return at == nil || !at.Own || rt.IsStatic(uintptr(once))
}

// MayDropPooled reports whether the Get that t stands at may find its item gone. A
// dependency's pools are busy and well tried, so most runs spare them the choices.
func (g *Gate) MayDropPooled(t *tasks.Task) bool {
	return t.Site.Own || g.inner.wanted
}

// accountCall is Account for a point that does no work.
func (g *Gate) accountCall(t *tasks.Task, wrote bool) (due Due) {
	g.FreePoint()
	switch {
	case t.Op.Is(trace.Polls):
		g.shared.Wrote = false
		if wrote {
			g.Progressed()
		}
		return when(repeats(t, wrote, fairness.OperationPatience), Yield) | when(g.onlyLooks(wrote, g.Work()), MoveClock)
	case t.Op != trace.OpOutput:
		g.Progressed()
		g.looksLeft = firstLookLimit
	}
	return 0
}

// onlyLooks counts a call that changes nothing, and reports whether the clock should now move.
func (b *looks) onlyLooks(wrote bool, work int) bool {
	if wrote || work != b.lookedAt || b.looksLeft == 0 {
		b.looksLeft, b.lookedAt = firstLookLimit, work
	}
	b.looksLeft--
	if b.looksLeft > 0 {
		return false
	}
	b.looksLeft, b.lookedAt = laterLookLimit, work+1 // a timer's firing is work too
	return true
}
