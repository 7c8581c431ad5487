// Package points says which of a program's operations are scheduling points, and
// what has to happen at each: the task goes on, yields, or calls on the root.
package points

import (
	"unsafe"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/engine/fairness"
	"github.com/racelab/racelab/internal/engine/site"
	"github.com/racelab/racelab/internal/engine/tasks"
	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/model/trace"
)

// Gate is that of one run.
type Gate struct {
	fairness.Meter
	Effects

	budgets
	countdown
	sampling
	looks

	shared  *rt.State
	writers []*tasks.Task // stand in the middle of a write to a map
}

// Begin prepares a zero Gate, for a step limit or 0. If mayThrow is set, the hook hears of every plain access.
func (g *Gate) Begin(shared *rt.State, maxSteps int, classes choice.Points, noise uint64, mayThrow bool) {
	g.beginEra(false)
	g.Meter, g.shared, g.noise, g.mayThrow = fairness.NewMeter(maxSteps), shared, noise, mayThrow
	g.accesses = budgetOf(mostAccessPoints, classes.Has(choice.AccessPoints) && !rt.RaceEnabled) // the detector reports what those points would show
	g.calls, g.inner = budgetOf(mostCallPoints, true), budgetOf(mostInnerPoints, classes.Has(choice.LibraryPoints))
	g.adjustCountdown()
}

// End is for when the run is over, and only tidies up.
func (g *Gate) End() {
	g.accesses, g.heard, g.countdown, g.objects = budget{}, budget{}, countdown{}, nil
	g.EndCalm()
}

// BeginTurn notes that t has got the token, and reports whether that is a step: its start, or the end of a wait.
func (g *Gate) BeginTurn(t *tasks.Task) (isStep bool) {
	g.Meter.BeginTurn()
	if isStep = t.Op.Is(trace.Resumes); isStep {
		g.Resumed()
		g.Visit(t.Site)
	}
	g.Refill()
	return isStep
}

// Due is what a point calls for. With none of these, the strategy is asked.
type Due uint8

const (
	Yield     Due = 1 << iota // the task has had its turn
	MoveClock                 // the tasks only spin
	EndRun                    // the step limit is reached
)

func when(condition bool, due Due) Due {
	if condition {
		return due
	}
	return 0
}

// Account books the point that t has reached, while so many others could run.
// The hash of the run varies the length of a forced turn.
func (g *Gate) Account(t *tasks.Task, others int, hash uint64) (due Due) {
	op, wrote := t.Op, g.shared.Wrote
	switch {
	case t.Site.InLibrary:
		return 0 // the loop that fairness must see is the program's
	case op.Is(trace.Free):
		due = g.accountCall(t, wrote)
		return due | when(due&Yield == 0 && others > 0 && g.TurnIsUp(hash), Yield)
	}
	g.shared.Wrote = false
	if op.Is(trace.Accesses) {
		if wrote {
			g.Progressed()
		}
		return when(repeats(t, wrote || !op.Is(trace.Reads), fairness.AccessPatience), Yield)
	}
	g.Visit(t.Site)
	g.Book(t)
	g.NoteProgress(op, wrote)
	if op == trace.OpYield && !wrote {
		g.Yielded()
	}
	if g.AtLimit() {
		due = EndRun
	} else if g.TooBusy() && g.Spinning(t.Site, others) {
		due = MoveClock
	}
	yields := others > 0 && repeats(t, wrote || !op.Is(trace.Polls), fairness.OperationPatience) || op == trace.OpYield || op == trace.OpSpin
	return due | when(yields || g.TurnMayBeUp() && others > 0 && g.TurnIsUp(hash), Yield)
}

// Book and NoteProgress are the part of Account that every point has which is work.
func (g *Gate) Book(t *tasks.Task) {
	t.Reseed()
	g.Refill()
	g.Point()
}

// NoteProgress is told whether memory has been written since the last point.
func (g *Gate) NoteProgress(op trace.Op, wrote bool) {
	if wrote || !op.Is(trace.Idles) {
		g.Progressed()
	} else {
		g.Idled()
	}
}

// PassPoll is the part of Account that looks for a spinner while others could run. Where that
// might be told to yield, it does nothing and reports false.
func (g *Gate) PassPoll(t *tasks.Task, op trace.Op, at *site.Site, addr uintptr) bool {
	switch {
	case g.shared.Wrote || !op.Is(trace.Polls):
		t.Poll.Changed()
	case t.Poll.Within(fairness.OperationPatience, 1):
		t.Poll.Look(at, *(*unsafe.Pointer)(unsafe.Pointer(&addr)))
	default:
		return false
	}
	return true
}

// repeats reports whether t has looked at one object too often with nothing changed.
func repeats(t *tasks.Task, changed bool, patience uint16) bool {
	if changed {
		t.Poll.Changed()
		return false
	}
	return t.Poll.Repeats(t.Site, t.Object(), patience)
}
