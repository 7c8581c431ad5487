package shrink

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/model/trace"
)

func choicesOf(kinds ...choice.Kind) []choice.Choice {
	var choices []choice.Choice
	for i, k := range kinds {
		choices = append(choices, choice.Choice{Position: choice.Position{Kind: k}, Step: i, Answer: 1})
	}
	return choices
}

// wordTest is a Runner with no goroutines, whose verdict depends on its words alone.
type wordTest struct {
	verdict func(words []uint64) (cause string)
	scripts []choice.Script // all that it was given
}

func (w *wordTest) Fails(s choice.Script, _ sched.Strategy) *trace.Failure {
	w.scripts = append(w.scripts, s)
	if cause := w.verdict(s.Words); cause != "" {
		return &trace.Failure{Kind: trace.Assertion, Cause: cause}
	}
	return nil
}

func (w *wordTest) With(s choice.Script, st sched.Strategy) Attempt {
	return Attempt{Script: s, Failure: w.Fails(s, st)}
}

func (w *wordTest) Script(s choice.Script) Attempt { return w.With(s, nil) }

func twoFailures(words []uint64) string {
	switch {
	case words[1] >= 1234:
		return "large"
	case words[1] >= 10:
		return "small"
	}
	return ""
}

func TestShrinkFindsTheLeastValueWithTheSameCause(t *testing.T) {
	test := &wordTest{verdict: twoFailures}
	best := Shrink(t.Context(), test, test.Script(choice.Script{Words: []uint64{77, 1 << 40, 5}}), Aids{})
	require.Equal(t, []uint64{0, 1234, 0}, best.Script.Words)
	require.Equal(t, "large", best.Failure.Cause)
}

func TestEveryScriptKeepsItsPoints(t *testing.T) {
	const otherPoints = choice.AccessPoints << 5
	original := choice.Script{Points: choice.AccessPoints | otherPoints, Noise: 3, Words: []uint64{1, 5000}, Choices: choicesOf(choice.Value)}
	test := &wordTest{verdict: twoFailures}
	failing := test.Script(original)

	require.Nil(t, NearestPassing(t.Context(), test, failing))
	_, tried := Near(t.Context(), test, original, Goal{Failure: &trace.Failure{Kind: trace.Deadlock}, Enough: trace.Moved, Runs: 20, LeastRuns: 20})
	require.Equal(t, 20, tried)
	for _, s := range test.scripts {
		require.Equal(t, original.Points, s.Points)
	}

	test.scripts = nil
	require.Equal(t, otherPoints, Shrink(t.Context(), test, failing, Aids{}).Script.Points, "only plain-memory points may go")
	for _, s := range test.scripts {
		require.Equal(t, original.Noise, s.Noise)
		require.True(t, s.Points.Has(otherPoints))
	}
}

func TestCompareFollowsTheOrderOfPreference(t *testing.T) {
	simplestFirst := []Attempt{
		{Steps: 1},
		{Steps: 900},
		{Script: choice.Script{Choices: choicesOf(choice.Pick, choice.Value)}},
		{Script: choice.Script{Points: choice.AccessPoints}},
		{Script: choice.Script{Words: []uint64{1}}},
		{Script: choice.Script{Words: []uint64{9}}},
		{Script: choice.Script{Words: []uint64{0, 0}}},
		{Script: choice.Script{Choices: choicesOf(choice.Stall)}},
		{Script: choice.Script{Choices: choicesOf(choice.Fault, choice.Chance)}},
		{Script: choice.Script{Choices: choicesOf(choice.Preempt)}},
	}
	for i, a := range simplestFirst {
		for j, b := range simplestFirst {
			require.Equal(t, i < j, compare(a, b) < 0, "attempts %d and %d", i, j)
		}
	}
}

func TestBisectRemovesAllThatCanGoInFewOffers(t *testing.T) {
	items := make([]int, 1000)
	for i := range items {
		items[i] = i
	}
	needed := func(item int) bool { return item == 3 || item == 700 }
	offers := 0
	s := &shrinker{runsLeft: 1, ctx: t.Context()}
	s.bisect(0, len(items), func(lo, hi int) bool {
		offers++
		if slices.ContainsFunc(items[lo:hi], needed) {
			return false
		}
		items = slices.Delete(items, lo, hi)
		return true
	})
	require.Equal(t, []int{3, 700}, items)
	require.LessOrEqual(t, offers, 2*2*10, "two offers at each of ten levels, for each of two items")
}

func TestBudgetCountsStepsWithinLimits(t *testing.T) {
	b := budget{steps: 100_000, minRuns: 5, maxRuns: 500}
	require.Equal(t, 500, b.runs(0))
	require.Equal(t, 100, b.runs(1000-runOverhead))
	require.Equal(t, 5, b.runs(1_000_000))
}

func TestDeletionsBeginWithTheLatestPreemptionOrFault(t *testing.T) {
	var kept [][]int
	for _, choices := range deletions(choicesOf(choice.Preempt, choice.Pick, choice.Fault)) {
		steps := []int{}
		for _, c := range choices {
			steps = append(steps, c.Step)
		}
		kept = append(kept, steps)
	}
	require.Equal(t, [][]int{{0, 1}, {1, 2}, {0, 1}, {0}, {}, {0, 2}}, kept)
}

func TestSpansGiveListsAndRoles(t *testing.T) {
	const element = "int" + elementSuffix
	spans := []choice.Span{ // a list of two numbers, then a coin
		{Begin: 0, End: 3, Label: element}, {Begin: 0, End: 1, Label: coinLabel}, {Begin: 1, End: 2, Label: widthLabel},
		{Begin: 3, End: 6, Label: element}, {Begin: 3, End: 4, Label: coinLabel}, {Begin: 4, End: 5, Label: widthLabel},
		{Begin: 6, End: 7, Label: element}, {Begin: 6, End: 7, Label: coinLabel},
		{Begin: 7, End: 8, Label: coinLabel},
	}
	require.Equal(t, []choice.Span{spans[0], spans[3]}, nextList(spans, 0))
	require.Empty(t, nextList(spans, 1), "the rest of a list is no list of its own")
	require.Equal(t, []role{elementCoin, width, number, elementCoin, width, number, elementCoin, coin}, rolesOf(spans, 8))
	require.True(t, isWidth(spans, 4))
	require.False(t, isWidth(spans, 3))
	require.False(t, isWidth(spans, 5))
}
