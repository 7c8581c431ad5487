package choices

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/internal/engine/site"
	"github.com/racelab/racelab/internal/engine/tasks"
	"github.com/racelab/racelab/internal/engine/verdict"
	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/model/trace"
)

// recorder hears only of choices.
type recorder struct {
	Observer
	choices []choice.Choice
}

func (*recorder) Begin(View)          {}
func (*recorder) End(*verdict.Result) {}
func (r *recorder) Chose(_ *tasks.Task, c choice.Choice, _ *tasks.Task) {
	r.choices = append(r.choices, c)
}

// contrary never gives the default.
type contrary struct{ View }

func (c *contrary) Begin(v View)                       { c.View = v }
func (*contrary) Ready(*tasks.Task)                    {}
func (c *contrary) Point(*tasks.Task) *tasks.Task      { return c.Default() }
func (c *contrary) Pick(*tasks.Task, bool) *tasks.Task { return c.Tasks()[2] }
func (*contrary) Answer(q Question) uint64             { return q.N - 1 }

// play asks one question of each sort.
func play(s Strategy) (l *Log, ts *tasks.Table, result verdict.Result, made []choice.Choice) {
	l, ts = new(Log), new(tasks.Table)
	var r recorder
	ts.Begin(1)
	l.Begin(s, []Observer{&r}, NewView(ts, nil, l))
	for range 3 {
		task := ts.Add(nil, &ts.Root, nil, site.Nowhere)
		ts.Wake(task)
		l.Queued(task)
	}
	first := l.Pick(ts, &ts.Root, false, true)
	ts.Dispatch(first)
	first.Arrive(trace.OpSend, site.Nowhere, 0)
	l.Ask(first, choice.Value, NewLabel("a number"), 5, 0)
	next := l.Preempt(first)
	if l.Step(next); next != first {
		l.Switched(first, choice.Preempt, next)
	}
	l.Close(&result)
	return l, ts, result, r.choices
}

func TestRecordedChoicesGiveTheSameHash(t *testing.T) {
	_, _, original, made := play(new(contrary))
	require.Len(t, made, 3)
	require.True(t, original.HadChoice)
	_, _, replayed, again := play(NewReplay(made))
	require.Equal(t, original, replayed)
	require.Equal(t, made, again)
	for i := range made {
		_, _, other, _ := play(NewReplay(made[:i]))
		require.NotEqual(t, original.Hash, other.Hash, "with %d choices", i)
	}
}

func TestNothingIsAskedOutsideTheTrace(t *testing.T) {
	closed, ts, result, _ := play(new(contrary))
	require.Zero(t, closed.Ask(ts.Running(), choice.Value, Label{}, 5, 0))
	require.Panics(t, func() { closed.Close(&result) })

	var open Log
	open.Begin(new(contrary), nil, View{})
	require.Zero(t, open.Ask(ts.NewChecker(), choice.Value, Label{}, 5, 0))
	require.EqualValues(t, 4, open.Ask(&ts.Root, choice.Value, Label{}, 5, 0))
}

// drawing is Sampling.
type drawing struct {
	contrary
	rand *rand.Rand
}

func (*drawing) Interest() *Interest        { return new(Interest) }
func (d *drawing) Chance(odds float64) bool { return d.rand.Float64() < odds }

func TestThinnedQuestionsKeepTheirOddsAndAReplayGetsThemAll(t *testing.T) {
	const offers, odds = 100_000, 0.001
	var search, replay Log
	search.Begin(&drawing{rand: rand.New(rand.NewPCG(1, 2))}, nil, View{})
	replay.Begin(new(contrary), nil, View{})
	asked, strikes := 0, 0.0
	for range offers {
		if factor := search.Thin(odds); factor > 0 {
			asked, strikes = asked+1, strikes+odds*factor
		}
	}
	require.Less(t, asked, offers/10)
	require.InEpsilon(t, offers*odds, strikes, 0.05)
	require.Equal(t, 1.0, search.Thin(0.5))
	require.Equal(t, 1.0, replay.Thin(0))
}
