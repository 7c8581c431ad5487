// Package runloop tests the run loop and its searchers below package sim.
package runloop

import (
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/explore/loop"
	"github.com/racelab/racelab/internal/explore/runner"
	"github.com/racelab/racelab/internal/explore/settings"
	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/model/protocol"
	"github.com/racelab/racelab/internal/search/searcher"
	"github.com/racelab/racelab/internal/search/strategy"
	_ "github.com/racelab/racelab/sim" // for the patched runtime
)

// lostUpdate fails in some schedules.
func lostUpdate() {
	var n atomic.Int32
	var wg sync.WaitGroup
	for range 2 {
		wg.Go(func() { n.Store(n.Load() + 1) })
	}
	wg.Wait()
	if n.Load() != 2 {
		panic("lost update")
	}
}

func newRunner(body func()) *runner.Runner {
	return runner.New(runner.Program{Body: body}, &settings.Settings{}, protocol.Identity{}, "")
}

func newLoop(r *runner.Runner, s searcher.Searcher) *loop.Loop {
	share := loop.Share{Runs: searcher.Batch, Shard: protocol.Unsharded}
	return loop.New(r, s, loop.Config{Share: share, Stop: new(atomic.Bool)})
}

func firstFinding(t *testing.T, r *runner.Runner, s searcher.Searcher) loop.Finding {
	var tally *loop.Tally
	require.NoError(t, runner.Exclusively(0, func() (err error) {
		tally, err = newLoop(r, s).Run(loop.Stretch{Batches: 1})
		return err
	}))
	require.Len(t, tally.Findings, 1)
	require.Equal(t, tally.Runs, tally.Findings[0].Number, "the loop ends at the failure")
	return tally.Findings[0]
}

// scripts proposes the runs of a list, as a corpus would.
type scripts []choice.Script

func (s scripts) Next(run int) *searcher.Candidate {
	if run >= len(s) {
		return nil
	}
	c := searcher.ForScript(s[run], nil)
	return &c
}

func (scripts) Observe(sched.Result) {}

func TestSeedlessFindingRepeatsFromItsScript(t *testing.T) {
	r := newRunner(lostUpdate)
	found := firstFinding(t, r, searcher.NewExhaustive(1, -1, r.Drawn))
	require.False(t, found.HasSeed)

	again := firstFinding(t, r, scripts{{}, found.Run.Script})
	require.Equal(t, 2, again.Number)
	require.Equal(t, found.Run.Result.Hash, again.Run.Result.Hash)
	require.Equal(t, found.Run.Script, again.Run.Script)
}

func TestSampledFindingRepeatsFromItsSeed(t *testing.T) {
	r := newRunner(lostUpdate)
	found := firstFinding(t, r, searcher.NewSampled(1, strategy.Options{}))
	var again runner.Recording
	require.NoError(t, runner.Exclusively(0, func() (err error) {
		again, err = r.RecordSeed(found.Seed)
		return err
	}))
	require.Equal(t, found.Run.Result.Hash, again.Result.Hash)
}

func TestPassingRunsAllocateNothing(t *testing.T) {
	if rt.RaceEnabled {
		t.Skip("the race detector's bookkeeping allocates")
	}
	runs := newLoop(newRunner(func() {}), searcher.NewSampled(1, strategy.Options{}))
	var perBatch float64
	require.NoError(t, runner.Exclusively(0, func() (err error) {
		perBatch = testing.AllocsPerRun(4, func() { _, err = runs.Run(loop.Stretch{Batches: 1}) })
		return err
	}))
	require.Less(t, perBatch, float64(searcher.Batch)/4)
}
