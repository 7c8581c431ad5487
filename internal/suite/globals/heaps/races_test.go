//go:build race

package heaps

import (
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/racelab/racelab/sim"
)

var (
	beat    atomic.Int64
	ready   atomic.Pointer[int]
	mutex   sync.Mutex
	turn    = make(chan bool, 1)
	count   int
	mixed   int64
	pair    struct{ a, b int }
	buffer  = make([]byte, 64)
	entries = map[int]int{}
)

// The two jobs of each process are a second apart, and all the other processes run in between.
func TestEachProcessHasItsOwnRaces(t *testing.T) {
	same := func(job func()) [2]func() { return [2]func(){job, job} }
	for name, c := range map[string]struct {
		jobs [2]func()
		racy bool
	}{
		"a word":             {same(func() { count++ }), true},
		"a struct":           {same(func() { pair = struct{ a, b int }{count, count} }), true},
		"a copy":             {same(func() { copy(buffer, "some text") }), true},
		"a map":              {same(func() { entries[1]++ }), true},
		"between two stores": {same(func() { beat.Store(1); count++; beat.Store(2) }), true},
		"half atomic":        {[2]func(){func() { atomic.AddInt64(&mixed, 1) }, func() { mixed++ }}, true},
		"beside a lock":      {[2]func(){func() { mutex.Lock(); count++; mutex.Unlock() }, func() { count++ }}, true},

		"under a lock":    {same(func() { mutex.Lock(); count++; entries[1]++; mutex.Unlock() }), false},
		"under a channel": {same(func() { turn <- true; copy(buffer, "some text"); <-turn }), false},
		"all atomic":      {same(func() { atomic.AddInt64(&mixed, 1) }), false},
		"only the first":  {[2]func(){func() { mixed = 0; atomic.AddInt64(&mixed, 1) }, func() {}}, false},
		"published": {[2]func(){func() { count = 1; ready.Store(new(7)) }, func() {
			if *ready.Load() == 7 {
				count++
			}
		}}, false},
	} {
		for _, racer := range []string{"body", "b", "all"} {
			t.Run(name+" in "+racer, func(t *testing.T) {
				f := sim.Explore(t, func(t *sim.T) {
					process := func(name string) {
						go c.jobs[0]()
						if name == racer || racer == "all" {
							time.AfterFunc(time.Second, c.jobs[1])
						}
					}
					for _, name := range []string{"a", "b"} {
						t.Node(name, func() { process(name) })
					}
					process("body")
					time.Sleep(time.Minute)
				}, sim.FreshGlobals(), sim.Base(1), sim.Runs(10), sim.NoShrink()).Failure
				if c.racy && (f == nil || f.Kind != sim.Race) || !c.racy && f != nil {
					t.Errorf("a race is expected: %v; the failure: %+v", c.racy, f)
				}
			})
		}
	}
}
