package sched

import (
	"time"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/model/choice"
)

// This file makes the clock behave as a real one does, for tests that were written
// against one. Its numbers are part of what a seed file means.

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
	on       bool
	lastStep int64 // when it was
	busy     int   // steps since all were last blocked
	bubbles  int   // of synctest, which have their exact clock
}

func (c *Clock) beginLifelike() {
	c.life = lifelike{on: true, lastStep: rt.Epoch}
	c.w.shared.Tick = readingTime
	c.w.shared.Ahead = unremarkableInstant(c.w.cfg.Noise) - rt.Epoch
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

// spendStep lets a step take its time. The readings since the last one count
// towards it, so one that only a process's first run makes shifts nothing later.
func (c *Clock) spendStep() {
	took := int64(stepTime)
	if c.life.busy++; c.life.busy > briskSteps {
		took = slowStepTime
	}
	now := max(rt.Time(), c.life.lastStep+took)
	c.life.lastStep = now
	rt.SetTime(now)
	if when, _ := c.nextDue(); when <= now {
		c.w.shared.Due = true
	}
}

// Ahead returns by how much every wall clock is ahead of the epoch and the run's time together.
func (c *Clock) Ahead() time.Duration { return time.Duration(c.w.shared.Ahead) }

// BeExact keeps a lifelike clock exact until undo is called.
func (c *Clock) BeExact() (undo func()) {
	count := func(bubbles int) {
		rt.Enter()
		c.life.bubbles += bubbles
		c.life.on = c.w.cfg.Lifelike && c.life.bubbles == 0
		c.w.shared.Tick = 0
		if c.life.on {
			c.w.shared.Tick = readingTime
		}
		rt.Leave()
	}
	count(1)
	return func() { count(-1) }
}
