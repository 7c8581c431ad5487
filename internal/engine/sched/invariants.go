package sched

import (
	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/engine/locks"
	"github.com/racelab/racelab/internal/engine/site"
	"github.com/racelab/racelab/internal/engine/tasks"
	"github.com/racelab/racelab/internal/model/trace"
)

// This file evaluates the test's invariants between steps, on the checker: a goroutine outside
// the trace. If that blocks it is given up, and a new one takes the next invariant.

type invariants struct {
	all     []invariant
	next    int         // the first that is still to be evaluated after this step
	active  bool        // the checker has a goroutine
	retired []invariant // all, once they are no longer evaluated; they have no cond

	// Of the check in progress.
	runnable  int      // the tasks that were when it began
	locked    bool     // it has asked for a lock
	undo      []func() // each puts back a channel that it has used
	unwinding bool     // it has been given up, and runs its defers

	cutShort string // the last invariant that was given up where it may have joined a queue
}

type invariant struct {
	name string
	cond func() bool
	site *site.Site

	begun, completed bool // by some check
}

func (in *invariants) retire() {
	for i := range in.all {
		in.all[i].cond = nil
	}
	in.retired = append(in.retired, in.all...)
	in.all, in.undo = nil, nil
}

func (in *invariants) report(checked map[string]bool) {
	for _, inv := range in.retired {
		if inv.begun {
			checked[inv.name] = checked[inv.name] || inv.completed
		}
	}
}

// AddInvariant has cond checked between all later steps, until the cleanups have run.
func (w *World) AddInvariant(name string, cond func() bool) {
	rt.Enter()
	w.invariants.all = append(w.invariants.all, invariant{name: name, cond: cond, site: site.CallSite()})
	w.wanted |= checkInvariants
	w.noteWhetherOrderMatters()
	rt.Leave()
}

func (w *World) killChecker() {
	if t := &w.tasks.Checker; w.invariants.active {
		w.invariants.active = false
		w.enterProcess(t.Globals)
		w.kill(t)
		w.releaseCheckersLocks()
	}
}

func (w *World) releaseCheckersLocks() {
	w.locks.Release(func(holder *locks.Client) bool { return holder == &w.tasks.Checker.Locks })
}

// checkInvariants evaluates each once, and leaves no mark on what fairness counts.
func (w *World) checkInvariants() {
	in, before := &w.invariants, *w.shared
	for in.next = 0; in.next < len(in.all) && !w.log.Closed(); {
		if !in.active {
			rt.Bind(&w.tasks.NewChecker().Task, w.newGoroutine(w.evaluate))
			in.active = true
		}
		if why, waits := w.resumeChecker(); waits {
			w.giveUp(why == rt.Blocked)
		}
		w.admitForRoot()
	}
	w.shared.Wrote, w.shared.ReadClock = before.Wrote, before.ReadClock
	w.shared.Countdown, w.shared.Readings = before.Countdown, before.Readings
}

// resumeChecker reports whether it has had to wait.
func (w *World) resumeChecker() (why int, waits bool) {
	t := &w.tasks.Checker
	w.tasks.Continue(t)
	w.enterProcess(t.Globals)
	w.grace = stepsAfterFailure
	why = rt.Switch(&t.Task)
	w.tasks.TakeBack()
	switch why {
	case rt.Abandoned:
		w.abandoned(t)
	case rt.Exited:
		w.invariants.active = false
	case rt.Overflowed:
		w.killChecker()
	default:
		return why, t.Waiting()
	}
	return why, false
}

func (w *World) evaluate() {
	in := &w.invariants
	rt.Blind()
	for {
		for in.next < len(in.all) {
			i := in.next
			inv := in.all[i]
			in.next++
			w.beginCheck(i)
			holds := inv.cond()
			in.all[i].completed = true
			if !holds {
				rt.Enter()
				w.fail(&trace.Failure{Kind: trace.Assertion, Reason: trace.InvariantFalse, Detail: inv.name, Site: inv.site.Site})
				w.stop()
			}
		}
		rt.Enter()
		w.switchToRoot(tasks.Visiting)
		rt.Leave()
	}
}

func (w *World) beginCheck(i int) {
	in := &w.invariants
	in.all[i].begun, in.locked = true, false
	empty(&in.undo)
	if rt.AnyWoken() { // by the check before
		rt.Enter()
		w.admitForRoot()
		rt.Leave()
	}
	in.runnable = len(w.tasks.Runnable())
}
