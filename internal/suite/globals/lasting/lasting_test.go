package lasting

import (
	"iter"
	"runtime"
	"runtime/debug"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/sim"
)

var (
	nextTime func() (time.Time, bool)
	stop     func()
)

func TestEachRunFindsAnIteratorUnused(t *testing.T) {
	nextTime, stop = iter.Pull(func(yield func(time.Time) bool) {
		for yield(time.Now()) {
			time.Sleep(time.Hour)
		}
	})
	defer stop()
	for _, stops := range []bool{false, true} {
		r := sim.Explore(t, func(t *sim.T) {
			first, _ := nextTime()
			second, _ := nextTime()
			require.Equal(t, time.Now().Add(-time.Hour), first, "the iterator runs in the world")
			require.Equal(t, time.Now(), second)
			if stops {
				stop()
			}
		}, sim.FreshGlobals(), sim.Runs(3))
		require.Nil(t, r.Failure)
		require.Regexp(t, `an iter.Pull from before the simulation`, r.Notes)
	}
}

type buffer [64]byte

var (
	live atomic.Int64
	held *buffer
	undo func()
)

func release(*buffer) { live.Add(-1) }

func watchByFinalizer(b *buffer) (undo func()) {
	runtime.SetFinalizer(b, release)
	return func() { runtime.SetFinalizer(b, nil) }
}

func watchByCleanup(b *buffer) (undo func()) { return runtime.AddCleanup(b, release, nil).Stop }

func TestFinalizersAndCleanupsWaitForTheExploration(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(-1)) // so that the garbage is surely still there
	for _, watch := range []func(*buffer) func(){watchByFinalizer, watchByCleanup} {
		live.Store(2)
		watch(new(buffer))
		held = new(buffer)
		undo = watch(held)
		sim.Check(t, func(t *sim.T) {
			undo() // which lasts no longer than the run
			runtime.GC()
			runtime.GC()
			require.EqualValues(t, 2, live.Load())
		}, sim.FreshGlobals(), sim.Runs(5))
		held, undo = nil, nil
		require.Eventually(t, func() bool { runtime.GC(); return live.Load() == 0 }, time.Minute, time.Millisecond)
	}
}
