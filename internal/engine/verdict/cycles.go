package verdict

import (
	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/engine/fairness"
	"github.com/racelab/racelab/internal/engine/timers"
	"github.com/racelab/racelab/internal/model/trace"
)

// This file spares a deadlock beside a ticker the wait for the step limit. Any
// goroutine may unlock a Mutex, so a cycle of locks is evidence and no proof.

const (
	restsPerCycleCheck = 2048

	// cycleShareOfLimit is how much of the step limit a cycle must outlast, after the timers that it found pending.
	cycleShareOfLimit = 16
)

// Cycles watches for one.
type Cycles struct {
	// At the last check.
	work int
	time int64

	// Of a cycle that has not moved since the check before that; else 0.
	since     int   // the run's work when it was first seen
	lastTimer int64 // when all that was then pending has fired, apart from tickers
	until     int   // the work at which it is a deadlock
}

// CycleCheckIsDue is asked each time that all are blocked.
func CycleCheckIsDue(m *fairness.Meter) bool { return m.History().Rests%restsPerCycleCheck == 0 }

// CheckCycle returns a deadlock once a cycle has stood for long enough, which is soon if hasty is set.
// all is nil unless there is a cycle now. lastTimer returns when the last timer up to a limit is due.
func (c *Cycles) CheckCycle(all []Goroutine, m *fairness.Meter, now int64, lastTimer func(limit int64) int64, hasty bool) *trace.Failure {
	last := *c
	*c = Cycles{work: m.Work(), time: now}
	if all == nil || !CycleStands(all, last.work) {
		return nil
	}
	if hasty {
		return StuckCycle(all, last.work)
	}
	c.since, c.lastTimer, c.until = last.since, last.lastTimer, last.until
	if last.until == 0 {
		c.since, c.lastTimer = last.work, lastTimer(c.reach(last, m.Left()))
	}
	if last.until == 0 || last.time <= c.lastTimer {
		c.until = c.work + m.Limit()/cycleShareOfLimit
	}
	if c.time <= c.lastTimer || c.work < c.until {
		return nil
	}
	f := StuckCycle(all, last.work)
	f.Limit.Steps = c.work - c.since
	return f
}

// reach returns how far the clock would get with the work that is left, at its
// pace since the last check. It is no use to wait for a later timer.
func (c *Cycles) reach(last Cycles, left int) int64 {
	pace := float64(c.time-max(last.time, rt.Epoch)) / float64(c.work-last.work)
	return c.time + int64(min(pace*float64(left), float64(max(timers.Forever-c.time, 0))))
}
