package fairness

import (
	"math"

	"github.com/racelab/racelab/internal/engine/site"
	"github.com/racelab/racelab/internal/model/trace"
)

// This file says when the clock moves for spinners.
//
// A loop that checks its context and works in library code takes the same steps
// as one that only waits. Both therefore get a quarter of the step limit. Once
// that has run out the loop's lines are known, and the next wait at them is short.

const (
	// mostPatience, about a second of steps, lets a loop end where the limit is set out of reach.
	mostPatience = 1 << 26

	// yieldWeight is what a Gosched counts for amid nothing but polling. It is how a loop says that it waits.
	yieldWeight = 8

	// Stretches of plain reads, a millisecond each, that use up the default patience, and any.
	defaultSpins = 32
	mostSpins    = 1024

	// A stretch with writes in it is probably work, and counts for this much less.
	writingSpinShare = 5

	// mostLoops bounds the long waits of one run. After them every line counts as known.
	mostLoops = 16
)

type spinners struct {
	patience int                 // busy steps that code gets before it has spun
	known    map[*site.Site]bool // where the run was when its patience ran out
	lines    []trace.Site        // the same, in order
	awaited  int                 // how many of them the clock has moved for
	loops    int                 // how often that has happened
	excused  int                 // work that those waits took, and that was added to the limit

	// Of the stretch since all were blocked, or the clock moved for spinners.
	began    int  // the run's work at its start
	stranger int  // Meter.busy at its last step on a line that was not known
	learnt   bool // it has made a line known

	lastLoop int // the work of the stretch that has just ended, if that made a line known
}

func (s *spinners) beginStretch(work int) { s.began, s.stranger, s.learnt = work, 0, false }

func (s *spinners) endStretch(work int) {
	s.lastLoop = 0
	if s.learnt {
		s.loops++
		s.lastLoop = work - s.began
	}
	s.beginStretch(work)
}

// SpinWeight returns how many idle steps a long stretch of plain accesses counts for.
func (m *Meter) SpinWeight(wrote bool) int {
	s := &m.spinners
	weight := min(s.patience, defaultMaxSteps/busyShareOfLimit)/defaultSpins + 1
	if wrote {
		return weight/writingSpinShare + 1
	}
	return max(weight, s.patience/mostSpins)
}

func (m *Meter) addPatience(steps int) {
	m.spinners.patience += steps
	if m.busyLimit > 0 {
		m.busyLimit += steps
	}
}

// Spinning is asked at each point while TooBusy, and reports whether the clock should move.
func (m *Meter) Spinning(at *site.Site, runnable int) bool {
	s := &m.spinners
	if !s.known[at] && s.loops < mostLoops {
		s.stranger = m.busy
		if m.busy > s.patience {
			s.learn(at)
		}
		return false
	}
	familiar := m.busy - s.stranger
	return familiar > min(laterBusyLimit, s.patience/busyShareOfLimit) || min(familiar, m.idle) > laterIdleLimit+2*forcedTurn*runnable
}

func (s *spinners) learn(at *site.Site) {
	if s.known == nil {
		s.known = map[*site.Site]bool{}
	}
	s.known[at], s.lines = true, append(s.lines, at.Site)
	s.learnt = true
}

// Stretch returns the work since all were blocked, or the clock moved for spinners.
func (m *Meter) Stretch() int { return m.work - m.spinners.began }

// Excuse follows YieldToClock if there was something to wait for. The long
// wait for a new loop was then the world's doing, and does not count against the limit.
func (m *Meter) Excuse() {
	work := min(m.spinners.lastLoop, math.MaxInt-m.limit)
	m.limit += work
	m.spinners.excused += work
	m.spinners.awaited = len(m.spinners.lines)
}

// Loops returns the lines that were taken to wait for the clock.
func (m *Meter) Loops() []trace.Site { return m.spinners.lines[:m.spinners.awaited] }
