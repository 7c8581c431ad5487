package sched

import (
	"math"
	"time"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/engine/events"
	"github.com/racelab/racelab/internal/engine/site"
	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/model/trace"
)

// forever is when timers that are meant never to fire are due. It leaves room for a node's clock to be ahead.
const forever = math.MaxInt64 - 1<<59

// Clock moves virtual time, and fires the runtime's timers and the engine's
// events. Only the root moves it. Callers of its methods are inside Enter.
type Clock struct {
	w           *World
	events      events.Heap
	stallBudget int64  // time that may yet pass while tasks could run
	stallWanted uint64 // the answer to a choice.Stall, until the root acts on it
	dueWanted   bool   // the same, for a choice.Due
	why         string // for the trace, while the clock moves for spinners
	life        lifelike
}

// The answers to a choice.Stall.
const (
	noStall = iota
	stallToNextTimer
	stallToLimit
	numStalls
)

// After schedules e, or reschedules it. Ties fire in the order of these calls.
func (c *Clock) After(d time.Duration, e *events.Event) {
	now := rt.Time()
	c.events.Schedule(e, now+min(max(int64(d), 0), math.MaxInt64-now))
}

// Cancel unschedules e, if it is pending.
func (c *Clock) Cancel(e *events.Event) { c.events.Cancel(e) }

// StopStalls keeps time from passing while goroutines can run, for the rest of the run.
func (c *Clock) StopStalls() { c.stallBudget, c.stallWanted = 0, noStall }

// nextDue returns when the next timer or event is due, and the event if it is one.
func (c *Clock) nextDue() (int64, *events.Event) {
	when := rt.NextTimer()
	if when == 0 {
		when = math.MaxInt64
	}
	if e := c.events.Next(); e != nil {
		if e.When() < when || e.When() == when && choice.Mix(c.w.cfg.Noise+uint64(when))&1 == 0 {
			return e.When(), e
		}
	}
	return when, nil
}

// advance moves the clock to what is due next, and fires it. It reports false if
// nothing is due by limit. The op says how the trace shows the move.
func (c *Clock) advance(limit int64, op trace.Op) bool {
	w := c.w
	when, event := c.nextDue()
	if when > limit {
		return false
	}
	wasOver, firstDue := w.over, when
	if c.life.on && event == nil && when > rt.Time() {
		when += min(overshoot, limit-when)
	}
	c.move(when, op)
	for first := true; w.over == wasOver; first = false {
		w.wakingByItself = true
		c.fire(event)
		w.wakingByItself = false
		when, event = c.nextDue()
		if when > rt.Time() || w.meter.AtLimit() && !w.over {
			break
		}
		if c.life.on && when > firstDue { // by default, those that the first deadline woke run first
			w.shared.Due = true
			break
		}
		// Firing the rest later lets a goroutine that one timer wakes beat a tied timeout.
		if first && w.ask(&w.root, choice.Tie, 0, "", 2, 0) == 1 {
			w.shared.Due = w.rules >= choice.SecondRules
			break
		}
	}
	return true
}

// fire runs an event, or for nil the timer that nextDue has just found.
func (c *Clock) fire(event *events.Event) {
	w := c.w
	if event == nil {
		w.globals.beforeTimer()
		rt.Fire()
		w.meter.Fired(w.shared.Periodic)
		w.admit(taskOf(w.shared.Fired), site.Nowhere)
		return
	}
	w.meter.Fired(false)
	c.events.Cancel(event)
	event.Fire()
	w.admit(&w.root, site.Nowhere)
}

func (c *Clock) move(to int64, op trace.Op) {
	w := c.w
	if to > rt.Time() {
		if limit := w.cfg.MaxTime; limit > 0 && to-rt.Epoch > int64(limit) && !w.over && w.Body.phase != draining {
			w.Verdict.atLimit(trace.Limit{Virtual: limit})
			return
		}
		rt.SetTime(to)
		c.life.lastStep = to
		if w.cfg.Lifelike {
			to = 1 // a reading that only a first run makes could shift it
		}
		w.Mix(uint64(to))
		if w.observed {
			w.note(&w.root, site.Nowhere, trace.Step{Op: op, Text: c.why})
		}
	}
	w.Waiters.clockMoved()
}

// offerDue lets the strategy fire the timers that are due already, while t could
// run. By default they wait until all are blocked, or until the world takes turns by itself.
func (c *Clock) offerDue(t *Task) {
	w := c.w
	when, _ := c.nextDue()
	w.shared.Due = when <= rt.Time()
	overdue := c.life.on && rt.Time()-when > mostOverdue
	if w.shared.Due && (overdue || w.meter.Forcing() || w.ask(t, choice.Due, 0, "", 2, 0) == 1) {
		c.dueWanted, w.rootWanted = true, true
	}
}

func (c *Clock) fireDue() {
	c.dueWanted = false
	c.w.note(&c.w.root, site.Nowhere, trace.Step{Op: trace.OpTime, Text: "timers that are due fire"})
	c.advance(rt.Time(), trace.OpTime)
}

// offerStall lets the strategy pass time while t could run, if anything could notice.
func (c *Clock) offerStall(t *Task) {
	w := c.w
	when, _ := c.nextDue()
	if when-rt.Time() > c.stallBudget && !w.shared.ReadClock && !w.shared.Armed {
		return
	}
	c.stallWanted = w.ask(t, choice.Stall, t.Site.Hash, "", numStalls, 0)
	if c.stallWanted != noStall {
		w.rootWanted = true
	}
}

func (c *Clock) stall() {
	w := c.w
	from, whole := rt.Time(), c.stallWanted == stallToLimit
	until := from + min(c.stallBudget, forever-from)
	c.stallWanted = noStall
	if !c.advance(until, trace.OpStall) || whole {
		for !w.over && !w.meter.AtLimit() && c.advance(until, trace.OpStall) {
		}
		if !w.meter.AtLimit() {
			c.move(until, trace.OpStall)
		}
	}
	c.stallBudget -= rt.Time() - from
}
