package points

import (
	"context"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/sim"
)

func find(t *testing.T, body func(*sim.T), opts ...sim.Option) *sim.Failure {
	t.Helper()
	report := sim.Explore(t, body, append([]sim.Option{sim.Base(1)}, opts...)...)
	require.NotNil(t, report.Failure, "not found in %d runs", report.Runs)
	return report.Failure
}

func together(threads ...func()) {
	var wg sync.WaitGroup
	for _, thread := range threads {
		wg.Go(thread)
	}
	wg.Wait()
}

func scratch(t *sim.T) string {
	dir, err := os.MkdirTemp("", "points")
	require.NoError(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

// bothWays runs a test with a sampled and with an exhaustive search.
func bothWays(t *testing.T, test func(*testing.T, sim.Option)) {
	t.Run("sampled", func(t *testing.T) { test(t, sim.Runs(1000)) })
	t.Run("exhaustive", func(t *testing.T) { test(t, sim.Exhaustive(-1)) })
}

func TestAReportNamesTheCalls(t *testing.T) {
	bothWays(t, func(t *testing.T, search sim.Option) {
		f := find(t, func(t *sim.T) {
			path := filepath.Join(scratch(t), "state")
			ensure := func() {
				if _, err := os.Stat(path); err != nil && os.Mkdir(path, 0o700) != nil {
					t.Error("lost")
				}
			}
			together(ensure, ensure)
		}, search)
		require.Equal(t, 1, f.Preemptions)
		require.Regexp(t, `(?s)points_test.go:\d+ +os.Stat\n.*preempted.*os.Mkdir`, f.Report)
	})
}

func TestAReportNamesTheProgramBesideTheLibrary(t *testing.T) {
	bothWays(t, func(t *testing.T, search sim.Option) {
		f := find(t, func(t *sim.T) {
			parent, cancel := context.WithCancel(context.Background())
			child, stop := context.WithCancel(parent)
			defer stop()
			go func() { cancel() }()
			<-parent.Done()
			if child.Err() == nil {
				t.Error("the child lags")
			}
		}, search)
		require.Equal(t, 1, f.Preemptions)
		require.Regexp(t, `stops before points_test.go:\d+ > context.go:\d+`, f.Report)
	})
}

func TestANodeCrashesBetweenTwoCalls(t *testing.T) {
	find(t, func(t *sim.T) {
		path := filepath.Join(scratch(t), "state")
		t.Node("writer", func() { _ = os.WriteFile(path, []byte("whole"), 0o600) }).Crash()
		if text, err := os.ReadFile(path); err == nil && len(text) == 0 {
			t.Error("the file is empty")
		}
	})
}

func TestOthersRunAfterTheBodysLastStep(t *testing.T) {
	bothWays(t, func(t *testing.T, search sim.Option) {
		require.Equal(t, sim.Panic, find(t, func(t *sim.T) {
			work := make(chan int, 1)
			t.Node("worker", func() { panic(<-work) })
			t.Settle()
			work <- 1
		}, search).Kind)
	})
}

func TestAMapDiesAsInGo(t *testing.T) {
	for clash, other := range map[string]func(http.Header){
		"writes":                  func(h http.Header) { h["b"] = nil },
		"read and map write":      func(h http.Header) { _ = h.Get("a") },
		"iteration and map write": func(h http.Header) { _ = fmt.Sprint(len(h.Clone())) },
	} {
		t.Run(clash, func(t *testing.T) {
			f := find(t, func(*sim.T) {
				h := http.Header{"A": nil}
				together(func() { h.Set("c", "d") }, func() { other(h) })
			})
			require.Equal(t, "panic: fatal error: concurrent map "+clash, f.Message)
			require.Equal(t, 1, f.Preemptions)
		})
	}
}

func TestWhoMayLookAtAMapDoesNotDie(t *testing.T) {
	sim.Check(t, func(t *sim.T) {
		m := map[int]int{0: 0}
		count := func() {
			for range 5 {
				m[0]++
			}
		}
		t.Invariant("counts up", func() bool { return m[0] >= 0 })
		node := t.Node("counter", count)
		node.Pause()
		t.Settle()
		t.Log(m[0])
		node.Crash()
		count()
	}, sim.Base(1))
}

func TestNewPointsAreNoWork(t *testing.T) {
	sim.Check(t, func(t *sim.T) {
		logger := log.New(io.MultiWriter(), "", 0)
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		for range 500 {
			logger.Print(os.Getenv("HOME"))
			_, _ = os.Stat(".")
		}
		require.NoError(t, ctx.Err())
	}, sim.Base(1), sim.Runs(40), sim.MaxSteps(20))
}

// go test has each of these calls logged, for its cache, in a buffer that outlives the run.
func TestGoTestsOwnLogTakesNoSteps(t *testing.T) {
	hashes := map[string]bool{}
	for range 10 {
		hashes[sim.Replay(t, "1", func(*sim.T) {
			for range 100 {
				_, _ = os.Stat("no such file")
			}
		}).Hash] = true
	}
	require.Len(t, hashes, 1)
}

func TestALoopOfCallsLetsOthersAndTheClockGoOn(t *testing.T) {
	sim.Check(t, func(t *sim.T) {
		path := filepath.Join(scratch(t), "ready")
		time.AfterFunc(time.Second, func() { _ = os.Mkdir(path, 0o700) })
		for _, err := os.Stat(path); err != nil; _, err = os.Stat(path) {
		}
	}, sim.Base(1), sim.Runs(2), sim.MaxSteps(10_000))
}

func TestASpinnerDoesNotStarveATimerThatIsDue(t *testing.T) {
	for seed := range 20 {
		run := sim.Replay(t, fmt.Sprint(seed), func(*sim.T) {
			var fired atomic.Bool
			time.AfterFunc(0, func() { fired.Store(true) })
			for !fired.Load() {
			}
		})
		require.Nil(t, run.Failure)
		require.Less(t, run.Steps, 10_000)
	}
}

func TestAPoolIsEmptyAfterTwoCollections(t *testing.T) {
	sim.Check(t, func(t *sim.T) {
		var pool sync.Pool
		pool.Put(new(int))
		runtime.GC()
		runtime.GC()
		require.Nil(t, pool.Get())
	}, sim.Base(1), sim.Runs(5))
}

func TestABusyStartUpLeavesPointsForWhatFollows(t *testing.T) {
	f := find(t, func(t *sim.T) {
		tables := [2][]int{make([]int, 150_000), make([]int, 150_000)}
		fill := func(table []int) func() {
			return func() {
				for i := range table {
					table[i] = i
				}
			}
		}
		together(fill(tables[0]), fill(tables[1]))

		count := new(int)
		add := func() {
			n := *count
			*count = n + len(tables[0][:1])
		}
		together(add, add)
		require.Equal(t, 2, *count)
	}, sim.Runs(500), sim.NoShrink())
	require.Equal(t, sim.Assertion, f.Kind)
}

// No watched run sees these two meet, since they do for one input in many.
func TestARunMayPreemptWhereNoContentionWasSeen(t *testing.T) {
	meetings := 0
	find(t, func(t *sim.T) {
		var own [2]atomic.Int32
		second := &own[1]
		if rand.IntN(100) == 0 {
			second, meetings = &own[0], meetings+1
		}
		add := func(n *atomic.Int32) func() { return func() { n.Store(n.Load() + 1) } }
		together(add(&own[0]), add(second))
		require.EqualValues(t, 2, own[0].Load()+own[1].Load())
	}, sim.Runs(5000), sim.NoShrink())
	require.Less(t, meetings, 25)
}
