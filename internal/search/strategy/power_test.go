package strategy

import (
	"runtime"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/racelab/racelab/internal/build/twin"
	"github.com/racelab/racelab/internal/engine/sched"
)

func init() { twin.Handover() }

// A program reports whether its run hit the bug.
type program func() bool

func runSeed(t *testing.T, s *Seeded, seed uint64, p program) (hit bool, result sched.Result) {
	if err := twin.Err(); err != nil {
		t.Fatal(err)
	}
	s.Reset(seed)
	var outcome atomic.Bool
	result = sched.Run(&sched.Config{Body: func() { outcome.Store(p()) }, Strategy: s, Points: s.Points()})
	if result.Failure != nil {
		t.Fatalf("seed %x: %s", seed, result.Failure.Message)
	}
	return outcome.Load(), result
}

// hits counts how many of 200 runs of one strategy hit the bug.
func hits(t *testing.T, k kind, p program, horizon int) (n int) {
	s, r := NewSeeded(), generator(k)
	for range 200 {
		b := seedBits(r.next()).withKind(k).withAccesses(false).withFocus(everywhere)
		if k == kindPCT {
			b = b.withHorizon(horizon)
		}
		if hit, _ := runSeed(t, s, b.seed(), p); hit {
			n++
		}
	}
	return n
}

func together(fs ...func()) {
	var wg sync.WaitGroup
	for _, f := range fs {
		wg.Go(f)
	}
	wg.Wait()
}

// readsAt is hit if a reader's one step comes just after step at of a writer's n.
func readsAt(at, n int32) program {
	return func() bool {
		var count, seen atomic.Int32
		together(func() {
			for range n {
				count.Add(1)
			}
		}, func() { seen.Store(count.Load()) })
		return seen.Load() == at
	}
}

// afterPrivateWork is hit if a reader's step falls between two that end a writer's long work.
func afterPrivateWork(n int) program {
	return func() bool {
		var private, state, seen atomic.Int32
		together(func() {
			for range n {
				private.Add(1)
			}
			state.Store(1)
			state.Store(2)
		}, func() { seen.Store(state.Load()) })
		return seen.Load() == 1
	}
}

// allInside is hit if twelve goroutines each take a first step before any takes its second.
func allInside() bool {
	var inside, most atomic.Int32
	together(slices.Repeat([]func(){func() {
		n := inside.Add(1)
		inside.Add(-1)
		if n == 12 {
			most.Store(n)
		}
	}}, 12)...)
	return most.Load() == 12
}

// Uniform random must win a coin toss for each step that a goroutine is kept
// waiting, so it hits none of these: the best odds are about 1 in 10^4.
func TestEachStrategyFindsWhatUniformRandomMisses(t *testing.T) {
	for _, c := range []struct {
		name    string
		kind    kind
		program program
		least   int // of 200; about half of what the odds give
	}{
		// The writer is first (1/2), and one of 2.5 change points in 32 is the right one.
		{"pct", kindPCT, readsAt(25, 30), 3},
		// The reader's priority is the lowest of 32.
		{"pos", kindPOS, func() bool { return lastOfAll(30) }, 3},
		// Of four sites, the reader's is below two and above one: 1/12, less for redraws.
		{"site order", kindSiteOrder, afterPrivateWork(500), 4},
		// A demotion at the second store (1/3 on average), with the reader behind until then.
		{"rare", kindRare, afterPrivateWork(500), 2},
		// The reader is starved and the writer is not: 3/16 of the runs that pick on goroutines.
		{"starve", kindStarve, readsAt(100, 100), 10},
		// One run in seven or so switches at one step in 32 or fewer.
		{"walk", kindWalk, readsAt(30, 30), 5},
		{"lockstep", kindLockstep, allInside, 200},
	} {
		t.Run(c.name, func(t *testing.T) {
			if n := hits(t, kindUniform, c.program, 0); n > 0 {
				t.Errorf("uniform random hit it %d times in 200", n)
			}
			if n := hits(t, c.kind, c.program, 32); n < c.least {
				t.Errorf("hit it %d times in 200, want at least %d", n, c.least)
			}
		})
	}
}

