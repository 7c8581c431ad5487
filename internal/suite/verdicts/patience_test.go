package verdicts

import (
	"context"
	"crypto/sha256"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/sim"
)

// digest works only in library code, so all that its steps do is poll.
func digest(t *sim.T, items int) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	sum, item := sha256.New(), make([]byte, 8)
	for range items {
		if ctx.Err() != nil {
			t.Fatal("timed out")
		}
		sum.Write(item)
	}
}

func TestALoopThatChecksItsContextGetsAQuarterOfMaxSteps(t *testing.T) {
	work := func(items int) func(*sim.T) { return func(t *sim.T) { digest(t, items) } }
	sim.Check(t, work(150_000), sim.Runs(1))
	sim.Check(t, work(600_000), sim.Runs(1), sim.MaxSteps(4_000_000))
	sim.Check(t, work(2400), sim.Runs(3), sim.MaxSteps(10_000))

	f := sim.Explore(t, work(4000), sim.Runs(1), sim.MaxSteps(10_000)).Failure
	require.NotNil(t, f)
	assert.Regexp(t, `the clock moved by 1m0s .* the loop at patience_test.go:\d+ .* raise sim.MaxSteps`, f.Report)
	assert.Contains(t, f.Report, "the clock reaches 1m0s: moved for a loop that never blocks")
}

func ringIn(d time.Duration) *atomic.Bool {
	rung := new(atomic.Bool)
	time.AfterFunc(d, func() { rung.Store(true) })
	return rung
}

func TestOneLoopsSpinningCostsAnotherNothing(t *testing.T) {
	sim.Check(t, func(t *sim.T) {
		for range 10 {
			for rung := ringIn(time.Second); !rung.Load(); {
			}
		}
		for rung := ringIn(time.Second); !rung.Load(); {
		}
		for rung := ringIn(time.Second); !rung.Load(); {
		}
		for rung := ringIn(time.Second); !rung.Load(); {
		}
		digest(t, 4000)
	}, sim.Runs(5), sim.MaxSteps(20_000))
}

func tickWhileRunning(t *sim.T, each func(tick int)) {
	go func() {
		ticker := time.NewTicker(time.Millisecond)
		for tick := 1; t.Context().Err() == nil; tick++ {
			<-ticker.C
			each(tick)
		}
	}()
}

func TestALockThatWillBeReleasedIsNoDeadlock(t *testing.T) {
	const late = 3 * time.Minute // beyond what a cycle gets for its own sake
	for name, release := range map[string]func(*sim.T, func()){
		"a timer": func(_ *sim.T, unlock func()) { time.AfterFunc(late, unlock) },
		"a sleeper that dozes off again": func(_ *sim.T, unlock func()) {
			go func() {
				time.Sleep(late)
				time.Sleep(10 * time.Second)
				unlock()
			}()
		},
		"a later tick": func(t *sim.T, unlock func()) {
			tickWhileRunning(t, func(tick int) {
				if tick == 10_000 {
					unlock()
				}
			})
		},
	} {
		t.Run(name, func(t *testing.T) {
			sim.Check(t, func(t *sim.T) {
				tickWhileRunning(t, func(int) {})
				var mu sync.Mutex
				mu.Lock()
				release(t, mu.Unlock)
				mu.Lock()
			}, sim.Runs(1))
		})
	}
}

func TestADeadlockDoesNotWaitForATimerThatIsOutOfReach(t *testing.T) {
	body := func(t *sim.T) {
		tickWhileRunning(t, func(int) {})
		defer time.AfterFunc(24*time.Hour, func() {}).Stop()
		var a, b sync.Mutex
		together(func() { lockBoth(&a, &b) }, func() { lockBoth(&b, &a) })
	}
	f := sim.Explore(t, body, sim.Base(1)).Failure
	require.NotNil(t, f)
	assert.Equal(t, sim.Deadlock, f.Kind)
	assert.Equal(t, 1, f.Preemptions)
	assert.Less(t, sim.Replay(t, f.Seed, body).Steps, 200_000)
}
