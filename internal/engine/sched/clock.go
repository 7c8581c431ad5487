package sched

import (
	"time"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/engine/events"
	"github.com/racelab/racelab/internal/engine/site"
	"github.com/racelab/racelab/internal/engine/tasks"
	"github.com/racelab/racelab/internal/engine/timers"
	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/model/trace"
)

// This file moves the clock, and fires what is due. Only the root does that.

// advance moves the clock to what is due next, and fires it. It reports false if
// nothing is due by limit. The op says how the trace shows the move.
func (w *World) advance(limit int64, op trace.Op) bool { return w.advanceAs(limit, trace.Step{Op: op}) }

func (w *World) advanceAs(limit int64, note trace.Step) bool {
	when, event := w.Clock.Next()
	if when > limit {
		return false
	}
	wasOver, firstDue := w.log.Closed(), when
	w.move(w.Clock.Arrival(when, event, limit), note)
	for first := true; w.log.Closed() == wasOver; first = false {
		w.wakingByItself = true
		w.fire(event)
		w.wakingByItself = false
		if when, event = w.Clock.Next(); when > rt.Time() || w.gate.AtLimit() && !w.log.Closed() {
			break
		}
		// Under a lifelike clock, those that the first deadline woke run first. In
		// any run, firing the rest later lets a goroutine that one timer wakes beat a tied timeout.
		if w.Clock.Lifelike() && when > firstDue || first && w.log.Ask(&w.tasks.Root, choice.Tie, Label{}, 2, 0) == 1 {
			w.shared.Due = true
			break
		}
	}
	return true
}

// skipAhead moves the clock of an idle synctest bubble to its next timer, in no time at all.
func (w *World) skipAhead() {
	for _, n := range w.Nodes() {
		if !n.Clock().Skips || !w.isDurablyBlocked(n) {
			continue
		}
		if when, _ := w.Clock.Next(); when <= rt.Time() {
			return
		}
		if skipped := time.Duration(n.Clock().Skip(timers.Forever)); skipped > 0 {
			if w.log.Mix(uint64(skipped)); w.Observed() {
				w.log.Note(&w.tasks.Root, site.Nowhere, trace.Step{Op: trace.OpTime, Text: skipped.String() + " pass in the bubble"})
			}
		}
	}
}

// fire runs an event, or for nil the timer that Clock.Next has just found.
func (w *World) fire(event *events.Event) {
	if event == nil {
		w.beforeTimer()
		rt.Fire()
		w.gate.Fired(w.shared.Periodic)
		w.admit(tasks.Of(w.shared.Fired), site.Nowhere)
		return
	}
	w.gate.Fired(false)
	w.Clock.Cancel(event)
	event.Fire()
	w.admitForRoot()
}

func (w *World) move(to int64, note trace.Step) {
	if to > rt.Time() {
		if limit := w.cfg.MaxTime; limit > 0 && to-rt.Epoch > int64(limit) && !w.log.Closed() && w.body.phase != draining {
			w.atLimit(trace.Limit{Virtual: limit})
			return
		}
		w.log.Mix(w.Clock.Set(to))
		w.log.Note(&w.tasks.Root, site.Nowhere, note)
	}
	w.waiters.clockMoved()
}

// offerDue lets the strategy fire the timers that are due already, while t could
// run. By default they wait until all are blocked, or until the world takes turns by itself.
func (w *World) offerDue(t *Task) request {
	if due, overdue := w.Clock.FindDue(); due && (overdue || w.gate.Forcing() || w.log.Ask(t, choice.Due, Label{}, 2, 0) == 1) {
		return fireDue
	}
	return 0
}

func (w *World) fireDue() {
	w.log.Note(&w.tasks.Root, site.Nowhere, trace.Step{Op: trace.OpTime, Text: "timers that are due fire"})
	w.advance(rt.Time(), trace.OpTime)
}

// stalls are the answers to a choice.Stall.
var stalls = [...]request{0, stallToNextTimer, stallToLimit}

// offerStall lets the strategy pass time while t could run, if anything could notice.
func (w *World) offerStall(t *Task) request {
	if !w.Clock.StallWouldShow() {
		return 0
	}
	return stalls[w.log.Ask(t, choice.Stall, Label{Hash: t.Site.Hash}, uint64(len(stalls)), 0)]
}

func (w *World) stall(whole bool) {
	w.Clock.Stall(func(until int64) {
		if w.advance(until, trace.OpStall) && !whole {
			return
		}
		for !w.log.Closed() && !w.gate.AtLimit() && w.advance(until, trace.OpStall) {
		}
		if !w.gate.AtLimit() {
			w.move(until, trace.Step{Op: trace.OpStall})
		}
	})
}

// moveForSpinners moves the clock although tasks could run, because they only spin.
func (w *World) moveForSpinners(last *Task) {
	loop, before := trace.Spin{Site: last.Site.Site, Step: w.log.Steps(), Steps: w.gate.Stretch()}, w.Now()
	note := trace.Step{Op: trace.OpTime}
	if w.Observed() {
		note.Text = "moved for a loop that never blocks, at " + last.Site.Text
	}
	w.gate.YieldToClock()
	if w.relieveSpinners(last.Op != trace.OpSpin && w.gate.Working(), note) {
		w.gate.Excuse()
	}
	w.shared.ReadClock = false
	if w.Now() > before {
		w.judge.Spun(loop, w.Now()-before)
	}
}

// relieveSpinners reports whether there was anything that a loop could be waiting for.
func (w *World) relieveSpinners(working bool, note trace.Step) bool {
	switch {
	case w.wakeSettler():
		return true
	case w.Clock.Lifelike() && working: // time passes by itself, and a jump would fire a timeout early
		return false
	case w.shared.ReadClock: // a loop may be watching for a moment that no timer marks
		if until := rt.Time() + w.gate.Stride(); !w.advanceAs(until, note) {
			w.move(until, note)
		}
	case !w.advanceAs(timers.Forever, note):
		return false
	}
	dog.Progress()
	return true
}
