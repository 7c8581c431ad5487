package exhaustive

import (
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/clock"
	"github.com/racelab/racelab/sim"
	"github.com/racelab/racelab/sim/probe"
)

func exhaust(t *testing.T, bound int, body func(*sim.T), opts ...sim.Option) sim.Report {
	return sim.Explore(t, body, append(opts, sim.Base(1), sim.Runs(100_000), sim.Exhaustive(bound))...)
}

func TestTheBoundIsExact(t *testing.T) {
	// The reader must come between the stores, and the writer between the loads.
	body := func(t *sim.T) {
		var x atomic.Int32
		go func() {
			x.Store(1)
			x.Store(2)
		}()
		if x.Load() == 0 && x.Load() == 1 && x.Load() == 2 {
			t.Fatal("saw every value")
		}
	}
	within := exhaust(t, 2, body)
	require.Nil(t, within.Failure)
	require.True(t, within.Exhausted)

	for _, bound := range []int{3, -1} {
		f := exhaust(t, bound, body).Failure
		require.NotNil(t, f)
		require.Equal(t, 3, f.Preemptions)
	}
}

func TestInvariantsSeeEveryOrder(t *testing.T) {
	report := exhaust(t, -1, func(t *sim.T) {
		var a, b atomic.Bool
		t.Invariant("a comes first", func() bool { return a.Load() || !b.Load() })
		go func() { a.Store(true) }()
		go func() { b.Store(true) }()
		t.Settle()
	})
	require.NotNil(t, report.Failure)
}

func TestSpinLoopsEnd(t *testing.T) {
	for _, bound := range []int{2, -1} {
		report := exhaust(t, bound, func(*sim.T) {
			var ready atomic.Bool
			go func() { ready.Store(true) }()
			for !ready.Load() {
				runtime.Gosched()
			}
		})
		require.Nil(t, report.Failure)
		require.True(t, report.Exhausted)
	}
	report := exhaust(t, 1, func(*sim.T) {
		var ready atomic.Bool
		spin := func() {
			for !ready.Load() {
				runtime.Gosched()
			}
		}
		go spin()
		go func() { ready.Store(true) }()
		spin()
	})
	require.Nil(t, report.Failure)
	require.True(t, report.Exhausted)
}

func TestRetryLoopsEnd(t *testing.T) {
	report := exhaust(t, 0, func(*sim.T) {
		for probe.Fault("busy") {
			time.Sleep(time.Second)
		}
	})
	require.Nil(t, report.Failure)
	require.True(t, report.Exhausted)
	require.Equal(t, 4, report.Runs)
	require.Equal(t, 3, report.Reached["busy"])
}

func TestStallsAreTried(t *testing.T) {
	body := func(t *sim.T) {
		timeout := time.After(time.Second)
		done := make(chan struct{})
		go func() { close(done) }()
		select {
		case <-timeout:
			t.Fatal("timed out")
		case <-done:
		}
	}
	require.True(t, exhaust(t, 0, body).Exhausted)
	require.NotNil(t, exhaust(t, 0, body, clock.Stalls(time.Second)).Failure)
}

func TestATestThatDoesNotRepeatItselfIsReported(t *testing.T) {
	var runs atomic.Int32
	report := exhaust(t, 1, func(*sim.T) {
		var x atomic.Int32
		for range runs.Add(1) % 3 {
			go x.Add(1)
		}
		go x.Add(1)
		x.Add(1)
	})
	require.NotNil(t, report.Failure)
	require.Equal(t, "nondeterminism", report.Failure.Kind.String())
	require.False(t, report.Exhausted)
}
