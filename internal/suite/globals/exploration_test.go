package globals

import (
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/sim"
)

var starts, total atomic.Int32

// loseAnUpdate has a race, in a process's first start alone.
func loseAnUpdate(t *sim.T) {
	if starts.Add(1) > 1 {
		return
	}
	var wg sync.WaitGroup
	for range 4 {
		wg.Go(func() { total.Store(total.Load() + 1) })
	}
	wg.Wait()
	require.EqualValues(t, 4, total.Load())
}

func TestAFailureShrinksAndReplaysAlone(t *testing.T) {
	f := sim.Explore(t, loseAnUpdate, sim.FreshGlobals(), sim.Base(1)).Failure
	require.NotNil(t, f)
	require.Equal(t, 1, f.Preemptions)
	path := filepath.Join(t.TempDir(), "lost.seed")
	require.NoError(t, f.Save(path))
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	require.Contains(t, string(text), "\nfresh-globals\n")
	require.NotRegexp(t, "warm-ups|prelude", string(text))

	for range 2 { // the file brings the option with it
		again := sim.Replay(t, path, loseAnUpdate).Failure
		require.NotNil(t, again)
		require.Equal(t, f.Message, again.Message)
	}
	require.Zero(t, starts.Load())
}

func TestExhaustiveSearch(t *testing.T) {
	r := sim.Explore(t, func(t *sim.T) {
		for _, name := range []string{"a", "b"} {
			t.Node(name, func() { assert.EqualValues(t, 1, starts.Add(1)) })
		}
		t.Settle()
	}, sim.FreshGlobals(), sim.Exhaustive(1))
	require.Nil(t, r.Failure)
	require.True(t, r.Exhausted)
}

func startOnce(t *sim.T) { require.EqualValues(t, 1, starts.Add(1)) }

func TestWorkers(t *testing.T) {
	r := sim.Explore(t, startOnce, sim.FreshGlobals(), sim.Workers(2), sim.Runs(2000))
	require.Nil(t, r.Failure)
	require.Equal(t, 2000, r.Runs)
}

func TestTheFlagsVariable(t *testing.T) {
	t.Setenv("SIM_FRESH", "true")
	require.Nil(t, sim.Explore(t, startOnce, sim.Runs(5)).Failure)
	t.Setenv("SIM_FRESH", "false")
	require.Nil(t, sim.Explore(t, startOnce, sim.Runs(5), sim.FreshGlobals()).Failure, "the option stands")
}

var (
	sharedMux  = http.NewServeMux()
	sharedRuns int
)

func TestSuggestion(t *testing.T) {
	const suggestion = "sim.FreshGlobals()"
	for name, c := range map[string]struct {
		suggested bool
		body      func(*sim.T)
	}{
		"a second registration": {true, func(t *sim.T) {
			onNodes(t, func(string) { sharedMux.Handle("/", http.NotFoundHandler()) })
		}},
		"an earlier run": {true, func(t *sim.T) {
			sharedRuns++
			require.Less(t, sharedRuns, 2)
		}},
		"an ordinary failure": {false, func(t *sim.T) { t.Error("wrong") }},
	} {
		t.Run(name, func(t *testing.T) {
			f := sim.Explore(t, c.body, sim.Base(1), sim.NoShrink()).Failure
			require.NotNil(t, f)
			if c.suggested {
				require.Contains(t, f.Report, suggestion)
			} else {
				require.NotContains(t, f.Report, suggestion)
			}
		})
	}
}

var outer *testing.T

func TestATestThatAVariableHoldsIsNotRestored(t *testing.T) {
	cleanups := 0
	t.Run("inner", func(t *testing.T) {
		outer = t
		check(t, func(*sim.T) { outer.Cleanup(func() { cleanups++ }) }, sim.Runs(1))
	})
	require.Positive(t, cleanups)
}

var ordinary int

func TestParallelTestsAreLeftAlone(t *testing.T) {
	ordinary = 0
	t.Run("ordinary", func(t *testing.T) {
		t.Parallel()
		for i := range 50 {
			require.Equal(t, i, ordinary)
			ordinary++
			time.Sleep(time.Millisecond)
		}
	})
	for _, name := range []string{"one simulation", "another"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			check(t, func(*sim.T) {
				ordinary = -1
				time.Sleep(time.Second)
			})
		})
	}
}

// A module whose go.mod names Go 1.22 or older gets such tickers from Go 1.26.
func TestAnOldStyleTickerOutsideTheRuns(t *testing.T) {
	if !strings.HasPrefix(runtime.Version(), "go1.26") {
		t.Skip("later releases have no such tickers")
	}
	t.Setenv("GODEBUG", "asynctimerchan=1")
	ticker := time.NewTicker(time.Millisecond)
	defer ticker.Stop()
	check(t, func(*sim.T) { <-time.After(time.Second) })
	<-ticker.C
	<-ticker.C
}
