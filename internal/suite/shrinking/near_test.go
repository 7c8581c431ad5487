package shrinking

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/racelab/racelab/internal/engine/choices"
	"github.com/racelab/racelab/internal/engine/record"

	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/internal/build/twin"
	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/model/trace"
	"github.com/racelab/racelab/internal/search/shrink"
	"github.com/racelab/racelab/internal/search/strategy"
	"github.com/racelab/racelab/sim/probe"
)

// program is a shrink.Runner for a body that draws nothing.
type program struct {
	body func()
	runs int
}

func (p *program) run(s choice.Script, st sched.Strategy, recorded bool) shrink.Attempt {
	if st == nil {
		st = choices.NewReplay(s.Choices)
	}
	p.runs++
	cfg := sched.Config{Body: p.body, Strategy: st, Noise: s.Noise, Points: s.Points}
	if recorded {
		cfg.Observers = []sched.Observer{record.New()}
	}
	r := sched.Run(&cfg)
	s.Choices = r.Choices
	return shrink.Attempt{Script: s, Failure: r.Failure, Discarded: r.Discarded, Steps: r.Steps, Trace: r.Trace}
}

func (p *program) Script(s choice.Script) shrink.Attempt { return p.run(s, nil, true) }

func (p *program) With(s choice.Script, st sched.Strategy) shrink.Attempt { return p.run(s, st, true) }

func (p *program) Fails(s choice.Script, st sched.Strategy) *trace.Failure {
	return p.run(s, st, false).Failure
}

// failing returns the first run that fails, as the search found it.
func (p *program) failing(t testing.TB, accesses bool) shrink.Attempt {
	require.NoError(t, twin.Err())
	st := strategy.NewSeeded()
	for i := range uint64(20_000) {
		st.Reset(choice.Mix(i))
		s := choice.Script{Noise: i}
		if accesses {
			s.Points = choice.AccessPoints
		}
		if p.Fails(s, st) != nil {
			st.Reset(choice.Mix(i))
			return p.With(s, st)
		}
	}
	t.Fatal("no run failed")
	return shrink.Attempt{}
}

func preemptions(a shrink.Attempt) int {
	return a.Script.Count(func(k choice.Kind) bool { return k == choice.Preempt })
}

// retried loses an update when a fault and a preemption meet. Extra steps come
// first, as after an edit.
func retried(extra int, fixed bool) *program {
	return &program{body: func() {
		var counter, other atomic.Int64
		var wg sync.WaitGroup
		for range 2 {
			wg.Go(func() {
				for range extra {
					other.Add(1)
				}
				if probe.Fault("slow path") && !fixed {
					counter.Store(counter.Load() + 1)
				} else {
					counter.Add(1)
				}
			})
		}
		wg.Wait()
		probe.Always("no update is lost", counter.Load() == 2)
	}}
}

func anyOf(kind trace.Kind, runs int) shrink.Goal {
	return shrink.Goal{Failure: &trace.Failure{Kind: kind}, Enough: trace.Same, Runs: runs, LeastRuns: runs}
}

func TestNearTellsAShiftedRaceFromAFix(t *testing.T) {
	before := retried(0, false)
	script := shrink.Shrink(t.Context(), before, before.failing(t, false), shrink.Aids{}).Script

	shifted := retried(40, false)
	require.Nil(t, shifted.Script(script).Failure)
	found, tried := shrink.Near(t.Context(), shifted, script, anyOf(trace.Assertion, 200))
	require.Len(t, found, 1)
	require.Less(t, tried, 200)
	require.Equal(t, found[0].Failure.Cause, shifted.Script(found[0].Script).Failure.Cause)

	found, tried = shrink.Near(t.Context(), shifted, script, anyOf(trace.Deadlock, 200))
	require.Len(t, found, 1, "another failure is kept")
	require.Equal(t, 200, tried, "but does not end the search")

	found, tried = shrink.Near(t.Context(), retried(40, true), script, anyOf(trace.Assertion, 200))
	require.Empty(t, found)
	require.Equal(t, 200, tried)
}

func TestNearestPassing(t *testing.T) {
	p := retried(3, false)
	failing := shrink.Shrink(t.Context(), p, p.failing(t, false), shrink.Aids{})
	passing := shrink.NearestPassing(t.Context(), p, failing)
	require.NotNil(t, passing)
	require.Nil(t, passing.Failure)
	require.Zero(t, preemptions(*passing))
	require.Equal(t, 1, passing.Script.Count(choice.Kind.IsFault), "only the preemption should differ")

	byDefault := &program{body: func() {
		var done atomic.Bool
		go func() { done.Store(true) }()
		probe.Always("done", done.Load())
	}}
	passing = shrink.NearestPassing(t.Context(), byDefault, byDefault.Script(choice.Script{}))
	require.NotNil(t, passing)
	require.Equal(t, 1, preemptions(*passing))

	always := &program{body: func() { panic("always") }}
	require.Nil(t, shrink.NearestPassing(t.Context(), always, always.Script(choice.Script{})))
}

func TestAccessPointsGoUnlessNeeded(t *testing.T) {
	p := retried(3, false)
	require.Zero(t, shrink.Shrink(t.Context(), p, p.failing(t, true), shrink.Aids{}).Script.Points)
}

func TestAPassedDeadlineCostsNoRuns(t *testing.T) {
	p := retried(3, false)
	failing := p.failing(t, false)
	p.runs = 0
	ended, end := context.WithCancel(t.Context())
	end()
	require.Equal(t, failing, shrink.Shrink(ended, p, failing, shrink.Aids{}))
	require.Zero(t, p.runs)
}
