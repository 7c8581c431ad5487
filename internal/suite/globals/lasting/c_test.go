//go:build cgo

package lasting

import (
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/sim"
	"github.com/racelab/racelab/sim/probe"
)

func TestEachRunFindsCsMemoryUnused(t *testing.T) {
	r := sim.Explore(t, func(t *sim.T) {
		FreeArena()
		require.Equal(t, 1, Count())
		probe.Sometimes("called", true)
	}, sim.FreshGlobals(), sim.Runs(4), sim.MustReach("called"))
	require.Nil(t, r.Failure)
	require.Equal(t, 4, r.Runs)
	require.Regexp(t, `what C does \(called at arena.go:\d+\) cannot be put back`, r.Notes)
	require.NotNil(t, arena, "this process has called no C")
}

func TestAFailureInAProcessOfItsOwnShrinksAndReplays(t *testing.T) {
	body := func(t *sim.T) {
		var total atomic.Int64
		var wg sync.WaitGroup
		for range 2 {
			wg.Go(func() { total.Store(total.Load() + int64(Count())) })
		}
		wg.Wait()
		require.EqualValues(t, 1+2, total.Load())
	}
	f := sim.Explore(t, body, sim.FreshGlobals(), sim.Base(1)).Failure
	require.NotNil(t, f)
	require.Equal(t, 1, f.Preemptions)
	again := sim.Replay(t, f.ShrunkSeed, body).Failure
	require.NotNil(t, again)
	require.Equal(t, f.Message, again.Message)
}
