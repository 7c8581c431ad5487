package points

import (
	"maps"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/sim"
)

const (
	mostBatches = 400
	batchRuns   = 256
)

// jitter spreads real goroutines out, so that a few hundred runs show many orders.
func jitter() {
	switch rand.IntN(4) {
	case 0:
		runtime.Gosched()
	case 1:
		for until := time.Now().Add(time.Duration(rand.IntN(30_000))); time.Now().Before(until); {
		}
	}
}

func realOutcomes(p program, runs int) map[string]bool {
	outcomes := map[string]bool{}
	for range runs {
		outcomes[p.run(jitter)] = true
	}
	return outcomes
}

// unreached returns those of the outcomes that so many batches of simulated runs do not give.
func unreached(t *testing.T, p program, outcomes map[string]bool, batches int) []string {
	left := maps.Clone(outcomes)
	var mu sync.Mutex
	for base := 0; base < batches && len(left) > 0; base++ {
		report := sim.Explore(t, func(*sim.T) {
			outcome := p.run(func() {})
			mu.Lock()
			defer mu.Unlock()
			delete(left, outcome)
		}, sim.Base(uint64(base)), sim.Runs(batchRuns), sim.Workers(1), sim.NoShrink())
		require.Nil(t, report.Failure, "%s", p.text)
	}
	return slices.Sorted(maps.Keys(left))
}

func TestEveryRealOutcomeIsReached(t *testing.T) {
	programs, runs := 6, 300
	if os.Getenv("RACELAB_FULL") == "1" {
		programs, runs = 30, 3000
	}
	for _, s := range subjects {
		t.Run(s.name, func(t *testing.T) {
			random, seen := rand.New(rand.NewPCG(1, 2)), 0
			for range programs {
				p := generate(s, random)
				outcomes := realOutcomes(p, runs)
				require.Empty(t, unreached(t, p, outcomes, mostBatches), "%s", p.text)
				seen += len(outcomes)
			}
			t.Logf("%d programs gave %d outcomes in %d real runs each", programs, seen, runs)
			require.Greater(t, seen, programs, "Go's scheduler gave each program only one outcome")
		})
	}
}

// One goroutine cannot read a file between its own steps, so the comparison must miss that outcome.
func TestAMissedOutcomeIsNoticed(t *testing.T) {
	const write, read = 1, 2
	p := program{subject: subjects[0], threads: [][]int{{write}, {read}}}
	emptyFile := map[string]bool{"true, true, truexfalse": true}
	require.Empty(t, unreached(t, p, emptyFile, 4))
	p.threads = [][]int{{write, read}}
	require.NotEmpty(t, unreached(t, p, emptyFile, 4))
}
