package fairness

import (
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"

	"github.com/racelab/racelab/internal/engine/site"
)

// stepsToYield runs a loop over so many objects, and returns 0 if it is never made to yield.
func stepsToYield(p *Poll, objects int) int {
	memory := make([]int, objects)
	for step := range 100_000 {
		if p.Repeats(site.Nowhere, unsafe.Pointer(&memory[step%objects]), OperationPatience) {
			return step + 1
		}
	}
	return 0
}

func TestPollFindsLoopsAndSparesScans(t *testing.T) {
	assert.Equal(t, 1+OperationPatience, stepsToYield(new(Poll), 1))
	assert.NotZero(t, stepsToYield(new(Poll), longestCycle))
	assert.Zero(t, stepsToYield(new(Poll), 1000))
}

func TestAKnownSpinnerYieldsSooner(t *testing.T) {
	var p Poll
	first := stepsToYield(&p, 1)
	p.Changed()
	assert.Less(t, stepsToYield(&p, 1), first/4)
}

func TestOnlyTheDefaultLimitGrows(t *testing.T) {
	own, standard := NewMeter(100), NewMeter(0)
	own.AddTask()
	standard.AddTask()
	assert.Equal(t, 100, own.Limit())
	assert.Equal(t, defaultMaxSteps+stepsPerTask, standard.Limit())
}

// pollsUntilSpinning polls at one line until the clock should move, and moves it.
func pollsUntilSpinning(m *Meter, at *site.Site) (polls int) {
	for due := false; !due; polls++ {
		m.Point()
		m.Idled()
		due = m.TooBusy() && m.Spinning(at, 0)
	}
	m.YieldToClock()
	m.Excuse()
	return polls
}

func TestPatienceFollowsTheLimitAndIsShortOnlyForKnownLoops(t *testing.T) {
	for _, limit := range []int{10_000, 8_000_000} {
		m := NewMeter(limit)
		first, second := new(site.Site), new(site.Site)
		assert.InDelta(t, limit/4+laterIdleLimit, pollsUntilSpinning(&m, first), 5)
		assert.Equal(t, laterIdleLimit+1, pollsUntilSpinning(&m, first))
		assert.Greater(t, pollsUntilSpinning(&m, second), limit/4)
		assert.True(t, m.Forcing())
		m.Rested()
		assert.False(t, m.Forcing())
		assert.Equal(t, limit, m.Limit())
		assert.Equal(t, limit-laterIdleLimit-1, m.Left(), "the long waits are excused")
	}
}
