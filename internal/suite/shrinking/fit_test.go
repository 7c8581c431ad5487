package shrinking

import (
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/internal/search/mutate"
	"github.com/racelab/racelab/internal/search/shrink"
	"github.com/racelab/racelab/sim/probe"
)

// lateRound fails only if the writer is preempted in one round. Extra points in every
// round, and extra goroutines before it, change every position and key of its script.
func lateRound(points, goroutines int) *program {
	return &program{body: func() {
		var round, other atomic.Int64
		var wg sync.WaitGroup
		for range goroutines {
			go bystand()
		}
		wg.Go(func() {
			for i := range int64(40) {
				for range points {
					other.Add(1)
				}
				round.Store(i)
			}
		})
		wg.Go(func() { probe.Always("not in that round", round.Load() != 29) })
		wg.Wait()
	}}
}

func bystand() {}

func TestAFitFollowsVisitsAndNames(t *testing.T) {
	before := lateRound(0, 0)
	script := shrink.Shrink(t.Context(), before, before.failing(t, false), shrink.Aids{}).Script

	after := lateRound(7, 2)
	require.Nil(t, after.Script(script).Failure)
	renamed := shrink.Readings(after, script)[0]
	require.NotEqual(t, script.Choices, renamed.Choices)
	require.NotNil(t, after.Fails(renamed, mutate.NewFit(renamed.Choices, 0)))

	for i := range renamed.Choices {
		renamed.Choices[i].Visit = 0
	}
	require.Nil(t, after.Fails(renamed, mutate.NewFit(renamed.Choices, 0)), "the visit was not what found it")
}
