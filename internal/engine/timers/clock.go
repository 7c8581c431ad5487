// Package timers keeps virtual time: what is due next among the runtime's timers and
// the engine's events, how long tasks may be stalled, and how a lifelike clock runs.
package timers

import (
	"math"
	"time"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/engine/events"
	"github.com/racelab/racelab/internal/engine/must"
	"github.com/racelab/racelab/internal/model/choice"
)

// Forever is when timers that are meant never to fire are due. It leaves room for a node's clock to be ahead.
const Forever = math.MaxInt64 - 1<<59

// Clock is that of one run. Callers of its methods are inside Enter, unless a method says otherwise.
type Clock struct {
	shared      *rt.State
	events      events.Heap
	noise       uint64
	stallBudget int64 // time that may yet pass while tasks could run
	life        lifelike
}

// Begin starts a run. The clock keeps the memory of the last.
func (c *Clock) Begin(shared *rt.State, noise uint64, stalls time.Duration, isLifelike bool) {
	must.Hold(c.events.Next() == nil, "an event outlived its run")
	c.shared, c.noise, c.stallBudget, c.life = shared, noise, int64(stalls), lifelike{}
	if isLifelike {
		c.beginLifelike()
	}
}

// End cancels every event.
func (c *Clock) End() { c.events.Clear() }

// Now returns the virtual time since the run began.
func Now() time.Duration { return time.Duration(rt.Time() - rt.Epoch) }

// After schedules e, or reschedules it. Ties fire in the order of these calls.
func (c *Clock) After(d time.Duration, e *events.Event) {
	now := rt.Time()
	c.events.Schedule(e, now+min(max(int64(d), 0), math.MaxInt64-now))
}

// Cancel unschedules e, if it is pending.
func (c *Clock) Cancel(e *events.Event) { c.events.Cancel(e) }

// Next returns when the next timer or event is due, and the event if it is one.
func (c *Clock) Next() (int64, *events.Event) {
	when := rt.NextTimer()
	if when == 0 {
		when = math.MaxInt64
	}
	if e := c.events.Next(); e != nil {
		if e.When() < when || e.When() == when && choice.Mix(c.noise+uint64(when))&1 == 0 {
			return e.When(), e
		}
	}
	return when, nil
}

// NextEvent returns the earliest event, or nil.
func (c *Clock) NextEvent() *events.Event { return c.events.Next() }

// Last returns when the last event, or timer that does not repeat, is due up to limit; or 0.
func (c *Clock) Last(limit int64) int64 { return max(rt.LastTimer(limit), c.events.Last(limit)) }

// Set moves the clock forward, fires nothing, and returns what stands for the move in the run's hash.
func (c *Clock) Set(to int64) uint64 {
	must.Hold(to > rt.Time(), "the clock goes back")
	rt.SetTime(to)
	c.life.lastStep = to
	if c.life.wanted {
		return 1 // a reading that only a first run makes could shift the time
	}
	return uint64(to)
}

// FindDue notes for the hook whether anything is due already, and reports that, and whether it can wait no longer.
func (c *Clock) FindDue() (due, overdue bool) {
	when, _ := c.Next()
	c.shared.Due = when <= rt.Time()
	return c.shared.Due, c.life.on && rt.Time()-when > mostOverdue
}

// Stalls reports whether time may still pass while tasks could run.
func (c *Clock) Stalls() bool { return c.stallBudget > 0 }

// StopStalls ends that, for the rest of the run.
func (c *Clock) StopStalls() { c.stallBudget = 0 }

// StallWouldShow reports whether anything could notice a stall now.
func (c *Clock) StallWouldShow() bool {
	when, _ := c.Next()
	return when-rt.Time() <= c.stallBudget || c.shared.ReadClock || c.shared.Armed
}

// Stall has pass move the clock, no further than until, and takes the time that passes from the budget.
func (c *Clock) Stall(pass func(until int64)) {
	from := rt.Time()
	pass(from + min(c.stallBudget, Forever-from))
	c.stallBudget -= rt.Time() - from
}
