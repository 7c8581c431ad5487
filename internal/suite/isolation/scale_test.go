package isolation

import (
	"context"
	"os"
	"runtime"
	"runtime/metrics"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/sim"
)

// tangle starts goroutines that may deadlock, and one that is left behind, with a
// bit of everything that a dropped goroutine could hold on to.
func tangle(t *sim.T) *sync.WaitGroup {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	var a, b sync.Mutex
	var wg sync.WaitGroup
	both := func(first, second *sync.Mutex) {
		first.Lock()
		defer first.Unlock()
		second.Lock()
		defer second.Unlock()
	}
	wg.Go(func() { both(&a, &b) })
	wg.Go(func() { both(&b, &a) })
	go func() {
		select {
		case <-ctx.Done():
		case <-time.After(time.Hour):
		}
		make(chan []byte) <- make([]byte, 256)
	}()
	return &wg
}

func TestManyRunsLeaveMemoryFlat(t *testing.T) {
	runs := 20_000
	if os.Getenv("RACELAB_FULL") == "1" {
		runs = 1_000_000
	}
	kinds := make(map[string]int)
	perform := func(t *testing.T, base, runs int) {
		// A deadlock of the body ends an exploration, so those runs are replays. In
		// the others the body leaves the deadlocked goroutines behind.
		replays := runs / 20
		for seed := range replays {
			kinds[kindOf(sim.Replay(t, hex(base+seed), func(t *sim.T) { tangle(t).Wait() }, sim.AllowLeaks()).Failure)]++
		}
		report := sim.Explore(t, func(t *sim.T) { tangle(t) }, sim.AllowLeaks(), sim.Base(uint64(base)), sim.Runs(runs-replays), sim.Workers(1))
		require.Nil(t, report.Failure)
		require.Equal(t, runs-replays, report.Runs)
	}
	const warmUp = 4000
	// A test keeps the results of its first simulations until it ends, hence the subtests.
	t.Run("warm-up", func(t *testing.T) { perform(t, 0, warmUp) })
	before := settledFootprint()
	stop := watchFootprint()
	t.Run("runs", func(t *testing.T) { perform(t, warmUp, runs) })
	peak, after := stop(), settledFootprint()
	t.Logf("%d runs, replays by outcome %v: before %+v, peak %+v, after %+v", runs, kinds, before, peak, after)

	require.Len(t, kinds, 2)
	require.Greater(t, kinds["deadlock"], runs/2000)
	require.Less(t, after.bytes-before.bytes, 256<<10)
	require.LessOrEqual(t, after.goroutines, before.goroutines+2)
	// What is allocated during a collection counts as live, so the peak is loose.
	require.Less(t, peak.bytes-before.bytes, 32<<20)
	require.Less(t, peak.goroutines, before.goroutines+100)
}

type footprint struct{ bytes, goroutines int }

func currentFootprint() footprint {
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/stack:bytes"}}
	metrics.Read(samples)
	return footprint{int(samples[0].Value.Uint64() + samples[1].Value.Uint64()), runtime.NumGoroutine()}
}

func settledFootprint() footprint {
	runtime.GC()
	runtime.GC() // pools take two
	return currentFootprint()
}

// watchFootprint catches memory that is only given back when an exploration ends.
func watchFootprint() (stop func() footprint) {
	result := make(chan footprint)
	go func() {
		var peak footprint
		for ticks := time.Tick(50 * time.Millisecond); ; {
			select {
			case <-ticks:
				now := currentFootprint()
				peak = footprint{max(peak.bytes, now.bytes), max(peak.goroutines, now.goroutines)}
			case result <- peak:
				return
			}
		}
	}()
	return func() footprint { return <-result }
}

func TestHundredThousandGoroutines(t *testing.T) {
	const n = 100_000
	if raceDetector {
		t.Skip("the race detector needs too much memory for so many goroutines")
	}
	sim.Check(t, func(t *sim.T) {
		var started, finished sync.WaitGroup
		var total atomic.Int64
		gate := make(chan struct{})
		started.Add(n)
		for i := range n {
			finished.Go(func() {
				started.Done()
				<-gate
				time.Sleep(time.Duration(i%100) * time.Millisecond)
				total.Add(1)
			})
		}
		started.Wait()
		require.Zero(t, total.Load())
		close(gate)
		finished.Wait()
		require.EqualValues(t, n, total.Load())
	}, sim.Base(1), sim.Runs(1))
}