// lastOfAll is hit if one goroutine's step comes after n unrelated steps of another.
func lastOfAll(n int) bool {
	var private, done, seen atomic.Int32
	together(func() {
		for range n {
			private.Add(1)
		}
		done.Store(1)
	}, func() { seen.Store(done.Load()) })
	return seen.Load() == 1
}

// search returns the seeds of some runs, and what each did.
func search(t *testing.T, base uint64, from, to int, p program) (seeds, hashes []uint64, found int) {
	s := NewSeeded()
	search := NewSearch(base, s, Options{})
	for run := from; run < to; run++ {
		seed := search.Seed(run)
		hit, result := runSeed(t, s, seed, p)
		seeds, hashes = append(seeds, seed), append(hashes, result.Hash)
		if hit {
			found++
		}
	}
	return seeds, hashes, found
}

// Only a seed that carries the site and its count can stop the writer just
// before the last of 2,000 steps. Blind, that is 1 run in some 10,000.
func TestFeedbackAimsAtTheLastTurnOfALoop(t *testing.T) {
	if _, _, found := search(t, 1, 0, 4*Batch, readsAt(1999, 2000)); found < 2 {
		t.Errorf("hit it %d times in %d runs, want at least 2", found, 4*Batch)
	}
}

// littering allocates the objects that it shares, so that the collector can reuse their addresses.
func littering() bool {
	for range 10 {
		var mu sync.Mutex
		count, results := new(atomic.Int32), make(chan int32, 2)
		work := func() {
			mu.Lock()
			defer mu.Unlock()
			results <- count.Add(1)
		}
		together(work, work, func() { count.Load() })
	}
	return false
}

func TestASeedDecidesItsRunAndABatchItsSeeds(t *testing.T) {
	seeds, hashes, _ := search(t, 7, 0, 2*Batch, littering)
	if distinct := len(slices.Compact(slices.Sorted(slices.Values(hashes)))); distinct < Batch {
		t.Errorf("%d runs gave only %d schedules", len(hashes), distinct)
	}
	for i, seed := range slices.Backward(seeds) {
		if _, result := runSeed(t, NewSeeded(), seed, littering); result.Hash != hashes[i] {
			t.Fatalf("seed %x of run %d gives another run by itself", seed, i)
		}
	}
	defer debug.SetGCPercent(debug.SetGCPercent(1))
	if alone, _, _ := search(t, 7, Batch, 2*Batch, littering); !slices.Equal(alone, seeds[Batch:]) {
		t.Error("the second batch has other seeds without the first, and with a busy collector")
	}
}

func TestSpinnersCannotStarveWhatTheyWaitFor(t *testing.T) {
	spin := func() bool {
		var flag atomic.Bool
		wait := func() {
			for !flag.Load() {
				runtime.Gosched()
			}
		}
		together(wait, wait, func() { flag.Store(true) })
		return false
	}
	s := NewSeeded()
	for seed := range uint64(1000) {
		// The world would step in by itself, but only after thousands of steps.
		if _, result := runSeed(t, s, seed, spin); result.Steps > 300 {
			t.Fatalf("seed %x (kind %d) took %d steps", seed, bitsOf(seed).kind(), result.Steps)
		}
	}
}

// idler is a strategy that answers with the least work there is.
type idler struct{}

func (idler) Begin(sched.View)                   {}
func (idler) Ready(*sched.Task)                  {}
func (idler) Point(t *sched.Task) *sched.Task    { return t }
func (idler) Pick(*sched.Task, bool) *sched.Task { return nil }
func (idler) Answer(sched.Question) uint64       { return 0 }

func TestSearchAllocatesNothingOnceWarm(t *testing.T) {
	p, s := afterPrivateWork(20), NewSeeded()
	search(t, 1, 0, 1, p)
	mix, run := NewSearch(1, s, Options{}), 0
	batch := func(with sched.Strategy) func() {
		config := sched.Config{Body: func() { p() }, Strategy: with}
		return func() {
			for range Batch {
				s.Reset(mix.Seed(run))
				run++
				sched.Run(&config)
			}
		}
	}
	inert, searching := testing.AllocsPerRun(4, batch(idler{})), testing.AllocsPerRun(4, batch(s))
	if searching > inert+Batch/16 { // the runtime's own caches add a few
		t.Errorf("a batch allocates %.0f times, and %.0f with no strategy", searching, inert)
	}
}
