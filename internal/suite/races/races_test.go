//go:build race

package races

import (
	"bytes"
	"context"
	"fmt"
	"iter"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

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

// Nothing that the engine does between two writes may order them.
func TestNoRaceIsHidden(t *testing.T) {
	for name, between := range map[string]func(*sim.T){
		"nothing":       func(*sim.T) {},
		"sleep":         func(*sim.T) { time.Sleep(time.Second) },
		"log":           func(t *sim.T) { t.Log("here") },
		"fmt":           func(*sim.T) { _ = fmt.Sprint(1, 2) },
		"Helper":        func(t *sim.T) { t.Helper() },
		"probes":        func(*sim.T) { probe.Sometimes("x", probe.Fault("y")) },
		"private lock":  func(*sim.T) { new(sync.Mutex).Lock() },
		"private chan":  func(*sim.T) { make(chan int, 1) <- 1 },
		"private timer": func(*sim.T) { time.NewTimer(time.Second).Stop() },
	} {
		t.Run(name, func(t *testing.T) {
			body := func(t *sim.T) {
				n := 0
				write := func() {
					between(t)
					n++
					between(t)
				}
				together(write, write)
			}
			r := sim.Explore(t, body, sim.Base(1), sim.Runs(1))
			require.NotNil(t, r.Failure)
			assert.Equal(t, sim.Race, r.Failure.Kind)
			assert.Regexp(t, `^data race: \w+ at races_test.go:\d+, previous write at races_test.go:\d+`, r.Failure.Message)
			assert.Zero(t, r.Failure.Preemptions)
			again := sim.Replay(t, r.Failure.Seed, body).Failure
			require.NotNil(t, again)
			assert.Equal(t, sim.Race, again.Kind)
		})
	}
}

var acrossRuns int

func TestNoRaceIsCaused(t *testing.T) {
	for name, body := range map[string]func(t *sim.T){
		"locks": func(*sim.T) {
			var mu sync.RWMutex
			cond, n := sync.NewCond(&mu), 0
			together(func() {
				mu.Lock()
				defer mu.Unlock()
				n++
				cond.Broadcast()
			}, func() {
				mu.Lock()
				defer mu.Unlock()
				for n == 0 {
					cond.Wait()
				}
			}, func() {
				if mu.TryRLock() {
					defer mu.RUnlock()
					_ = fmt.Sprint(n)
				}
			})
		},
		"atomics, timers and contexts": func(t *sim.T) {
			var published atomic.Pointer[int]
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			defer cancel()
			n := 1
			time.AfterFunc(time.Millisecond, func() {
				n++
				published.Store(&n)
			})
			<-ctx.Done()
			*published.Load() = 0
		},
		"pools, maps and Pull": func(*sim.T) {
			pool := sync.Pool{New: func() any { return new(int) }}
			var m sync.Map
			table := map[int]int{}
			for i := range 50 {
				table[i] = i
			}
			work := func() {
				n := pool.Get().(*int)
				for k := range table {
					*n += k
				}
				m.Store(fmt.Sprint(*n), 1)
				pool.Put(n)
				m.Range(func(_, _ any) bool { return true })
				next, stop := iter.Pull(slices.Values([]int{1, 2}))
				defer stop()
				next()
			}
			together(work, work, work)
		},
		"T from every goroutine": func(t *sim.T) {
			use := func() {
				n := 1
				t.Helper()
				t.Logf("%v", struct{ n int }{n})
				t.Cleanup(func() { n++ })
				probe.Sometimes(fmt.Sprint("name", n), probe.Fault("fault"))
				assert.NoError(t, t.Context().Err())
			}
			together(use, use, func() { rapid.SliceOf(rapid.String()).Draw(t.Rapid(), "s") })
		},
		"Settle and Invariant": func(t *sim.T) {
			n := 0
			t.Invariant("small", func() bool { return fmt.Sprint(n) != "9" })
			go func() {
				n++
				<-t.Context().Done()
			}()
			t.Settle()
			n++
		},
		"a node's disk": func(t *sim.T) {
			disk := 0
			node := t.Node("a", func() {
				for {
					disk++
					time.Sleep(time.Second)
				}
			})
			time.Sleep(time.Second)
			node.Restart()
			time.Sleep(time.Second)
			node.Crash()
			disk++
		},
		"killed goroutines and the next run": func(*sim.T) {
			go func() {
				acrossRuns++
				select {}
			}()
		},
	} {
		t.Run(name, func(t *testing.T) {
			if f := sim.Explore(t, body, sim.Base(1), sim.Runs(300), sim.AllowLeaks()).Failure; f != nil {
				t.Fatal(f.Report)
			}
		})
	}
}

func TestOneRaceDoesNotHideTheNext(t *testing.T) {
	body := func(*sim.T) {
		var early, late int
		var text bytes.Buffer
		first := func() { early++ }
		together(first, first)
		second := func() {
			text.WriteString("x")
			late++
		}
		together(second, second)
	}
	found := map[string]*sim.Failure{}
	for base := range uint64(12) {
		f := sim.Explore(t, body, sim.Base(base), sim.Runs(1)).Failure
		require.NotNil(t, f)
		line := regexp.MustCompile(`races_test.go:\d+`).FindString(f.Message)
		found[line] = f
	}
	require.Len(t, found, 3)
	inBuffer := 0
	for line, f := range found {
		file := filepath.Join(t.TempDir(), "race.seed")
		require.NoError(t, f.Save(file))
		assert.Regexp(t, `^data race: \w+ at `+line, sim.Replay(t, file, body).Failure.Message)
		if strings.Contains(f.Message, line+" (inside bytes.(*Buffer)") {
			inBuffer++
		}
	}
	assert.Equal(t, 1, inBuffer)
}
