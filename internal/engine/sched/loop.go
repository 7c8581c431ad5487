package sched

import (
	"time"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/model/trace"
)

// What goroutines get, after the body and its cleanups, before they are leaks.
const (
	drainTime         = 10 * time.Minute
	drainAdvances     = 10_000
	drainAllowedLeaks = 100 // advances or thousands of steps, when leaks are no failure
)

// loop is the root's part of a run.
func (w *World) loop() {
	last := &w.root
	for !w.over {
		if w.chores {
			if w.doChores(last); w.over {
				return
			}
		}
		next := last
		switch {
		case last.state == visiting:
		case w.phase == cleanedUp:
			w.beginDraining()
			continue
		case w.finisher.state == done && w.phase != draining:
			rt.Acquire(nil)
			w.finisher = w.spawn(&w.root, nil, "cleanup", runCleanups)
			continue
		case w.head != nil:
			next = w.pick(last, false)
		case w.unblock():
			continue
		default:
			return
		}
		last = w.resume(next)
	}
}

// resume runs t, and returns the task that hands the token back.
func (w *World) resume(t *Task) *Task {
	if t.state == visiting {
		t.state, w.running = running, t
	} else {
		w.dispatch(t)
	}
	why := rt.Switch(&t.Task)
	t, w.running = w.running, &w.root
	w.admit(t, nowhere)
	switch why {
	case rt.Blocked:
		t.state = blocked
		w.suspended(t)
	case rt.Exited:
		w.annotate(t, trace.OpExit, nowhere, "")
		w.retire(t)
	case rt.Overflowed:
		t.state = blocked
		w.failOverflow(t)
	case rt.Abandoned:
		t.state = blocked
		w.ungrant(t)
		w.failStuck(t, w.watch.stack(), w.watch.computing)
	default:
		if t.state == parked {
			w.suspended(t)
		}
	}
	if t.Node != nil && t.Node.crashing {
		t.Node.finishCrash()
	}
	if rt.Intruded() {
		w.failIntruded()
	}
	return t
}

// onBlocked spares the trip through the root when it has nothing to do.
func onBlocked() *rt.Task {
	w := &world
	t := w.running
	if rt.AnyWoken() {
		w.admit(t, nowhere)
	}
	if w.head == nil || w.chores || w.over || w.rec != nil || w.work >= w.limit {
		return &w.root.Task
	}
	t.state, t.Op = blocked, trace.OpResume
	next := w.pick(t, false)
	w.dispatch(next)
	return &next.Task
}

// suspended notes that t has had to wait.
func (w *World) suspended(t *Task) {
	if w.rec != nil {
		w.rec.blocked(w, t)
	}
	t.Op = trace.OpResume
	if w.over {
		return
	}
	if w.work >= w.limit {
		w.chores = true
	}
}

// dispatch hands the token to a runnable task.
func (w *World) dispatch(t *Task) {
	if w.live > Crowd {
		w.switchInCrowd(t)
	}
	w.remove(t)
	t.state, w.running, w.slice = running, t, 0
	w.refillCountdowns()
	if t.Op == trace.OpStart || t.Op == trace.OpResume {
		w.work++
		w.busy++
		if w.count(t); w.rec != nil { // step, inlined by hand
			w.rec.step(w, t)
		}
	}
}

func (w *World) switchTo(t *Task) {
	w.dispatch(t)
	rt.Switch(&t.Task)
}

// step counts the operation that t is about to perform.
func (w *World) step(t *Task) {
	if w.count(t); w.rec != nil {
		w.rec.step(w, t)
	}
}

func (w *World) count(t *Task) {
	w.steps++
	t.lastStep = w.work
	w.Mix(t.Site.Hash + uint64(t.Key)<<8 + uint64(t.Op))
}

// pick chooses among the runnable tasks, once last cannot or should not go on.
func (w *World) pick(last *Task, yielded bool) *Task {
	next := w.head
	if (!w.unpreempted || len(w.runnable) > 1) && !w.fair() {
		if chosen := w.cfg.Strategy.Pick(last, yielded); chosen != nil && chosen != next {
			next = chosen
			if w.rec != nil {
				w.rec.switched(w, last, choice.Pick, next)
			}
		}
	}
	last.asked[choice.Pick]++
	return next
}

// unblock finds something to do when no task can run. It reports false when the run is over.
func (w *World) unblock() bool {
	switch {
	case w.live == 0 && w.phase == draining:
		w.judgeCoroutines()
		return false
	case w.work >= w.limit:
		w.failLimit()
		return false
	case w.retryFiles():
		return true
	case len(w.settlers) > 0:
		return w.advance(rt.Time()) || w.wakeSettler()
	}
	limit := int64(forever)
	if w.phase == draining {
		limit = w.depart.at + int64(drainTime)
		if w.depart.advances--; w.depart.advances < 0 {
			limit = 0
		}
	}
	w.rested()
	if w.advance(limit) {
		w.lookForLockCycle()
		return true
	}
	w.failBlocked()
	return false
}

func (w *World) beginDraining() {
	w.phase, w.depart.at, w.depart.advances = draining, rt.Time(), drainAdvances
	if w.cfg.AllowLeaks {
		w.depart.advances = drainAllowedLeaks
		w.limit, w.limitGrows = min(w.limit, w.work+1000*drainAllowedLeaks), false
	}
	for _, n := range w.nodes {
		n.stop()
	}
	w.checker.kill()
	w.checker.reset()
	w.admit(&w.root, nowhere)
}

// doChores does, between two steps, what cannot be done on a task's own stack.
func (w *World) doChores(last *Task) {
	w.chores = false
	switch {
	case w.work >= w.limit:
		w.failLimit()
		return
	case w.stallWanted != 0:
		w.stall()
	case w.spinning:
		w.passTimeForSpinners()
	}
	if len(w.checker.invariants) > 0 {
		w.checkInvariants()
		w.chores = true
	}
	if last.state == visiting && last.Node != nil && last.Node.paused {
		last.state = held
	}
}

// Settle blocks the caller until every other goroutine is blocked, or only spinning.
func (w *World) Settle() {
	w.Point(trace.OpSettle, nil)
	w.settle(&w.settlers)
}

// SettleLater is Settle after the clock has next moved, which it does within d.
func (w *World) SettleLater(d time.Duration) {
	rt.Enter()
	alarm := &Event{Fire: func() {}}
	w.After(d, alarm)
	w.settle(&w.watchers)
	w.Cancel(alarm)
	rt.Leave()
}

func (w *World) settle(list *[]*Task) {
	rt.Enter()
	*list = append(*list, w.running)
	w.Park("the others to settle")
	if rt.RaceEnabled {
		for _, t := range w.tasks {
			if t.state != done {
				rt.Release(&t.Task, nil)
			}
		}
		rt.Acquire(nil)
	}
	rt.Leave()
}

func (w *World) wakeSettler() bool {
	for len(w.settlers) > 0 {
		t := w.settlers[0]
		w.settlers = append(w.settlers[:0], w.settlers[1:]...)
		if t.state == parked {
			w.ready(t)
			return true
		}
	}
	return false
}

// retryFiles wakes those who wait on a real file, if anything has happened since they last tried.
func (w *World) retryFiles() bool {
	if len(w.fileWaiters) == 0 || w.filesTried == w.steps {
		return false
	}
	w.filesTried = w.steps
	for _, t := range w.fileWaiters {
		w.Wake(t)
	}
	empty(&w.fileWaiters)
	return true
}
