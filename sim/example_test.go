package sim_test

import (
	"context"
	"flag"
	"log/slog"
	"os"
	"os/signal"
	"path/filepath"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/racelab/racelab/sim"
	"github.com/racelab/racelab/sim/probe"
)

// t stands for the argument of the test that an example would be part of.
var t *testing.T

func TestExamples(outer *testing.T) {
	outer.Setenv("SIM_BASE", "1")
	for name, example := range map[string]func(){
		"Check": ExampleCheck, "Explore": ExampleExplore, "CheckRapid": ExampleCheckRapid, "Exhaustive": ExampleExhaustive,
		"MustReach": ExampleMustReach, "Rapid": ExampleT_Rapid, "Node": ExampleT_Node, "Invariant": ExampleT_Invariant,
		"Test": ExampleTest, "Subtests": ExampleTest_subtests, "From": ExampleFrom, "Run": ExampleT_Run, "TempDir": ExampleT_TempDir,
		"Start": ExampleT_Start, "FreshGlobals": ExampleFreshGlobals, "Steps": ExampleFailure_Steps,
	} {
		outer.Run(name, func(inner *testing.T) {
			t = inner
			example()
		})
	}
}

// Time is virtual, so this hour takes microseconds.
func ExampleCheck() {
	sim.Check(t, func(t *sim.T) {
		start, done := time.Now(), make(chan struct{})
		time.AfterFunc(time.Hour, func() { close(done) })
		<-done
		require.Equal(t, time.Hour, time.Since(start))
	})
}

// Explore returns the failure, and its seed gives the same run again.
func ExampleExplore() {
	body := func(t *sim.T) {
		var hits atomic.Int32
		var wg sync.WaitGroup
		for range 2 {
			wg.Go(func() { hits.Store(hits.Load() + 1) })
		}
		wg.Wait()
		require.EqualValues(t, 2, hits.Load())
	}
	failure := sim.Explore(t, body).Failure
	require.Equal(t, 1, failure.Preemptions)
	require.Equal(t, sim.Assertion, sim.Replay(t, failure.Seed, body).Failure.Kind)
}

// The steps of a report are data too, and ShrunkSeed gives the run that they describe.
func ExampleFailure_Steps() {
	body := func(t *sim.T) {
		var hits atomic.Int32
		go hits.Add(1)
		require.Zero(t, hits.Load())
	}
	failure := sim.Explore(t, body).Failure
	for _, step := range failure.Steps() {
		t.Log(step.Goroutine, step.Op, step.Variable, step.Value)
	}
	require.Equal(t, failure.Steps(), sim.Replay(t, failure.ShrunkSeed, body).Failure.Steps())
}

func ExampleCheckRapid() {
	rapid.Check(t, func(rt *rapid.T) {
		senders := rapid.IntRange(1, 5).Draw(rt, "senders")
		sim.CheckRapid(rt, func(t *sim.T) {
			ones, sum := make(chan int), 0
			for range senders {
				go func() { ones <- 1 }()
			}
			for range senders {
				sum += <-ones
			}
			require.Equal(t, senders, sum)
		})
	})
}

func ExampleExhaustive() {
	report := sim.Explore(t, func(t *sim.T) {
		var winners atomic.Int32
		var taken atomic.Bool
		for range 3 {
			go func() {
				if taken.CompareAndSwap(false, true) {
					winners.Add(1)
				}
			}()
		}
		t.Settle()
		require.EqualValues(t, 1, winners.Load())
	}, sim.Exhaustive(2))
	require.True(t, report.Exhausted)
}

// A test of recovery means little if the fault has stopped firing.
func ExampleMustReach() {
	sim.Check(t, func(t *sim.T) {
		var sent atomic.Bool
		go func() {
			for probe.Fault("send fails") {
				time.Sleep(time.Second)
			}
			sent.Store(true)
		}()
		time.Sleep(time.Minute)
		t.StopFaults()
		t.Eventually("sent", time.Second, sent.Load)
	}, sim.MustReach("send fails"))
}

