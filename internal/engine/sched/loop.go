package sched

import (
	"strings"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/engine/site"
	"github.com/racelab/racelab/internal/model/trace"
)

// loop is the root's part of a run.
func (w *World) loop() {
	last := &w.root // the task that handed the token back
	for !w.over {
		if w.rootWanted {
			w.rootWork(last)
		}
		switch {
		case w.over:
		case last.state == visiting:
			last = w.resume(last)
		case w.Body.phase == cleanedUp:
			w.Body.beginDraining()
		case w.Body.task.Done() && w.Body.phase != draining:
			w.Body.exited()
		case w.queue.head != nil:
			last = w.resume(w.pick(last, false))
		case !w.unblock():
			return
		}
	}
}

// resume runs t, and returns the task that hands the token back.
func (w *World) resume(t *Task) *Task {
	if t.state == visiting {
		t.state = running
		w.running = t
		w.globals.enter(t.process)
	} else {
		w.dispatch(t)
	}
	why := rt.Switch(&t.Task)
	t, w.running = w.running, &w.root
	w.admit(t, site.Nowhere)
	switch why {
	case rt.Blocked:
		t.state = blocked
		w.suspended(t)
	case rt.Exited:
		if w.observed {
			w.note(t, site.Nowhere, trace.Step{Op: trace.OpExit})
		}
		w.retire(t)
	case rt.Overflowed:
		t.state = blocked
		w.Verdict.overflowed(t)
	case rt.Abandoned:
		t.state = blocked
		if strings.Contains(t.WaitsFor(), "Mutex") {
			t.locks.NeverTook()
		}
		w.Verdict.abandoned(t)
	default:
		if t.state == parked {
			w.suspended(t)
		}
	}
	if t.Node != nil && t.Node.crashing {
		t.Node.finishCrash()
	}
	if rt.Intruded() {
		w.Verdict.wokenOutside()
	}
	return t
}

// suspended notes that t has had to wait.
func (w *World) suspended(t *Task) {
	for _, o := range w.observers {
		o.Blocked(t)
	}
	t.Op = trace.OpResume
	if w.meter.AtLimit() && !w.over {
		w.rootWanted = true
	}
}

// rootWork does, between two steps, what cannot be done on a task's own stack.
func (w *World) rootWork(last *Task) {
	w.rootWanted = false
	if w.Clock.dueWanted {
		w.Clock.fireDue()
	}
	switch {
	case w.meter.AtLimit():
		w.Verdict.atStepLimit()
		return
	case w.Clock.stallWanted != noStall:
		w.Clock.stall()
	case w.spinning:
		w.spinning = false
		w.Clock.moveForSpinners(last)
	}
	if len(w.Invariants.all) > 0 {
		w.rootWanted = true // after every step, and whenever an invariant parks
		w.Invariants.check()
	}
	if last.state == visiting && last.Node != nil && last.Node.paused {
		last.state = held
	}
}

// unblock finds something to do when no task can run. It reports false when the run is over.
func (w *World) unblock() bool {
	switch {
	case w.live == w.globals.background && w.Body.phase == draining:
		w.Verdict.drained()
		return false
	case w.meter.AtLimit():
		w.Verdict.atStepLimit()
		return false
	case w.Waiters.retryFiles():
		return true
	case len(w.Waiters.settlers) > 0:
		return w.Clock.advance(rt.Time(), trace.OpTime) || w.Waiters.wakeSettler()
	}
	w.meter.Rested()
	w.Clock.life.busy = 0
	w.shared.ReadClock = false
	dog.Progress()
	if w.Clock.advance(w.Body.nextHorizon(), trace.OpTime) {
		w.Verdict.lookForLockCycle()
		return true
	}
	return w.Verdict.allBlocked()
}
