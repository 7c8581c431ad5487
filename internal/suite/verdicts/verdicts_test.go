// Package verdicts tests, as a user would, each way in which a run can fail,
// and the correct programs that look like them.
package verdicts

import (
	"context"
	"errors"
	"iter"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/racelab/racelab/clock"
	"github.com/racelab/racelab/sim"
	"github.com/racelab/racelab/sim/probe"
)

func together(fs ...func()) {
	var wg sync.WaitGroup
	for _, f := range fs {
		wg.Go(f)
	}
	wg.Wait()
}

func lockBoth(first, second *sync.Mutex) {
	first.Lock()
	defer first.Unlock()
	second.Lock()
	defer second.Unlock()
}

func tickForever() {
	for range time.Tick(time.Second) {
	}
}

func TestFailures(t *testing.T) {
	for _, c := range []struct {
		name    string
		kind    sim.Kind
		message string
		options []sim.Option
		body    func(t *sim.T)
	}{
		{"testify in another goroutine", sim.Assertion, `^Should be zero, but was 1: in flight$`, nil, func(t *sim.T) {
			together(func() { require.Zero(t, 1, "in flight") })
		}},
		{"two assertions", sim.Assertion, `(?s)first.*second`, nil, func(t *sim.T) {
			t.Error("first")
			t.Error("second")
		}},
		{"lost atomic update", sim.Assertion, `Not equal`, nil, func(t *sim.T) {
			var n int32
			add := func() { atomic.StoreInt32(&n, atomic.LoadInt32(&n)+1) }
			together(add, add)
			assert.Equal(t, int32(2), n)
		}},
		{"rapid", sim.Assertion, `n is 7`, nil, func(t *sim.T) {
			if n := rapid.IntRange(0, 100).Draw(t.Rapid(), "n"); n >= 7 {
				t.Rapid().Fatalf("n is %d", n)
			}
		}},
		{"rapid Errorf", sim.Assertion, `soft`, nil, func(t *sim.T) { t.Rapid().Errorf("soft") }},
		{"Always", sim.Assertion, `probe.Always does not hold: healthy`, nil, func(*sim.T) {
			probe.Always("healthy", !probe.Fault("sick"))
		}},
		{"Invariant", sim.Assertion, `invariant does not hold: even`, nil, func(t *sim.T) {
			var n atomic.Int32
			t.Invariant("even", func() bool { return n.Load()%2 == 0 })
			n.Add(1)
			n.Add(1)
		}},
		{"Eventually", sim.Assertion, `not within 1s: ready`, nil, func(t *sim.T) {
			var ready atomic.Bool
			time.AfterFunc(time.Second+1, func() { ready.Store(true) })
			t.Eventually("ready", time.Second, ready.Load)
		}},
		{"a stall past a timer that nobody waits on", sim.Assertion, `late`, []sim.Option{clock.Stalls(time.Second)}, func(t *sim.T) {
			timeout := time.After(time.Second)
			select {
			case <-timeout:
				t.Fatal("late")
			default:
			}
		}},
		{"panic", sim.Panic, `^panic: boom$`, nil, func(*sim.T) { together(func() { panic(errors.New("boom")) }) }},
		{"nil map", sim.Panic, `assignment to entry in nil map`, nil, func(*sim.T) {
			var maps [1]map[int]int
			maps[0][1] = 1
		}},
		{"nil Mutex", sim.Panic, `nil pointer dereference`, nil, func(*sim.T) { lockBoth(new(sync.Mutex), nil) }},
		{"nil RWMutex", sim.Panic, `nil pointer dereference`, nil, func(*sim.T) {
			var locks [1]*sync.RWMutex
			locks[0].RLock()
		}},
		{"unlock of unlocked", sim.Panic, `fatal error: sync: unlock of unlocked mutex`, nil, func(*sim.T) { new(sync.Mutex).Unlock() }},
		{"RUnlock of unlocked", sim.Panic, `fatal error: sync: RUnlock of unlocked`, nil, func(*sim.T) { new(sync.RWMutex).RUnlock() }},
		{"os.Exit", sim.Panic, `os.Exit\(3\)`, nil, func(*sim.T) { os.Exit(3) }},
		{"lock order", sim.Deadlock, `lockBoth#\d waits for lock at verdicts_test.go:\d+, held by lockBoth#\d since verdicts_test.go:\d+`, nil, func(*sim.T) {
			var a, b sync.Mutex
			together(func() { lockBoth(&a, &b) }, func() { lockBoth(&b, &a) })
		}},
		{"lock order beside a ticker", sim.Deadlock, `(?s)clock moving.*held by`, []sim.Option{sim.AllowLeaks()}, func(*sim.T) {
			go tickForever()
			var a, b sync.Mutex
			together(func() { lockBoth(&a, &b) }, func() { lockBoth(&b, &a) })
		}},
		{"receive beside a ticker", sim.Deadlock, `main waits for chan receive`, []sim.Option{sim.MaxSteps(5000)}, func(*sim.T) {
			go tickForever()
			<-make(chan int)
		}},
		{"read lock re-entered", sim.Deadlock, `waits for read lock at .*, behind the writer`, nil, func(*sim.T) {
			var mu sync.RWMutex
			together(func() {
				mu.RLock()
				defer mu.RUnlock()
				mu.RLock()
				defer mu.RUnlock()
			}, func() {
				mu.Lock()
				defer mu.Unlock()
			})
		}},
		{"empty pipe", sim.Deadlock, `waits for a pipe`, nil, func(t *sim.T) {
			r, w, err := os.Pipe()
			require.NoError(t, err)
			t.Cleanup(func() { _ = w.Close() })
			_, _ = r.Read(make([]byte, 1))
		}},
		{"blocked sender", sim.Leak, `waits for chan send at verdicts_test.go:\d+, started at`, nil, func(*sim.T) {
			go func() { make(chan int) <- 1 }()
		}},
		{"ticker loop", sim.Leak, `tickForever#1`, nil, func(*sim.T) { go tickForever() }},
		{"iter.Pull not stopped", sim.Leak, `iter.Pull`, nil, func(*sim.T) {
			next, _ := iter.Pull(slices.Values([]int{1, 2}))
			next()
		}},
		{"spin", sim.Livelock, `main is spinning at verdicts_test.go`, []sim.Option{sim.MaxSteps(5000)}, func(*sim.T) {
			for never := new(atomic.Bool); !never.Load(); {
			}
		}},
		{"endless retries", sim.Livelock, `1h0m0s of virtual time`, []sim.Option{sim.MaxTime(time.Hour)}, func(*sim.T) {
			together(func() {
				for {
					time.Sleep(time.Second)
				}
			})
		}},
		{"MustReach", sim.Unreached, `"never"`, []sim.Option{sim.MustReach("often", "never")}, func(*sim.T) {
			probe.Sometimes("often", true)
			probe.Sometimes("never", false)
		}},
		{"subprocess", sim.Nondeterminism, `starting a process`, nil, func(*sim.T) { _ = exec.Command(os.Args[0], "-test.list=none").Run() }},
	} {
		t.Run(c.name, func(t *testing.T) {
			options := append(c.options, sim.Base(1))
			f := sim.Explore(t, c.body, options...).Failure
			require.NotNil(t, f)
			t.Log(f.Report)
			assert.Equal(t, c.kind, f.Kind)
			assert.Regexp(t, c.message, f.Message)
			assert.NotRegexp(t, `internal/(sched|explore)|fresh process`, f.Report)
			if c.kind != sim.Unreached {
				again := sim.Replay(t, f.Seed, c.body, options...).Failure
				require.NotNil(t, again)
				assert.Equal(t, c.kind, again.Kind)
			}
		})
	}
}

