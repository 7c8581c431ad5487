package sched

import (
	"strings"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/engine/points"
	"github.com/racelab/racelab/internal/engine/site"
	"github.com/racelab/racelab/internal/engine/tasks"
	"github.com/racelab/racelab/internal/engine/verdict"
	"github.com/racelab/racelab/internal/model/trace"
)

// request is work that cannot be done on a task's own stack.
type request uint8

const (
	moveClock = request(points.MoveClock)
	endRun    = request(points.EndRun)

	fireDue request = endRun << (iota - 1)
	stallToNextTimer
	stallToLimit
	checkInvariants
)

// loop is the root's part of a run.
func (w *World) loop() {
	last := &w.tasks.Root // the task that handed the token back
	for !w.log.Closed() {
		if w.wanted != 0 {
			w.serveRequest(last)
		}
		switch {
		case w.log.Closed():
		case last.State() == tasks.Visiting:
			last = w.resume(last)
		case w.body.phase == cleanedUp:
			w.beginDraining()
		case w.body.task.Done() && w.body.phase != draining:
			w.bodyExited()
		case w.tasks.Next() != nil:
			last = w.resume(w.pick(last, false))
		case !w.unblock():
			return
		}
	}
}

// resume runs t, and returns the task that hands the token back.
func (w *World) resume(t *Task) *Task {
	if t.State() == tasks.Visiting {
		w.tasks.Continue(t)
		w.enterProcess(t.Globals)
	} else {
		w.dispatch(t)
	}
	why := rt.Switch(&t.Task)
	t = w.tasks.TakeBack()
	w.admit(t, site.Nowhere)
	switch {
	case why == rt.Exited:
		w.log.Note(t, site.Nowhere, trace.Step{Op: trace.OpExit})
		w.tasks.Retire(t)
	case why == rt.Overflowed:
		w.overflowed(t)
	case why == rt.Abandoned:
		if strings.Contains(t.WaitsFor(), "Mutex") {
			w.locks.NeverTook(&t.Locks)
		}
		w.abandoned(t)
	case why == rt.Blocked || t.Parked():
		w.suspended(t)
	}
	if w.selfCrash.node != nil {
		w.finishCrash()
	}
	if rt.Intruded() {
		w.wokenOutside()
	}
	return t
}

// serveRequest does what is wanted between two steps.
func (w *World) serveRequest(last *Task) {
	wanted := w.wanted
	w.wanted = 0
	if wanted&fireDue != 0 {
		w.fireDue()
	}
	switch {
	case w.gate.AtLimit():
		w.atStepLimit()
		return
	case wanted&(stallToNextTimer|stallToLimit) != 0:
		w.stall(wanted&stallToLimit != 0)
	case wanted&moveClock != 0:
		w.moveForSpinners(last)
	}
	if len(w.invariants.all) > 0 {
		w.wanted |= checkInvariants // after every step, and whenever an invariant parks
		w.checkInvariants()
	}
	if last.State() == tasks.Visiting && last.Node != nil && last.Node.Paused() {
		w.tasks.Hold(last)
	}
}

// unblock finds something to do when no task can run. It reports false when the run is over.
func (w *World) unblock() bool {
	switch {
	case w.tasks.InForeground() == 0 && w.body.phase == draining:
		w.drained()
		return false
	case w.gate.AtLimit():
		w.atStepLimit()
		return false
	case w.retryFiles():
		return true
	case len(w.waiters.settlers) > 0:
		return w.advance(rt.Time(), trace.OpTime) || w.wakeSettler()
	}
	w.gate.Rested()
	w.Clock.Rested()
	w.shared.ReadClock = false
	dog.Progress()
	w.skipAhead()
	if !w.advance(w.nextHorizon(), trace.OpTime) {
		return w.allBlocked()
	}
	if verdict.CycleCheckIsDue(&w.gate.Meter) && w.body.phase != draining && !w.log.Closed() {
		w.lookForLockCycle()
	}
	return true
}
