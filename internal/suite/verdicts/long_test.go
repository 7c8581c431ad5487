package verdicts

import (
	"os"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/sim"
)

// traffic reaches the default step limit in about 35 rounds.
func traffic(t *sim.T, rounds int) {
	requests := make(chan int)
	t.Node("server", func() {
		for range requests {
		}
	})
	for round := 0; round != rounds; round++ {
		for i := range 30_000 {
			requests <- i
		}
		time.Sleep(time.Second)
	}
}

// countUp goes just beyond that limit, with no choice to record.
func countUp() {
	var n atomic.Int64
	for range 2_100_000 {
		n.Add(1)
	}
}

func TestAHealthyLongRunPassesUnlessTheUserSetTheLimit(t *testing.T) {
	body := func(t *sim.T) { traffic(t, 40) }
	sim.Check(t, body, sim.Runs(1))

	f := sim.Explore(t, body, sim.Runs(1), sim.NoShrink(), sim.MaxSteps(100_000)).Failure
	require.NotNil(t, f)
	assert.Equal(t, sim.Livelock, f.Kind)
}

func TestABodyThatWaitsForLongWorkIsNoDeadlock(t *testing.T) {
	sim.Check(t, func(t *sim.T) {
		done := make(chan bool)
		go func() {
			traffic(t, 40)
			close(done)
		}()
		<-done
	}, sim.Runs(1))
}

func TestALongRunCanBeSearchedExhaustively(t *testing.T) {
	r := sim.Explore(t, func(*sim.T) { countUp() }, sim.Exhaustive(-1), sim.NoAccessPoints())
	require.Nil(t, r.Failure)
	assert.True(t, r.Exhausted)
}

func TestAFailureBeyondTheDefaultLimitReplays(t *testing.T) {
	body := func(t *sim.T) {
		countUp()
		t.Fatal("late")
	}
	f := sim.Explore(t, body, sim.Runs(1), sim.NoShrink(), sim.Base(1)).Failure
	require.NotNil(t, f)
	assert.Contains(t, f.Message, "late")
	assert.Contains(t, f.ShrunkSeed, "\nmax-steps ")
	replayed := sim.Replay(t, f.ShrunkSeed, body)
	require.NotNil(t, replayed.Failure)
	assert.Contains(t, replayed.Failure.Message, "late")
	assert.NotContains(t, replayed.Failure.Report, "note:")
}

func TestARunThatNeverEndsIsStillALivelock(t *testing.T) {
	body := func(*sim.T) {
		for n := new(atomic.Int64); ; time.Sleep(time.Hour) { // so long that few tries are worth making
			for range 30_000 {
				n.Add(1)
			}
		}
	}
	if os.Getenv("RACELAB_FULL") == "1" {
		body = func(t *sim.T) { traffic(t, -1) }
	}
	f := sim.Explore(t, body, sim.Runs(1), sim.NoShrink()).Failure
	require.NotNil(t, f)
	assert.Equal(t, sim.Livelock, f.Kind)
	assert.Regexp(t, `given [\d,]+ steps, the run did not end either`, f.Report)
}

func TestLongWorkDoesNotMeetItsOwnTimeout(t *testing.T) {
	sim.Check(t, func(t *sim.T) { digest(t, 700_000) }, sim.Runs(2))
}

func TestAFailureAfterARealSpinStands(t *testing.T) {
	f := sim.Explore(t, func(t *sim.T) {
		for rung := ringIn(time.Second); !rung.Load(); {
		}
		t.Fatal("rung")
	}, sim.Runs(1), sim.NoShrink()).Failure
	require.NotNil(t, f)
	assert.Contains(t, f.Message, "rung")
	assert.Contains(t, f.Report, "it did not end either")
}