func TestCorrectProgramsPass(t *testing.T) {
	awaitTimer := func(wait func(*atomic.Bool)) func(*sim.T) {
		return func(*sim.T) {
			var rung atomic.Bool
			time.AfterFunc(time.Hour, func() { rung.Store(true) })
			for !rung.Load() {
				wait(&rung)
			}
		}
	}
	for name, body := range map[string]func(t *sim.T){
		"spin for a timer":          awaitTimer(func(*atomic.Bool) {}),
		"Gosched for a timer":       awaitTimer(func(*atomic.Bool) { runtime.Gosched() }),
		"busy counting for a timer": awaitTimer(func(*atomic.Bool) { new(atomic.Int32).Add(1) }),
		"ping-pong until a sleeper wakes": func(t *sim.T) {
			defer time.AfterFunc(time.Minute, func() { t.Error("the sleeper starved") }).Stop()
			var stop atomic.Bool
			ball := make(chan int)
			together(func() {
				defer close(ball)
				for !stop.Load() {
					ball <- 1
				}
			}, func() {
				for range ball {
				}
			}, func() {
				time.Sleep(time.Second)
				stop.Store(true)
			})
		},
		"watch the clock": func(t *sim.T) {
			start := time.Now()
			for time.Since(start) < time.Second {
			}
			assert.Less(t, time.Since(start), 2*time.Second)
		},
		"spin lock": func(*sim.T) {
			var locked atomic.Bool
			work := func() {
				for range 50 {
					for !locked.CompareAndSwap(false, true) {
					}
					locked.Store(false)
				}
			}
			together(work, work, work)
		},
		"a lock that is always taken again": func(*sim.T) {
			var mu sync.Mutex
			var done atomic.Bool
			together(func() {
				for !done.Load() {
					mu.Lock()
					time.Sleep(time.Millisecond)
					mu.Unlock()
				}
			}, func() {
				mu.Lock()
				defer mu.Unlock()
				done.Store(true)
			})
		},
		"long work beats its timeout": func(t *sim.T) {
			ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
			defer cancel()
			items := make(chan int)
			together(func() {
				defer close(items)
				for i := range 20_000 {
					items <- i
				}
			}, func() {
				for range items {
				}
			})
			assert.NoError(t, ctx.Err())
		},
		"a year beside a ticker": func(t *sim.T) {
			ticker := time.NewTicker(24 * time.Hour)
			go func() {
				for {
					select {
					case <-ticker.C:
					case <-t.Context().Done():
						return
					}
				}
			}()
			time.Sleep(365 * 24 * time.Hour)
			assert.Equal(t, "2000-12-31", time.Now().UTC().Format(time.DateOnly))
		},
		"a straggler": func(*sim.T) { go time.Sleep(time.Minute) },
		"an invariant behind a lock": func(t *sim.T) {
			var mu sync.Mutex
			var n atomic.Int32
			t.Invariant("even", func() bool {
				mu.Lock()
				defer mu.Unlock()
				return n.Load()%2 == 0
			})
			twice := func() {
				mu.Lock()
				defer mu.Unlock()
				n.Add(1)
				n.Add(1)
			}
			together(twice, twice)
		},
		"a pipe within the world": func(t *sim.T) {
			r, w, err := os.Pipe()
			require.NoError(t, err)
			together(func() {
				_, err := r.Read(make([]byte, 1))
				assert.NoError(t, err)
				_, err = r.Read(make([]byte, 1))
				assert.ErrorIs(t, err, os.ErrClosed)
			}, func() {
				_, _ = w.Write([]byte{1})
				time.Sleep(time.Second)
				assert.NoError(t, errors.Join(r.Close(), w.Close()))
			})
		},
		"Settle and Eventually": func(t *sim.T) {
			var stage atomic.Int32
			start := time.Now()
			go func() {
				stage.Store(1)
				time.Sleep(time.Second)
				stage.Store(2)
			}()
			t.Settle()
			assert.Equal(t, int32(1), stage.Load())
			t.Eventually("stage 2", time.Minute, func() bool { return stage.Load() == 2 })
			assert.Equal(t, time.Second, time.Since(start))
		},
		"a mutex reset by assignment": func(*sim.T) {
			type guarded struct{ mu sync.Mutex }
			g := new(guarded)
			g.mu.Lock()
			*g = guarded{}
			g.mu.Lock()
		},
	} {
		t.Run(name, func(t *testing.T) {
			if f := sim.Explore(t, body, sim.Base(1), sim.Runs(20), sim.MaxSteps(400_000)).Failure; f != nil {
				t.Fatal(f.Report)
			}
		})
	}
}

func TestOrderAtTheEndOfARun(t *testing.T) {
	for name, c := range map[string]struct {
		end  func(*sim.T)
		want []string
	}{
		"return":   {func(*sim.T) {}, []string{"defer", "second", "first"}},
		"Fatal":    {func(t *sim.T) { t.Fatal("stop") }, []string{"defer", "second", "first"}},
		"panic":    {func(*sim.T) { panic("stop") }, []string{"defer", "second", "first"}},
		"deadlock": {func(*sim.T) { select {} }, []string{"second", "first"}},
	} {
		t.Run(name, func(t *testing.T) {
			var order []string
			sim.Replay(t, "1", func(t *sim.T) {
				ctx := t.Context()
				t.Cleanup(func() { order = append(order, "first") })
				t.Cleanup(func() {
					if ctx.Err() != nil {
						order = append(order, "second")
					}
				})
				defer func() { order = append(order, "defer") }()
				c.end(t)
			})
			assert.Equal(t, c.want, order)
		})
	}
}
