package residents

import (
	"context"
	"os"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/sim"
)

func explore(t *testing.T, body func(*sim.T), opts ...sim.Option) sim.Report {
	return sim.Explore(t, body, append([]sim.Option{sim.Base(1), sim.Runs(50), sim.ShrinkTime(time.Second)}, opts...)...)
}

// inEachProcess requires that f passes in the body and on two nodes, with fresh globals.
func inEachProcess(t *testing.T, f func(t *sim.T)) {
	t.Helper()
	r := explore(t, func(t *sim.T) {
		done := make(chan bool)
		for _, name := range []string{"a", "b"} {
			t.Node(name, func() {
				f(t)
				done <- true
			})
		}
		f(t)
		<-done
		<-done
	}, sim.FreshGlobals())
	if r.Failure != nil {
		t.Fatal(r.Failure.Report)
	}
}

// adder keeps its total on its goroutine's stack, and its history where only that stack leads.
type adder struct {
	add   chan int
	total chan [2]int
}

func startAdder() *adder {
	a := &adder{make(chan int), make(chan [2]int)}
	started := make(chan bool)
	go a.serve(started)
	<-started
	return a
}

func (a *adder) serve(started chan bool) {
	close(started) // which must not happen twice
	var total int
	history := map[int]bool{}
	for range 2 { // deferred in a loop, so on the heap
		defer func() { a.total <- [2]int{-total, 0} }()
	}
	for {
		select {
		case n := <-a.add:
			if n == 0 {
				return
			}
			total += n
			history[n] = true
		case a.total <- [2]int{total, len(history)}:
		}
	}
}

var (
	fromInit     = startAdder()
	fromTestMain *adder
	lazily       = sync.OnceValue(startAdder)
	usedEarlier  = sync.OnceValue(startAdder)
)

func TestMain(m *testing.M) {
	fromTestMain = startAdder()
	fromTestMain.add <- 100
	os.Exit(m.Run())
}

func useAdder(t *sim.T, a *adder, total, numbers int) {
	select {
	case a.add <- 1:
	default:
		t.Fatal("the goroutine is not waiting as its original is")
	}
	for n := 2; n <= 12; n++ {
		a.add <- n
	}
	require.Equal(t, [2]int{total + 78, numbers + 12}, <-a.total)
	a.add <- 0
	require.Equal(t, -total-78, (<-a.total)[0], "its deferred calls")
}

func TestGoroutinesOfInitAndTestMain(t *testing.T) {
	inEachProcess(t, func(t *sim.T) {
		useAdder(t, fromInit, 0, 0)
		useAdder(t, fromTestMain, 100, 1)
	})
	require.Equal(t, [2]int{0, 0}, <-fromInit.total, "the original goes on, and has seen nothing")
	require.Equal(t, [2]int{100, 1}, <-fromTestMain.total)
}

func TestGoroutinesThatAOnceStarts(t *testing.T) {
	usedEarlier()
	inEachProcess(t, func(t *sim.T) {
		for _, a := range []*adder{lazily(), usedEarlier()} {
			a.add <- 5
			require.Equal(t, [2]int{5, 1}, <-a.total)
		}
	})

	captured := sync.OnceValue(startAdder)
	r := explore(t, func(t *sim.T) {
		captured().add <- 5
		require.Equal(t, [2]int{5, 1}, <-captured().total)
	}, sim.FreshGlobals())
	require.Nil(t, r.Failure)
}

func TestOtherGoroutinesStillLeak(t *testing.T) {
	r := explore(t, func(*sim.T) {
		lazily()
		sync.OnceValue(startAdder)()
	}, sim.FreshGlobals(), sim.NoShrink())
	require.NotNil(t, r.Failure)
	require.Contains(t, r.Failure.Message, "leak: a goroutine outlived the test")
}

var (
	ticks, naps, alarms, signals atomic.Int32

	ticker           = time.NewTicker(time.Hour)
	timer            = time.NewTimer(3 * time.Hour)
	stoppable        = time.AfterFunc(time.Hour, func() { alarms.Add(100) })
	expiring, cancel = context.WithTimeout(context.Background(), 2*time.Hour)

	cond     = sync.NewCond(new(sync.Mutex))
	workers  sync.WaitGroup
	finished = make(chan bool)
	produced = make(chan int)
)

