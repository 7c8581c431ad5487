package sched

import (
	"cmp"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/model/trace"
)

// moveForSpinners moves the clock although tasks could run, because they only spin.
func (c *Clock) moveForSpinners(last *Task) {
	w := c.w
	spin := trace.Spin{Site: last.Site.Site, Step: w.steps, Steps: w.meter.Stretch()}
	before := w.Now()
	w.meter.YieldToClock()
	if w.observed {
		c.why = "moved for a loop that never blocks, at " + last.Site.Text
	}
	if c.relieveSpinners(last.Op != trace.OpSpin && w.meter.Working()) {
		w.meter.Excuse()
		w.Verdict.result.Spun = w.meter.Loops(w.Verdict.result.Spun)
	}
	c.why = ""
	w.shared.ReadClock = false
	if w.Now() > before && w.rules >= choice.SecondRules {
		w.Verdict.spin = cmp.Or(w.Verdict.spin, spin)
		w.Verdict.spin.Moved += w.Now() - before
	}
}

// relieveSpinners reports whether there was anything that a loop could be waiting for.
func (c *Clock) relieveSpinners(working bool) bool {
	w := c.w
	switch {
	case w.Waiters.wakeSettler():
		return true
	case c.life.on && working: // time passes by itself, and a jump would fire a timeout early
		return false
	case w.shared.ReadClock: // a loop may be watching for a moment that no timer marks
		until := rt.Time() + w.meter.Stride()
		if !c.advance(until, trace.OpTime) {
			c.move(until, trace.OpTime)
		}
	case !c.advance(forever, trace.OpTime):
		return false
	}
	dog.Progress()
	return true
}
