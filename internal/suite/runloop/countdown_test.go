package runloop

import (
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/explore/runner"
	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/search/corpus"
	"github.com/racelab/racelab/internal/search/searcher"
	"github.com/racelab/racelab/internal/search/strategy"
)

// busyNodes has long turns, alone and contested, with locks, selects, polls, random numbers and faults at steps.
func busyNodes() {
	w := sched.Current()
	var shared atomic.Int64
	turns := make(chan struct{}, 2)
	var wg sync.WaitGroup
	for _, name := range []string{"a", "b", "c"} {
		wg.Add(1)
		w.StartNode(fmt.Sprint(name, len(w.Nodes())), func() {
			defer wg.Done()
			var mu sync.RWMutex
			var ready atomic.Bool
			go func() { ready.Store(true) }()
			for !ready.Load() {
			}
			for range 10 {
				for range 20 + rand.N(40) {
					mu.RLock()
					shared.Add(1)
					mu.RUnlock()
					w.Choose(choice.Fault, "the program's own", 2, 0)
					select {
					case turns <- struct{}{}:
					case <-turns:
					}
				}
				time.Sleep(rand.N(2 * time.Nanosecond))
			}
		})
	}
	w.Enter()
	stop := w.AtSteps(func(*sched.Task) { w.Choose(choice.Fault, "at a step", 2, 0) })
	w.Leave()
	wg.Wait()
	w.Enter()
	stop()
	w.Leave()
}

// counted notes the points at which a strategy is asked, and its switches between nodes there.
type counted struct {
	*strategy.Seeded
	points, hops int
}

func (c *counted) Point(t *sched.Task) *sched.Task {
	next := c.Seeded.Point(t)
	if c.points++; next.Node != t.Node {
		c.hops++
	}
	return next
}

func runCounted(r *runner.Runner, seed uint64) (*counted, sched.Result, error) {
	st := &counted{Seeded: strategy.NewSeeded()}
	var c searcher.Candidate
	c.SetSeed(st.Seeded, seed)
	c.Strategy = st
	result, err := r.Run(&c, false)
	return st, result, err
}

func TestPointsThatPassUnaskedChangeNoRun(t *testing.T) {
	r, asked, steps := newRunner(busyNodes), 0, 0
	var hashes, recorded, replayed []uint64
	require.NoError(t, runner.Exclusively(0, func() error {
		for seed := range uint64(60) {
			st, result, err := runCounted(r, seed)
			if err != nil {
				return err
			}
			recording, _ := r.RecordSeed(seed)
			replay, _ := r.RecordScript(recording.Script)
			hashes, recorded, replayed = append(hashes, result.Hash), append(recorded, recording.Result.Hash), append(replayed, replay.Result.Hash)
			asked, steps = asked+st.points, steps+result.Steps
		}
		return nil
	}))
	require.Equal(t, hashes, recorded)
	require.Equal(t, hashes, replayed)
	if !rt.RaceEnabled { // which looks for races at every point
		require.Less(t, asked, steps*2/3, "the countdown must have been at work")
	}
}

// countedPlan is counted, for a corpus's strategy.
type countedPlan struct {
	*corpus.Follower
	points int
}

func (c *countedPlan) Point(t *sched.Task) *sched.Task {
	c.points++
	return c.Follower.Point(t)
}

func TestHotLinesThatPassUnheardChangeNoPlan(t *testing.T) {
	r, asked, steps := newRunner(func() {
		for range 12 {
			busyNodes()
		}
	}), 0, 0
	plans := corpus.New(corpus.AllSignals, func() int { return 0 })
	plans.BeginBatch(1, false)
	var hashes, recorded []uint64
	require.NoError(t, runner.Exclusively(0, func() error {
		for run := range 16 {
			plan, follower := plans.Propose(uint64(run), 0)
			st := &countedPlan{Follower: follower.(*corpus.Follower)}
			c := searcher.Candidate{Strategy: st, Repeats: true, Script: choice.Script{Points: plan.Points, Noise: plan.Noise}}
			result, err := r.Run(&c, false)
			if err != nil {
				return err
			}
			plans.Observe(run, &result)
			asked, steps = asked+st.points, steps+result.Steps
			again, _ := r.Run(&c, true)
			hashes, recorded = append(hashes, result.Hash), append(recorded, again.Hash)
		}
		return nil
	}))
	require.Equal(t, hashes, recorded)
	if !rt.RaceEnabled {
		require.Less(t, asked, steps*9/10, "the countdown must have been at work")
	}
}

func TestMostLongRunsStayOnANode(t *testing.T) {
	r := newRunner(func() {
		var n atomic.Int64
		var wg sync.WaitGroup
		for _, name := range []string{"a", "b"} {
			wg.Add(1)
			sched.Current().StartNode(name, func() {
				defer wg.Done()
				for range 4000 {
					n.Add(1)
				}
			})
		}
		wg.Wait()
	})
	rationed, roaming := 0, 0
	require.NoError(t, runner.Exclusively(0, func() error {
		for seed := range uint64(150) {
			st, _, err := runCounted(r, seed)
			switch {
			case err != nil:
				return err
			case st.hops > 1000:
				roaming++
			case st.hops > 400:
				rationed++
			}
		}
		return nil
	}))
	require.Positive(t, roaming, "some must switch anywhere")
	require.Greater(t, rationed, 3*roaming)
}