// One seed decides both the actions and the schedule.
func ExampleT_Rapid() {
	sim.Check(t, func(t *sim.T) {
		var counter atomic.Int64
		var model int64
		t.Rapid().Repeat(map[string]func(*rapid.T){
			"add": func(rt *rapid.T) {
				n := rapid.Int64Range(-9, 9).Draw(rt, "n")
				model += n
				go counter.Add(n)
			},
			"read": func(*rapid.T) {
				t.Settle()
				require.Equal(t, model, counter.Load())
			},
		})
	})
}

func ExampleT_Node() {
	sim.Check(t, func(t *sim.T) {
		var starts, cleanStops atomic.Int32
		server := t.Node("server", func() {
			defer cleanStops.Add(1)
			starts.Add(1)
			select {}
		})
		t.Settle()
		server.Restart()
		t.Settle()
		require.EqualValues(t, 2, starts.Load())
		require.Zero(t, cleanStops.Load(), "a crash runs no defers")
	})
}

func ExampleT_Invariant() {
	sim.Check(t, func(t *sim.T) {
		var inside atomic.Int32
		t.Invariant("at most two inside", func() bool { return inside.Load() <= 2 })
		slots := make(chan struct{}, 2)
		for range 5 {
			go func() {
				slots <- struct{}{}
				inside.Add(1)
				inside.Add(-1)
				<-slots
			}()
		}
		t.Settle()
	})
}

// This was a synctest.Test. With one word changed, it is tried under 1,000 schedules.
func ExampleTest() {
	sim.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		time.Sleep(time.Minute - time.Nanosecond)
		synctest.Wait()
		require.NoError(t, ctx.Err())
		time.Sleep(time.Nanosecond)
		synctest.Wait()
		require.ErrorIs(t, ctx.Err(), context.DeadlineExceeded)
	})
}

// Parallel subtests interleave under the scheduler. A testify suite goes in the body in the same way.
func ExampleTest_subtests() {
	sim.Test(t, func(t *testing.T) {
		var hits atomic.Int32
		t.Cleanup(func() { require.EqualValues(t, 2, hits.Load()) })
		for _, name := range []string{"left", "right"} {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				hits.Add(1)
			})
		}
	})
}

func ExampleFrom() {
	sim.Test(t, func(t *testing.T) {
		var starts atomic.Int32
		server := sim.From(t).Node("server", func() { starts.Add(1) })
		synctest.Wait()
		server.Restart()
		synctest.Wait()
		require.EqualValues(t, 2, starts.Load())
	})
}

// A service stops in good order when it is told to.
func ExampleT_Start() {
	service := func() {
		flags := flag.NewFlagSet(os.Args[0], flag.ExitOnError)
		drain := flags.Duration("drain", 0, "time to finish requests")
		_ = flags.Parse(os.Args[1:])
		ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
		defer stop()
		<-ctx.Done()
		time.Sleep(*drain)
	}
	sim.Check(t, func(t *sim.T) {
		api := t.Start("api", sim.Program{Main: service, Args: []string{"-drain", "5s"}})
		t.Settle()
		api.Signal(syscall.SIGTERM)
		require.True(t, api.Up())
		require.Zero(t, api.Wait())
	})
}

func ExampleT_Run() {
	sim.Check(t, func(t *sim.T) {
		stopped := make(chan struct{})
		t.Run("worker", func(t *sim.T) {
			context.AfterFunc(t.Context(), func() { close(stopped) })
		})
		<-stopped // the subtest's context ended with it
	})
}

// A helper that takes a testing.TB gets a directory, variables and output that belong to one run.
func ExampleT_TempDir() {
	setUp := func(tb testing.TB) *slog.Logger {
		tb.Setenv("DATA_DIR", tb.TempDir())
		return slog.New(slog.NewTextHandler(tb.Output(), nil))
	}
	sim.Check(t, func(t *sim.T) {
		logger := setUp(t)
		require.NoError(t, os.Mkdir(filepath.Join(os.Getenv("DATA_DIR"), "wal"), 0o777))
		logger.Info("made the log's folder")
	}, sim.Runs(20))
}
