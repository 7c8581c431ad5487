package mutate

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/model/trace"
)

// twoGoroutines is a route on which each of two goroutines is preempted once, and one fault fires.
func twoGoroutines() *Route {
	return &Route{
		inputs: choice.Script{Points: choice.AccessPoints << 5, Noise: 3, Words: []uint64{1}},
		turns: []turn{
			{task: 1, entry: 20, next: 2, preempted: true, before: visit{0, 1}},
			{task: 2, entry: 10, next: 3, preempted: true, before: visit{1, 0}},
			{task: 1, entry: 20, next: none},
			{task: 2, entry: 10, next: none},
		},
		spots: []spot{
			{hash: 100, visits: 3, site: trace.Site{File: "/src/a.go", Line: 10}},
			{hash: 101, visits: 1, site: trace.Site{File: "/src/b.go", Line: 30}},
			{hash: 102, visits: 9, site: trace.Site{File: "/src/a.go", Line: 32}, class: choice.AccessPoints},
		},
		topics:  []topic{{kind: choice.Fault, label: 5, asked: 4}, {kind: choice.Value, asked: 1}},
		answers: []answer{{at: 50, kind: choice.Fault, nth: 2, value: 1}, {at: 51, kind: choice.Value, topic: 1, value: 9}},
	}
}

func TestEditsChangeOnlyTheirPlan(t *testing.T) {
	r := twoGoroutines()
	p := r.Plan()
	require.Equal(t, []int{0, 1}, p.Preempted())

	edited := p.Clone()
	edited.PushDown(0)
	require.Equal(t, []int{1}, edited.Preempted())
	require.Equal(t, edited.due[2], edited.due[0])

	require.Equal(t, []int{1, 0}, r.FirstTurns())
	edited.Postpone(1)
	require.Equal(t, []int{2 * spacing, p.never(), 2 * spacing, p.never()}, edited.due)

	require.Equal(t, []Mark{50}, r.Faults())
	require.True(t, edited.DropAnswers(r.Faults()))
	require.False(t, edited.DropAnswers(r.Faults()))

	require.Equal(t, twoGoroutines().Plan(), p)
}

func TestVariationsKeepTheInputsAndCountTheirPreemptions(t *testing.T) {
	p := twoGoroutines().Plan()
	random := rand.New(rand.NewPCG(1, 1))
	preemptions := func(v Plan) int { return len(v.Preempted()) + len(v.breakpoints) }
	for i := range 500 {
		refitted, reshaped := p.Refit(random), p.Reshape(i%4, random)
		require.LessOrEqual(t, preemptions(refitted), 2)
		require.LessOrEqual(t, preemptions(reshaped), i%4)
		for _, v := range []Plan{refitted, reshaped} {
			require.Equal(t, p.Inputs, v.Inputs)
			require.Equal(t, 2, len(v.answers)+len(v.overrides), "a fault may move, but none comes or goes")
			for _, b := range v.breakpoints {
				require.NotEqual(t, uint64(102), b.spot, "a plain access is no point in this run")
			}
		}
	}
	require.Equal(t, twoGoroutines().Plan(), p)
}

func TestSpotsNearASiteComeNearestFirst(t *testing.T) {
	r := twoGoroutines()
	require.Equal(t, []int{2, 0}, r.spotsNear("a.go:30"))
	require.Equal(t, []int{0, 2}, r.spotsNear("a.go:1"))
	for _, site := range []string{"", "12", "a.go", "a.go:x", "c.go:30"} {
		require.Empty(t, r.spotsNear(site), site)
	}
}
