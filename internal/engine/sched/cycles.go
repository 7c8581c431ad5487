package sched

import (
	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/engine/verdict"
	"github.com/racelab/racelab/internal/model/choice"
)

// This file spares a deadlock beside a ticker the wait for the step limit. Any
// goroutine may unlock a Mutex, so a cycle of locks is evidence and no proof.

const (
	restsPerCycleCheck = 2048

	// cycleShareOfLimit is how much of the step limit a cycle must outlast, after the timers that it found pending.
	cycleShareOfLimit = 16
)

type cycleWatch struct {
	// At the last check.
	work int
	time int64

	// Of a cycle that has not moved since the check before that; else 0.
	since     int   // the run's work when it was first seen
	lastTimer int64 // when all that was then pending has fired, apart from tickers
	until     int   // the work at which it is a deadlock
}

func (v *Verdict) lookForLockCycle() {
	w, c := v.w, &v.cycle
	if w.meter.History().Rests%restsPerCycleCheck != 0 || w.Body.phase == draining || w.over {
		return
	}
	last := *c
	*c = cycleWatch{work: w.meter.Work(), time: rt.Time()}
	if v.lockCycle() == nil {
		return
	}
	all := v.unfinished()
	if !verdict.CycleStands(all, last.work) {
		return
	}
	patient := w.rules >= choice.SecondRules && !w.cfg.Hasty
	if patient && v.mayYetUnlock(last) {
		return
	}
	f := verdict.StuckCycle(all, last.work)
	if patient {
		f.Limit.Steps = c.work - c.since
	}
	v.hang(f)
}

func (v *Verdict) mayYetUnlock(last cycleWatch) bool {
	c := &v.cycle
	c.since, c.lastTimer, c.until = last.since, last.lastTimer, last.until
	if last.until == 0 {
		reach := v.reach(last)
		c.since = last.work
		c.lastTimer = max(rt.LastTimer(reach), v.w.Clock.events.Last(reach))
	}
	if last.until == 0 || last.time <= c.lastTimer {
		c.until = c.work + v.w.meter.Limit()/cycleShareOfLimit
	}
	return c.time <= c.lastTimer || c.work < c.until
}

// reach returns how far the clock would get by the step limit, at its pace since
// the last check. It is no use to wait for a later timer.
func (v *Verdict) reach(last cycleWatch) int64 {
	c := &v.cycle
	pace := float64(c.time-max(last.time, rt.Epoch)) / float64(c.work-last.work)
	span := pace * float64(v.w.meter.Left())
	return c.time + int64(min(span, float64(max(forever-c.time, 0))))
}
