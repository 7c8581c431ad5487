package verdicts

import (
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/sim"
)

// handle is what a caller holds of something that has a goroutine.
type handle struct {
	mu      sync.Mutex
	stopped *atomic.Bool
	next    *handle
}

//go:noinline
func openHandle(stopped *atomic.Bool) *handle {
	h, stop := &handle{stopped: stopped}, make(chan struct{})
	go func() {
		<-stop
		stopped.Store(true)
	}()
	runtime.SetFinalizer(h, func(*handle) { close(stop) })
	return h
}

func (h *handle) use() {
	h.mu.Lock()
	defer h.mu.Unlock()
}

func TestAGoroutineThatAFinalizerStopsIsNoLeak(t *testing.T) {
	for _, fresh := range [][]sim.Option{nil, {sim.FreshGlobals()}} {
		sim.Check(t, func(*sim.T) {
			first := openHandle(new(atomic.Bool))
			first.next = openHandle(new(atomic.Bool)) // which needs a second collection
			first.use()
		}, append(fresh, sim.Runs(20))...)
	}
}

func TestAGoroutineWhoseHandleIsKeptStillLeaks(t *testing.T) {
	var kept *handle
	f := sim.Explore(t, func(*sim.T) { kept = openHandle(new(atomic.Bool)) }, sim.Runs(1)).Failure
	require.NotNil(t, f)
	assert.Equal(t, sim.Leak, f.Kind)
	runtime.KeepAlive(kept)
}

func TestAMissingKeepAliveIsFoundAndReplays(t *testing.T) {
	body := func(keep bool) func(*sim.T) {
		return func(t *sim.T) {
			h := openHandle(new(atomic.Bool))
			if keep {
				defer runtime.KeepAlive(h)
			}
			stopped := h.stopped
			h.use()
			time.Sleep(time.Second)
			assert.False(t, stopped.Load())
		}
	}
	f := sim.Explore(t, body(false), sim.Base(1)).Failure
	require.NotNil(t, f)
	assert.Contains(t, f.Report, "an early collection")
	assert.NotNil(t, sim.Replay(t, f.ShrunkSeed, body(false)).Failure)
	sim.Check(t, body(true), sim.Base(1), sim.Runs(60), sim.MustReach("an early collection"))
}

func TestGCRunsWhatIsDueInGosOrder(t *testing.T) {
	sim.Check(t, func(t *sim.T) {
		ran := make(chan string, 4)
		func() {
			both, removed, stopped := new(handle), new(handle), new(handle)
			runtime.AddCleanup(&both.next, func(name string) { ran <- name }, "cleanup")
			runtime.SetFinalizer(both, func(any) { ran <- "finalizer" })
			runtime.SetFinalizer(removed, func(*handle) { ran <- "removed" })
			runtime.SetFinalizer(removed, nil)
			runtime.AddCleanup(stopped, func(name string) { ran <- name }, "stopped").Stop()
		}()
		for _, want := range []string{"finalizer", "cleanup", ""} {
			runtime.GC()
			time.Sleep(time.Second)
			got := ""
			if len(ran) > 0 {
				got = <-ran
			}
			require.Equal(t, want, got)
			require.Empty(t, ran)
		}
	}, sim.Runs(10), sim.WithoutFaults("an early collection"))
}

func TestACrashedNodeRunsNoFinalizer(t *testing.T) {
	sim.Check(t, func(t *sim.T) {
		node := t.Node("a", func() {
			h := new(handle)
			runtime.SetFinalizer(h, func(*handle) { t.Error("it ran") })
			time.Sleep(time.Hour)
			runtime.KeepAlive(h)
		})
		time.Sleep(time.Second)
		node.Crash()
		runtime.GC()
		time.Sleep(time.Second)
	}, sim.Runs(10))
}

func TestEachProcessHasItsOwnCPUs(t *testing.T) {
	seen := map[[2]int]bool{}
	sim.Check(t, func(t *sim.T) {
		own, other := runtime.NumCPU(), make(chan int)
		require.Equal(t, own, runtime.GOMAXPROCS(16))
		t.Node("a", func() { other <- runtime.GOMAXPROCS(0) })
		seen[[2]int{own, <-other}] = true
		require.Equal(t, []int{own, 16}, []int{runtime.NumCPU(), runtime.GOMAXPROCS(0)})
	}, sim.Base(1), sim.Runs(500), sim.Workers(1))
	for _, counts := range [][2]int{{4, 4}, {1, 4}, {4, 1}, {2, 4}} {
		assert.True(t, seen[counts], counts)
	}
}
