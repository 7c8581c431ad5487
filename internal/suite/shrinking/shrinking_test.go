package shrinking

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/racelab/racelab/clock"
	"github.com/racelab/racelab/sim"
	"github.com/racelab/racelab/sim/probe"
)

// find explores body until it fails. The time allowed for shrinking is so long
// that only the count of attempts ends it.
func find(t *testing.T, base uint64, body func(*sim.T), opts ...sim.Option) *sim.Failure {
	t.Helper()
	opts = append([]sim.Option{sim.Base(base), sim.Runs(20_000), sim.Workers(1), sim.ShrinkTime(5 * time.Minute)}, opts...)
	report := sim.Explore(t, body, opts...)
	require.NotNil(t, report.Failure, "nothing found from base %d", base)
	return report.Failure
}

// increments has n goroutines add one to a counter each, not atomically, and
// returns how many updates were lost.
func increments(n int) int {
	var counter atomic.Int64
	var wg sync.WaitGroup
	for range n {
		wg.Go(func() { counter.Store(counter.Load() + 1) })
	}
	wg.Wait()
	return n - int(counter.Load())
}

type smallest struct {
	name        string
	body        func(*sim.T)
	options     []sim.Option
	message     string
	preemptions int
	faults      int
	stalls      int
}

var cases = []smallest{
	{name: "number", message: "<1000>", body: func(t *sim.T) {
		if n := rapid.IntRange(0, 1_000_000).Draw(t.Rapid(), "n"); n >= 1000 {
			t.Fatalf("<%d>", n)
		}
	}},
	{name: "negative number", message: "<-38>", body: func(t *sim.T) {
		if n := rapid.Int().Draw(t.Rapid(), "n"); n < -37 {
			t.Fatalf("<%d>", n)
		}
	}},
	{name: "filtered number", message: "<3>", body: func(t *sim.T) {
		odd := rapid.IntRange(0, 100).Filter(func(n int) bool { return n%2 == 1 })
		if n := odd.Draw(t.Rapid(), "n"); n > 1 {
			t.Fatalf("<%d>", n)
		}
	}},
	{name: "slice", message: "<[0 0 50]>", body: func(t *sim.T) {
		if s := rapid.SliceOf(rapid.IntRange(0, 999)).Draw(t.Rapid(), "s"); len(s) >= 3 && s[len(s)-1] >= 50 {
			t.Fatalf("<%v>", s)
		}
	}},
	{name: "full slices", message: "<[0] [0] 7>", body: func(t *sim.T) {
		short := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) int { return rapid.IntRange(0, 9).Draw(t, "") }), 1, 2)
		a, b := short.Draw(t.Rapid(), "a"), short.Draw(t.Rapid(), "b")
		if n := rapid.IntRange(0, 100).Draw(t.Rapid(), "n"); n >= 7 {
			t.Fatalf("<%v %v %d>", a, b, n)
		}
	}},
	{name: "nested slices", message: "<[[9]]>", body: func(t *sim.T) {
		s := rapid.SliceOf(rapid.SliceOf(rapid.IntRange(0, 99))).Draw(t.Rapid(), "s")
		if slices.ContainsFunc(slices.Concat(s...), func(n int) bool { return n >= 9 }) {
			t.Fatalf("<%v>", s)
		}
	}},
	{name: "count then values", message: "<[90]>", body: func(t *sim.T) {
		var s []int
		for range rapid.IntRange(1, 20).Draw(t.Rapid(), "count") {
			s = append(s, rapid.IntRange(0, 999).Draw(t.Rapid(), "value"))
		}
		if slices.Max(s) >= 90 {
			t.Fatalf("<%v>", s)
		}
	}},
	{name: "state machine", message: "<[open write close write]>", body: func(t *sim.T) {
		var log []string
		actions := map[string]func(*rapid.T){}
		for _, name := range []string{"open", "write", "close", "sync"} {
			actions[name] = func(*rapid.T) { log = append(log, name) }
		}
		t.Rapid().Repeat(actions)
		want := []string{"open", "write", "close", "write"}
		for _, name := range log {
			if len(want) > 0 && name == want[0] {
				want = want[1:]
			}
		}
		if len(want) == 0 {
			t.Fatalf("<%v>", log)
		}
	}},
	{name: "lost update", message: "<2 workers>", preemptions: 1, body: func(t *sim.T) {
		if n := rapid.IntRange(1, 30).Draw(t.Rapid(), "workers"); increments(n) > 0 {
			t.Fatalf("<%d workers>", n)
		}
	}},
	{name: "many lost updates", message: "<6 workers>", preemptions: 1, body: func(t *sim.T) {
		// One goroutine that is held throughout undoes the work of all the others.
		if n := rapid.IntRange(1, 12).Draw(t.Rapid(), "workers"); increments(n) >= 5 {
			t.Fatalf("<%d workers>", n)
		}
	}},
	{name: "three races", message: "<all lost>", preemptions: 3, body: func(t *sim.T) {
		if increments(3) > 0 && increments(3) > 0 && increments(3) > 0 { //nolint:staticcheck // each call is a race of its own
			t.Fatalf("<all lost>")
		}
	}},
	{name: "order alone", message: "<[3 2 1 0]>", body: func(t *sim.T) {
		done := make(chan int, 4)
		for i := range 4 {
			go func() { done <- i }()
		}
		if order := []int{<-done, <-done, <-done, <-done}; slices.Equal(order, []int{3, 2, 1, 0}) {
			t.Fatalf("<%v>", order)
		}
	}},
	{name: "faults", message: "<2 writes>", faults: 2, body: func(t *sim.T) {
		writes := rapid.IntRange(0, 40).Draw(t.Rapid(), "writes")
		failed := 0
		for range writes {
			probe.Fault("slow disk")
			if probe.Fault("write error") {
				failed++
			}
		}
		if failed >= 2 {
			t.Fatalf("<%d writes>", writes)
		}
	}},
	{name: "values, a fault and a race", message: "<[2]>", preemptions: 1, faults: 1, body: func(t *sim.T) {
		batches := rapid.SliceOf(rapid.IntRange(0, 6)).Draw(t.Rapid(), "batches")
		lost := 0
		for _, n := range batches {
			if probe.Fault("fallback") {
				lost += increments(n)
			}
		}
		if lost > 0 {
			t.Fatalf("<%v>", batches)
		}
	}},
	{name: "stall", message: "<timed out>", stalls: 1, options: []sim.Option{clock.Stalls(time.Minute)}, body: func(t *sim.T) {
		timeout := time.After(time.Second)
		done := make(chan int, 1)
		go func() { done <- increments(3) }()
		select {
		case <-done:
		case <-timeout:
			t.Fatalf("<timed out>")
		}
	}},
}

