package timers

import (
	"time"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/engine/events"
	"github.com/racelab/racelab/internal/model/choice"
)

// This file makes the clock behave as a real one does, for tests that were written
// against one. A change to its numbers alters runs.

// What things take, in nanoseconds: about what they do on a fast machine, so that work seldom outlasts a timeout.
const (
	stepTime    = 50
	readingTime = 5
	overshoot   = 50_000 // of a timer that the world waits for; Linux's default slack
)

// After so many steps in which somebody could always run, each takes as long as on
// a slow machine. A loop that works until a sleep ends then does not take long.
const (
	briskSteps   = 1 << 16
	slowStepTime = 500
)

// mostOverdue is how long a timer that is due can wait while goroutines run.
const mostOverdue = 200_000

// lifelike is the state of such a clock. Its zero value is an exact one.
type lifelike struct {
	wanted, on bool  // on, unless a synctest bubble keeps it exact
	lastStep   int64 // when it was
	busy       int   // steps since all were last blocked
	bubbles    int   // of synctest, which have their exact clock
}

func (c *Clock) beginLifelike() {
	c.life = lifelike{wanted: true, on: true, lastStep: rt.Epoch}
	c.shared.Tick = readingTime
	c.shared.Ahead = unremarkableInstant(c.noise) - rt.Epoch
}

// unremarkableInstant is well inside a day, a month and a year in any zone, and clear of each change of summer time.
func unremarkableInstant(noise uint64) int64 {
	between := func(least, most int) int {
		noise = choice.Mix(noise + choice.Golden)
		return least + int(noise%uint64(most-least+1))
	}
	month := time.Month(between(int(time.May), int(time.August)))
	return time.Date(2025, month, between(10, 20), between(10, 13), between(5, 40), between(5, 40), between(1e8, 8e8), time.UTC).UnixNano()
}

// Lifelike reports whether steps take time now.
func (c *Clock) Lifelike() bool { return c.life.on }

// Rested notes that every task is blocked.
func (c *Clock) Rested() { c.life.busy = 0 }

// Arrival returns where the clock stops, up to limit, for what Next has found. A timer that is waited for fires late.
func (c *Clock) Arrival(when int64, e *events.Event, limit int64) int64 {
	if c.life.on && e == nil && when > rt.Time() {
		return when + min(overshoot, limit-when)
	}
	return when
}

// SpendStep lets a step take its time. The readings since the last one count
// towards it, so one that only a process's first run makes shifts nothing later.
func (c *Clock) SpendStep() {
	took := int64(stepTime)
	if c.life.busy++; c.life.busy > briskSteps {
		took = slowStepTime
	}
	now := max(rt.Time(), c.life.lastStep+took)
	c.life.lastStep = now
	rt.SetTime(now)
	if when, _ := c.Next(); when <= now {
		c.shared.Due = true
	}
}

// Ahead returns by how much every wall clock is ahead of the epoch and the run's time together.
func (c *Clock) Ahead() time.Duration { return time.Duration(c.shared.Ahead) }

// BeExact keeps a lifelike clock exact until undo is called. The caller is not inside Enter.
func (c *Clock) BeExact() (undo func()) {
	count := func(bubbles int) {
		rt.Enter()
		c.life.bubbles += bubbles
		c.life.on = c.life.wanted && c.life.bubbles == 0
		c.shared.Tick = 0
		if c.life.on {
			c.shared.Tick = readingTime
		}
		rt.Leave()
	}
	count(1)
	return func() { count(-1) }
}

// Creep makes each reading of a clock later than the one before, until stop is called. It moves no timer.
func (c *Clock) Creep() (stop func()) {
	c.shared.Creep++
	return func() { c.shared.Creep-- }
}