func init() {
	time.AfterFunc(90*time.Minute, func() { alarms.Add(1) })
	go func() {
		for range ticker.C {
			ticks.Add(1)
		}
	}()
	go func() {
		for {
			time.Sleep(40 * time.Minute)
			naps.Add(1)
		}
	}()
	go func() {
		cond.L.Lock()
		for {
			cond.Wait()
			signals.Add(1)
		}
	}()
	workers.Add(1)
	go func() {
		workers.Wait()
		close(finished)
	}()
	go func() {
		for i := 0; ; i++ {
			produced <- i
		}
	}()
}

func TestTimersOfInitRunOnVirtualTime(t *testing.T) {
	inEachProcess(t, func(t *sim.T) {
		began := time.Now()
		require.True(t, stoppable.Stop())
		<-expiring.Done()
		require.Equal(t, 2*time.Hour, time.Since(began))
		<-timer.C
		require.Equal(t, 3*time.Hour, time.Since(began))
		time.Sleep(time.Minute)
		require.Equal(t, []int32{3, 4, 1}, []int32{ticks.Load(), naps.Load(), alarms.Load()})
		ticker.Reset(time.Second)
		time.Sleep(2500 * time.Millisecond)
		require.EqualValues(t, 5, ticks.Load())
		cancel()
	})
	require.NoError(t, expiring.Err())
	require.True(t, stoppable.Reset(time.Hour), "the real timer is still pending")
}

func TestEveryKindOfWaitIsCopied(t *testing.T) {
	inEachProcess(t, func(t *sim.T) {
		require.Equal(t, []int{0, 1}, []int{<-produced, <-produced})
		cond.Signal()
		workers.Done()
		<-finished
		time.Sleep(time.Second)
		require.EqualValues(t, 1, signals.Load())
	})
}

func TestRealTimersGoOnAfterwards(t *testing.T) {
	defer ticker.Reset(time.Hour)
	ticker.Reset(time.Millisecond)
	inEachProcess(t, func(*sim.T) { ticker.Stop() })
	for before := ticks.Load(); ticks.Load() == before; {
		time.Sleep(time.Millisecond)
	}
	ticker.Stop()
	time.Sleep(10 * time.Millisecond)
	ticks.Store(0)
}

func TestARaceWithAGoroutineOfInitIsFound(t *testing.T) {
	r := explore(t, func(t *sim.T) {
		go func() { fromInit.add <- 1 }()
		require.Zero(t, (<-fromInit.total)[0])
	}, sim.FreshGlobals())
	require.NotNil(t, r.Failure)
	require.Contains(t, r.Failure.Report, "its own copy of what was running before the simulation")
	require.NotContains(t, r.Failure.Report, "not seen again")
}

func TestWithoutTheOptionAWaitIsReportedByName(t *testing.T) {
	r := explore(t, func(*sim.T) { <-finished })
	require.NotNil(t, r.Failure)
	require.Contains(t, r.Failure.Message, "outside the simulation")
	require.Regexp(t, `residents\.\S+ \(started at residents_test.go:\d+\)`, r.Failure.Message)
	require.Contains(t, r.Failure.Report, "sim.FreshGlobals()")
}

func TestADeadlockBesideTheirTimersIsStillOne(t *testing.T) {
	r := explore(t, func(*sim.T) { <-make(chan bool) }, sim.FreshGlobals(), sim.MaxSteps(20_000), sim.NoShrink())
	require.NotNil(t, r.Failure)
	require.Equal(t, sim.Deadlock, r.Failure.Kind, r.Failure.Report)
}

func TestAWaitOnAnEarlierTickerIsReportedByName(t *testing.T) {
	hourly := time.NewTicker(time.Hour)
	defer hourly.Stop()
	r := explore(t, func(*sim.T) { <-hourly.C })
	require.NotNil(t, r.Failure)
	require.Contains(t, r.Failure.Message, "a timer or ticker that was made before the body")
}
