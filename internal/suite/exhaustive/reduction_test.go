//go:build !race

package exhaustive

import (
	"fmt"
	"math/rand/v2"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/internal/build/twin"
	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/model/trace"
	"github.com/racelab/racelab/internal/search/exhaustive"
)

type searcher interface {
	sched.Strategy
	Next() bool
	Err() error
}

type outcome struct {
	failure trace.Kind
	seen    [maxThreads + 1]observations
	elapsed time.Duration
}

// outcomes runs p under every schedule that s gives, or returns nil if there are over limit.
func outcomes(t *testing.T, p program, cfg sched.Config, s searcher, limit int) (found map[outcome]bool, runs int) {
	found = map[outcome]bool{}
	var m *memory
	cfg.Strategy, cfg.Body = s, func() { p.run(m) }
	for ; s.Next(); runs++ {
		if runs == limit {
			return nil, runs
		}
		m = newMemory()
		result := sched.Run(&cfg)
		require.Empty(t, result.Misuse)
		o := outcome{seen: m.seen, elapsed: result.Elapsed}
		if f := result.Failure; f != nil {
			o.failure = f.Kind
		}
		found[o] = true
	}
	require.NoError(t, s.Err(), p)
	return found, runs
}

func TestSameOutcomesAsBruteForce(t *testing.T) {
	require.NoError(t, twin.Err())
	programs, limit := 60, 3000
	if os.Getenv("RACELAB_FULL") != "" {
		programs, limit = 300, 5000
	}
	for i, c := range []struct {
		bound, threads, length int
		noAccesses             bool
		stalls                 time.Duration
	}{
		{bound: -1, threads: 2, length: 4},
		{bound: -1, threads: 3, length: 2},
		{bound: 0, threads: 4, length: 4},
		{bound: 1, threads: 3, length: 4},
		{bound: 1, threads: 4, length: 2},
		{bound: 2, threads: 3, length: 3},
		{bound: 3, threads: 3, length: 2},
		{bound: 2, threads: 2, length: 4, noAccesses: true},
		{bound: 1, threads: 2, length: 2, stalls: time.Second},
	} {
		t.Run(fmt.Sprintf("%+v", c), func(t *testing.T) {
			cfg := sched.Config{Stalls: c.stalls}
			if !c.noAccesses {
				cfg.Points = choice.AccessPoints
			}
			var compared, varied, allRuns, reducedRuns int
			for seed := range uint64(programs) {
				p := generate(rand.New(rand.NewPCG(uint64(i), seed)), c.threads, c.length)
				want, all := outcomes(t, p, cfg, &bruteForce{bound: c.bound}, limit)
				if want == nil {
					continue
				}
				got, reduced := outcomes(t, p, cfg, exhaustive.New(c.bound), all)
				require.NotNil(t, got, "more runs than brute force for %v", p)
				require.Equal(t, len(want), len(got), "number of outcomes of %v", p)
				require.Equal(t, want, got, p)
				compared, allRuns, reducedRuns = compared+1, allRuns+all, reducedRuns+reduced
				if len(want) > 1 {
					varied++
				}
			}
			t.Logf("%d programs, %d with several outcomes: %d runs, against %d", compared, varied, reducedRuns, allRuns)
			require.Greater(t, varied, programs/5, "too few programs put the search to the test")
			if !c.noAccesses && c.stalls == 0 {
				require.Less(t, reducedRuns, allRuns)
			}
		})
	}
}
