package exhaustive

import (
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/racelab/racelab/components/sourcetask"
	"github.com/racelab/racelab/sim"
	"github.com/racelab/racelab/sim/probe"
)

func TestTheReadmesBugFailsFromEveryBase(t *testing.T) {
	drain := func(t *sim.T) {
		records := sourcetask.NewSubmitted(sourcetask.LockFreeLatch)
		for offset := range rapid.Int64Range(1, 4).Draw(t.Rapid(), "records") {
			go records.Submit("orders", offset).Ack()
		}
		if records.AwaitAll(t.Context(), time.Second) {
			require.Zero(t, records.InFlight(), "drained with records in flight")
		}
	}
	for base := range uint64(20) {
		for _, bound := range []int{2, -1} {
			report := sim.Explore(t, drain, sim.Base(base), sim.Exhaustive(bound), sim.NoShrink())
			require.NotNil(t, report.Failure, "base %d: %s", base, report.Summary)
			require.False(t, report.Exhausted)
		}
	}
}

func TestFewInputsAreAllTried(t *testing.T) {
	pair := rapid.Custom(func(t *rapid.T) [2]int {
		n := rapid.IntRange(0, 2).Draw(t, "n")
		return [2]int{n, rapid.IntRange(0, n).Draw(t, "up to n")}
	})
	for name, c := range map[string]struct {
		generator *rapid.Generator[any]
		values    int
	}{
		"bool":             {rapid.Bool().AsAny(), 2},
		"one value":        {rapid.Just(7).AsAny(), 1},
		"range":            {rapid.IntRange(1, 5).AsAny(), 5},
		"as many as fit":   {rapid.Uint8Range(0, 63).AsAny(), 64},
		"negative":         {rapid.IntRange(-7, -2).AsAny(), 6},
		"both signs":       {rapid.IntRange(-4, 3).AsAny(), 8},
		"sampled":          {rapid.SampledFrom([]string{"a", "b", "c"}).AsAny(), 3},
		"one of":           {rapid.OneOf(rapid.IntRange(0, 1), rapid.IntRange(10, 12)).AsAny(), 5},
		"filter":           {rapid.IntRange(0, 9).Filter(func(n int) bool { return n%3 == 1 }).AsAny(), 3},
		"short slices":     {rapid.SliceOfN(rapid.IntRange(0, 2), 1, 3).AsAny(), 3 + 9 + 27},
		"distinct":         {rapid.SliceOfNDistinct(rapid.IntRange(0, 2), 2, 2, rapid.ID[int]).AsAny(), 6},
		"permutation":      {rapid.Permutation([]int{1, 2, 3}).AsAny(), 6},
		"one sets another": {pair.AsAny(), 6},
	} {
		t.Run(name, func(t *testing.T) {
			seen := map[string]bool{}
			report := exhaust(t, -1, func(t *sim.T) { seen[fmt.Sprint(c.generator.Draw(t.Rapid(), "v"))] = true })
			require.Len(t, seen, c.values)
			require.True(t, report.Exhausted)
			require.Contains(t, report.Summary, "for every input that rapid can draw")
		})
	}
}

func TestEveryScheduleOfEveryInputIsTried(t *testing.T) {
	type outcome struct{ add, seen int32 }
	seen := map[outcome]bool{}
	report := exhaust(t, -1, func(t *sim.T) {
		var x atomic.Int32
		add := rapid.Int32Range(1, 3).Draw(t.Rapid(), "add")
		go func() {
			x.Add(add)
			x.Add(add)
		}()
		seen[outcome{add, x.Load()}] = true
	})
	require.True(t, report.Exhausted)
	require.Len(t, seen, 9)
}

func TestManyInputsAreHeldFixedAndNamed(t *testing.T) {
	for name, generator := range map[string]*rapid.Generator[any]{
		"int":      rapid.Int().AsAny(),
		"one more": rapid.IntRange(0, 64).AsAny(),
		"float":    rapid.Float64Range(0, 1).AsAny(),
		"slice":    rapid.SliceOf(rapid.Bool()).AsAny(),
		"string":   rapid.StringN(1, 3, -1).AsAny(),
	} {
		t.Run(name, func(t *testing.T) {
			var last any
			report := exhaust(t, -1, func(t *sim.T) {
				var x atomic.Int32
				last = generator.Draw(t.Rapid(), "v")
				go x.Add(1)
				x.Add(1)
			})
			require.True(t, report.Exhausted)
			require.Contains(t, report.Summary, fmt.Sprintf("for one input only: rapid's draws could not all be listed, and were held fixed at v = %#v", last))
		})
	}
}

func TestDrawsThatDependOnTheScheduleAreNotCalledExhausted(t *testing.T) {
	racing := func(draw func(t *sim.T, isLate bool)) sim.Report {
		return exhaust(t, -1, func(t *sim.T) {
			var isLate atomic.Bool
			go isLate.Store(true)
			draw(t, isLate.Load())
		})
	}
	report := racing(func(t *sim.T, isLate bool) {
		limit := map[bool]int{false: 2, true: 3}[isLate] // both take two bits
		rapid.IntRange(0, limit).Draw(t.Rapid(), "v")
	})
	require.False(t, report.Exhausted)
	require.Contains(t, report.Summary, "what the test draws depends on the schedule")

	report = racing(func(t *sim.T, isLate bool) {
		if isLate {
			rapid.Bool().Draw(t.Rapid(), "v")
		}
	})
	require.Contains(t, report.Summary, "for one input only")

	report = racing(func(t *sim.T, _ bool) { rapid.IntRange(0, 2).Draw(t.Rapid(), "v") })
	require.True(t, report.Exhausted)
	require.Contains(t, report.Summary, "for every input that rapid can draw (3)")
}

func TestTheSummaryNamesTheLimitsThatWereMet(t *testing.T) {
	plain := exhaust(t, 1, func(*sim.T) {}).Summary
	require.Contains(t, plain, "with up to 1 preemption; map order and random numbers held fixed; off: ")
	retried := exhaust(t, 0, func(*sim.T) {
		for probe.Fault("busy") {
			time.Sleep(time.Second)
		}
	})
	require.Contains(t, retried.Summary, "each fault fired at most 3 times")
}