func TestSmallest(t *testing.T) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			for base := range uint64(bases(2, 30)) {
				f := find(t, base+1, c.body, c.options...)
				require.Contains(t, f.Message, c.message, "base %d", base+1)
				require.Equal(t, [2]int{c.preemptions, c.faults}, [2]int{f.Preemptions, f.Faults}, "preemptions and faults, base %d", base+1)
				require.Equal(t, c.stalls, strings.Count(saved(t, f), "\nstall "), "stalls, base %d", base+1)
			}
		})
	}
}

func TestTheFailureStaysTheSame(t *testing.T) {
	body := func(t *sim.T) {
		n := rapid.IntRange(0, 1<<20).Draw(t.Rapid(), "n")
		if n >= 500 {
			t.Fatalf("large <%d>", n)
		}
		if n == 499 || n == 256 {
			t.Fatalf("another bug")
		}
	}
	for base := range uint64(5) {
		require.Contains(t, find(t, base+1, body, sim.NoShrink()).Message, "large")
		require.Regexp(t, `large <\d{3}>`, find(t, base+1, body).Message)
	}
}

func TestShrinkingRepeats(t *testing.T) {
	body := func(t *sim.T) {
		for i, n := range rapid.SliceOf(rapid.IntRange(0, 9)).Draw(t.Rapid(), "batches") {
			require.Zero(t, increments(n), fmt.Sprint("batch ", i))
		}
	}
	first, second := find(t, 7, body), find(t, 7, body)
	require.Equal(t, saved(t, first), strings.Replace(saved(t, second), "call 1\n", "", 1))
}
