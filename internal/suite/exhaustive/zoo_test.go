//go:build !race

package exhaustive

import (
	"os"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/bench/zoo"
	"github.com/racelab/racelab/internal/build/twin"
	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/search/exhaustive"
)

// count returns how many runs s makes of a body that never fails, up to limit.
func count(t *testing.T, s searcher, limit int, body func()) (runs int) {
	require.NoError(t, twin.Err())
	for ; runs < limit && s.Next(); runs++ {
		require.Nil(t, sched.Run(&sched.Config{Body: body, Strategy: s, Points: choice.AccessPoints}).Failure)
	}
	require.NoError(t, s.Err())
	return runs
}

func TestIndependentWorkAddsNoRuns(t *testing.T) {
	workers := func(steps int) func() {
		return func() {
			var wg sync.WaitGroup
			wg.Add(3)
			for range 3 {
				go func(own *atomic.Int32, steps int, wg *sync.WaitGroup) {
					for range steps {
						own.Add(1)
					}
					wg.Done()
				}(new(atomic.Int32), steps, &wg)
			}
			wg.Wait()
		}
	}
	for _, bound := range []int{2, -1} {
		short, long := count(t, exhaustive.New(bound), 10_000, workers(1)), count(t, exhaustive.New(bound), 10_000, workers(20))
		t.Logf("bound %d: %d runs", bound, long)
		require.Less(t, long, 10_000)
		require.Equal(t, short, long)
	}
}

type mustPass struct{}

func (mustPass) Errorf(format string, _ ...any) { panic(format) }

// TestReductionOnTheZoo measures the runs saved on the zoo's small fixed programs.
func TestReductionOnTheZoo(t *testing.T) {
	if os.Getenv("RACELAB_FULL") == "" {
		t.Skip("set RACELAB_FULL=1")
	}
	const limit = 10_000
	for _, bound := range []int{2, -1} {
		var all, reduced, finished, finishedReduced int
		for _, bug := range zoo.All() {
			if bug.Buried != "" {
				continue
			}
			body := func() { bug.Program(mustPass{}, true) }
			a, r := count(t, &bruteForce{bound: bound}, limit, body), count(t, exhaustive.New(bound), limit, body)
			t.Logf("%s: %d runs, against %d", bug.Name, r, a)
			require.LessOrEqual(t, r, a)
			if r < limit {
				finishedReduced++
			}
			if a < limit {
				all, reduced, finished = all+a, reduced+r, finished+1
			}
		}
		t.Logf("bound %d: %d programs finish, against %d; on those, %d runs against %d", bound, finishedReduced, finished, reduced, all)
	}
}
