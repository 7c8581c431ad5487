package shrink

import (
	"context"
	"iter"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/model/trace"
	"github.com/racelab/racelab/internal/search/mutate"
)

const (
	// Noting a route slows a run, so Near takes a new one only this often.
	resurveyEvery = 8

	// One try in so many has new noise, since the old may no longer give the same map order.
	redrawEvery = 4

	// NearestPassing keeps someone waiting for a page, so its search is short.
	maxDeletions       = 500
	maxSingleDeletions = 200 // of those, which leaves room for the other kinds
	maxVariations      = 1000
	smallVariations    = 250 // the first ones, which only add a preemption
)

// Near searches around a script that no longer fails as it did, because the code or
// racelab has changed. It returns the first run of each cause that it meets,
// unshrunk, and how many schedules it tried.
func Near(ctx context.Context, r Runner, s choice.Script, goal Goal) (found []Attempt, tried int) {
	began := time.Now()
	readings := Readings(r, s)
	nextRealigned, stop := iter.Pull(realignments(r, s))
	defer stop()
	vary, random, fits := newVarier(r, s), newRandom(), 0
	fit := func() trial {
		reading, variant := readings[fits%len(readings)], fits/len(readings)
		fits++
		if len(s.Choices) == 0 || variant >= mutate.PlainFits && random.IntN(redrawEvery) == 0 {
			reading.Noise = random.Uint64()
		}
		return try(r, reading, func() sched.Strategy { return mutate.NewFit(reading.Choices, variant) })
	}
	for goal.Allows(ctx, tried, began) {
		tried++
		// The three ways take turns, since time may be short for any.
		var t trial
		if tried%3 == 1 {
			t = fit()
		} else if realigned, ok := pullIf(tried%3 == 2, nextRealigned); ok {
			t = try(r, realigned, func() sched.Strategy { return nil })
		} else {
			t = vary.try()
		}
		if t.failure == nil || slices.ContainsFunc(found, func(a Attempt) bool { return a.Failure.Cause == t.failure.Cause }) {
			continue
		}
		a := r.With(t.inputs, t.strategy())
		a.Failure = t.failure // which may have needed state that is now gone
		if found = append(found, a); goal.EndsAt(a.Failure) {
			break
		}
	}
	return found, tried
}

func pullIf(wanted bool, next func() (choice.Script, bool)) (choice.Script, bool) {
	if !wanted {
		return choice.Script{}, false
	}
	return next()
}

// A trial is an unrecorded run, with what it takes to run it again.
type trial struct {
	inputs   choice.Script
	strategy func() sched.Strategy
	failure  *trace.Failure
}

func try(r Runner, inputs choice.Script, strategy func() sched.Strategy) trial {
	return trial{inputs, strategy, r.Fails(inputs, strategy())}
}

// Readings returns s, and, if that differs, s with the keys that its goroutines' names have today.
func Readings(r Runner, s choice.Script) []choice.Script {
	const rounds = 3 // each may bring more goroutines into being
	renamed := s
	for range rounds {
		fit := mutate.NewFit(renamed.Choices, 0)
		choices := fit.Renamed(r.With(s, fit).Trace)
		if slices.Equal(choices, renamed.Choices) {
			break
		}
		renamed.Choices = choices
	}
	if slices.Equal(s.Choices, renamed.Choices) {
		return []choice.Script{s}
	}
	return []choice.Script{renamed, s}
}

// varier tries random schedules that preempt about where an old script did.
type varier struct {
	runner Runner
	script choice.Script
	guide  *mutate.Guide
	random *rand.Rand
	tries  int

	// The routes of the script as it stands, as it fits, and of a recent try. A fault
	// that no longer fires hides the code behind it, and in that try it may have fired.
	recorded, fitted, recent mutate.Hints
}

func newVarier(r Runner, s choice.Script) *varier {
	route, _ := survey(r, s)
	fitted, _ := surveyWith(r, s, mutate.NewFit(s.Choices, 0))
	hints := mutate.NewHints(s, route)
	return &varier{
		runner: r, script: s, guide: mutate.NewGuide(), random: newRandom(),
		recorded: hints, fitted: mutate.NewHints(s, fitted), recent: hints,
	}
}

// try runs one more schedule.
func (v *varier) try() trial {
	v.tries++
	from := [...]mutate.Hints{v.recorded, v.recent, v.fitted, v.recent}[v.tries%4]
	p := from.Plan(v.random)
	if v.random.IntN(redrawEvery) == 0 {
		p.Inputs.Noise = v.random.Uint64()
	}
	follow := func() sched.Strategy { return v.guide.Follow(p) }
	if v.tries%resurveyEvery != 0 {
		return try(v.runner, p.Inputs, follow)
	}
	route, failure := surveyWith(v.runner, p.Inputs, follow())
	v.recent = mutate.NewHints(v.script, route)
	return trial{p.Inputs, follow, failure}
}

// NearestPassing returns a run with the same inputs as failing that passes,
// and whose schedule differs as little and as late as it can find, or nil.
func NearestPassing(ctx context.Context, r Runner, failing Attempt) *Attempt {
	passed := func(a Attempt) bool { return a.Failure == nil && !a.Discarded }
	s := failing.Script
	for i, choices := range deletions(s.Choices) {
		if i == maxDeletions || ctx.Err() != nil {
			break
		}
		candidate := s
		candidate.Choices = choices
		if r.Fails(candidate, nil) == nil {
			a := r.Script(candidate)
			if passed(a) {
				return &a
			}
		}
	}

	// The default schedule fails too, so passing takes a choice of its own.
	route, _ := survey(r, s)
	guide, random := mutate.NewGuide(), newRandom()
	for i := 0; i < maxVariations && ctx.Err() == nil; i++ {
		p := route.Plan()
		if i < smallVariations {
			p.PreemptAnywhere(random)
		} else {
			p = p.Reshape(mutate.Geometric(random), random)
		}
		if r.Fails(p.Inputs, guide.Follow(p)) == nil {
			a := r.With(p.Inputs, guide.Follow(p))
			if passed(a) {
				return &a
			}
		}
	}
	return nil
}

// deletions yields choices with something left out: one preemption or fault,
// latest first; then ever longer tails; then one choice of another kind.
func deletions(choices []choice.Choice) iter.Seq2[int, []choice.Choice] {
	return func(yield func(int, []choice.Choice) bool) {
		n := 0
		offer := func(begin, end int) bool {
			n++
			return yield(n-1, slices.Concat(choices[:begin], choices[end:]))
		}
		major := func(c choice.Choice) bool { return isPreemption(c.Kind) || c.Kind.IsFaultOrStall() }
		for i, c := range slices.Backward(choices) {
			if major(c) && n < maxSingleDeletions && !offer(i, i+1) {
				return
			}
		}
		for tail := 1; tail < 2*len(choices); tail *= 2 {
			if !offer(max(len(choices)-tail, 0), len(choices)) {
				return
			}
		}
		for i, c := range slices.Backward(choices) {
			if !major(c) && !offer(i, i+1) {
				return
			}
		}
	}
}
