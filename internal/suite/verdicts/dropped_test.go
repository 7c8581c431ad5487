package verdicts

import (
	"os"
	"os/exec"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/racelab/racelab/sim"
)

func TestAnErrorThatOnlyRapidHearsFailsTheRun(t *testing.T) {
	for name, body := range map[string]func(*sim.T){
		"in a cleanup": func(t *sim.T) {
			inputs := t.Rapid()
			t.Cleanup(func() { inputs.Error("lost") })
		},
		"after the body": func(t *sim.T) {
			inputs := t.Rapid()
			go func() {
				time.Sleep(time.Minute)
				inputs.Error("lost")
			}()
		},
		"before a skip": func(t *sim.T) {
			t.Rapid().Error("lost")
			t.SkipNow()
		},
		"before rapid's own skip": func(t *sim.T) {
			if rapid.Bool().Draw(t.Rapid(), "skips") {
				t.Rapid().Error("lost")
				t.Rapid().SkipNow()
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := sim.Explore(t, body, sim.Base(1), sim.Runs(50)).Failure
			require.NotNil(t, f)
			assert.Equal(t, sim.Assertion, f.Kind)
			assert.Equal(t, "lost", f.Message)
		})
	}
}

func TestGoexitInTheBodyFails(t *testing.T) {
	f := sim.Explore(t, func(*sim.T) { runtime.Goexit() }, sim.Runs(1)).Failure
	require.NotNil(t, f)
	assert.Equal(t, sim.Panic, f.Kind)
	assert.Regexp(t, `^dropped_test.go:\d+: panic: the body called runtime.Goexit`, f.Report)

	sim.Check(t, func(t *sim.T) {
		t.Cleanup(runtime.Goexit)
		together(runtime.Goexit)
	}, sim.Runs(5))
}

// Each check takes an outer lock, and then waits for a Mutex that the body sometimes holds.
func TestASkippedCheckLeavesNothingBehind(t *testing.T) {
	type locker struct{ lock, unlock func() }
	for name, newLock := range map[string]func() locker{
		"a slot": func() locker {
			slot := make(chan struct{}, 1)
			return locker{func() { slot <- struct{}{} }, func() { <-slot }}
		},
		"a token": func() locker {
			box, token := make(chan *int, 1), new(int)
			box <- token
			return locker{func() {
				select {
				case got := <-box:
					*got++
				case <-time.After(time.Hour):
				}
			}, func() { box <- token }}
		},
		"a spin lock": func() locker {
			var taken atomic.Bool
			return locker{func() {
				for !taken.CompareAndSwap(false, true) {
				}
			}, func() { taken.Store(false) }}
		},
	} {
		for _, deferred := range []bool{true, name == "a spin lock"} {
			t.Run(name, func(t *testing.T) {
				sim.Check(t, func(t *sim.T) {
					outer := newLock()
					var mu sync.Mutex
					t.Invariant("takes both", func() bool {
						outer.lock()
						if deferred {
							defer outer.unlock()
						}
						mu.Lock()
						defer mu.Unlock()
						if !deferred {
							outer.unlock()
						}
						return true
					})
					mu.Lock()
					outer.lock()
					outer.unlock()
					mu.Unlock()
					assert.Equal(t, "00:00:00", time.Now().UTC().Format(time.TimeOnly))
				}, sim.Runs(20))
			})
		}
	}
}

func TestASkippedChecksDefersDoNoHarm(t *testing.T) {
	sim.Check(t, func(t *sim.T) {
		var mu sync.Mutex
		var busy sync.WaitGroup
		cond, ready, depth := sync.NewCond(&mu), false, 0
		t.Invariant("waits on a Cond", func() bool {
			depth++
			defer func() { depth-- }()
			mu.Lock()
			defer mu.Unlock()
			for !ready {
				cond.Wait()
			}
			return true
		})
		t.Invariant("expects its result", func() bool {
			var result *int
			defer func() { *result++ }()
			busy.Wait()
			result = new(int)
			return true
		})
		busy.Go(func() { time.Sleep(time.Second) })
		busy.Wait()
		mu.Lock()
		ready = true
		mu.Unlock()
		assert.Zero(t, depth)
	}, sim.Runs(20))
}

const envUnchecked = "VERDICTS_UNCHECKED"

func TestAnInvariantThatChecksNothingIsAnError(t *testing.T) {
	bodies := map[string]func(*sim.T){
		`invariant "held" never completed in 10 runs`: func(t *sim.T) {
			var mu sync.Mutex
			mu.Lock()
			t.Invariant("free", func() bool { return true })
			t.Invariant("held", func() bool {
				mu.Lock()
				return false
			})
		},
		`it woke or started a goroutine, and then waited`: func(t *sim.T) {
			questions := make(chan chan bool)
			t.Node("owner", func() {
				for answer := range questions {
					answer <- false
				}
			})
			t.Invariant("asks", func() bool {
				answer := make(chan bool)
				questions <- answer
				return <-answer
			})
			time.Sleep(time.Second)
		},
	}
	if body := bodies[os.Getenv(envUnchecked)]; body != nil {
		sim.Check(t, body, sim.Runs(10))
		return
	}
	for want := range bodies {
		cmd := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		cmd.Env = append(os.Environ(), envUnchecked+"="+want)
		out, err := cmd.CombinedOutput()
		assert.Error(t, err)
		assert.Contains(t, string(out), want)
	}
}
