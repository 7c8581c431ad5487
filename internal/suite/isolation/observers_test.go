package isolation

import (
	"io"
	"os"
	"runtime"
	"runtime/pprof"
	"runtime/trace"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/sim"
)

// repeatedly calls f outside the world until stop, and counts the calls.
func repeatedly(f func()) (calls *atomic.Int64, stop func()) {
	var quit atomic.Bool
	var wg sync.WaitGroup
	calls = new(atomic.Int64)
	wg.Go(func() {
		for !quit.Load() {
			f()
			calls.Add(1)
		}
	})
	return calls, func() {
		quit.Store(true)
		wg.Wait()
	}
}

func flipThreads() {
	for _, n := range []int{1, 4} {
		runtime.GOMAXPROCS(n)
		time.Sleep(time.Millisecond)
	}
}

// relay passes values that live on stacks which grow and shrink, through more
// goroutines than the engine treats as a crowd.
func relay(t *sim.T) {
	const runners, laps = 600, 4
	var deep func(n int) int
	deep = func(n int) int {
		if n == 0 {
			return 0
		}
		return deep(n-1) + 1
	}
	first := make(chan int)
	in := first
	for i := range runners {
		from, to := in, make(chan int, i%2)
		go func() {
			defer close(to)
			for v := range from {
				to <- v + deep(i) - i + 1
			}
		}()
		in = to
	}
	go func() {
		defer close(first)
		for lap := range laps {
			first <- lap
		}
	}()
	want := runners
	for got := range in {
		if got != want {
			t.Errorf("got %d, want %d", got, want)
		}
		want++
	}
}

// A switch goes round Go's scheduler, so each thing that looks at goroutines must see it whole.
func TestObserversDoNotDisturbARun(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	replay := func(t *testing.T, seed int) string {
		run := sim.Replay(t, strconv.Itoa(seed), relay)
		require.Nil(t, run.Failure)
		return run.Hash
	}
	var want [4]string
	for seed := range want {
		want[seed] = replay(t, seed)
	}
	stacks := make([]byte, 1<<16)
	for name, observe := range map[string]func(){
		"collector":         runtime.GC,
		"GOMAXPROCS":        flipThreads,
		"stack dump":        func() { runtime.Stack(stacks, true) },
		"goroutine profile": func() { _ = pprof.Lookup("goroutine").WriteTo(io.Discard, 0) },
		"CPU profile": func() {
			if pprof.StartCPUProfile(io.Discard) == nil { // else go test is taking one
				time.Sleep(20 * time.Millisecond)
				pprof.StopCPUProfile()
			}
		},
		"execution trace": func() {
			if trace.Start(io.Discard) == nil {
				time.Sleep(2 * time.Millisecond)
				trace.Stop()
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			calls, stop := repeatedly(func() { observe(); time.Sleep(time.Millisecond) })
			defer stop()
			least := int64(3)
			if os.Getenv("RACELAB_FULL") == "1" {
				least = 100
			}
			for seed := 0; seed < len(want) || calls.Load() < least; seed++ {
				require.Equal(t, want[seed%len(want)], replay(t, seed%len(want)))
				unrecorded := sim.Explore(t, relay, sim.Base(uint64(seed)), sim.Runs(1), sim.Workers(1))
				require.Nil(t, unrecorded.Failure)
			}
		})
	}
}

// The number of threads changes meanwhile.
func TestChannelSharedWithOutsideLosesNothing(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	shared := make(chan struct{}, 8)
	var sent, received int
	poll := func() {
		select {
		case <-shared:
			received++
		default:
		}
	}
	flips, stopFlipping := repeatedly(flipThreads)
	_, stopPolling := repeatedly(poll)
	for flips.Load() < 20 {
		sim.Explore(t, func(*sim.T) {
			n := 0
			for range 1000 {
				select {
				case shared <- struct{}{}:
					n++
				default:
				}
			}
			sent += n
		}, sim.Base(1), sim.Runs(1), sim.Workers(1))
	}
	stopPolling()
	stopFlipping()
	require.Positive(t, received)
	assert.Equal(t, sent, received+len(shared))
}

// With one thread a channel takes no lock. One that is taken as the number falls must still be released, or this hangs.
func TestAChannelOutlastsChangesInTheNumberOfThreads(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	sim.Check(t, func(*sim.T) {}, sim.Base(1), sim.Runs(1)) // moves the test to the patched runtime
	turns := make(chan int, 1)
	turns <- 0
	calls, stop := repeatedly(func() { turns <- <-turns + 1 })
	for range 100 {
		flipThreads()
	}
	stop()
	assert.EqualValues(t, calls.Load(), <-turns)
}
