package shrink

import (
	"context"
	"iter"
	"math/rand/v2"
	"slices"

	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/model/trace"
	"github.com/racelab/racelab/internal/search/mutate"
)

const (
	// Noting a route slows a run, so Near takes a new one only this often.
	resurveyEvery = 8

	// NearestPassing keeps someone waiting for a page, so its search is short.
	maxDeletions       = 500
	maxSingleDeletions = 200 // of those, which leaves room for the other kinds
	maxVariations      = 1000
	smallVariations    = 250 // the first ones, which only add a preemption
)

// Near searches up to runs schedules around a script that no longer fails,
// usually because the code has changed, for a failure of the given kind. It
// returns the first one, unshrunk, and how many schedules it tried.
func Near(ctx context.Context, r Runner, s choice.Script, kind trace.Kind, runs int) (found *Attempt, tried int) {
	nextRealigned, stop := iter.Pull(realignments(r, s))
	defer stop()
	vary := newVarier(r, s)
	for tried < runs && ctx.Err() == nil {
		tried++
		// The two ways take turns, since time may be short for either.
		realigned, isRealigned := choice.Script{}, false
		if tried%2 == 1 {
			realigned, isRealigned = nextRealigned()
		}
		var a Attempt
		if !isRealigned {
			a = vary.try(kind)
		} else if hasKind(r.Fails(realigned, nil), kind) {
			a = r.Script(realigned)
		}
		if hasKind(a.Failure, kind) {
			return &a, tried
		}
	}
	return nil, tried
}

func hasKind(f *trace.Failure, kind trace.Kind) bool { return f != nil && f.Kind == kind }

// varier tries random schedules that preempt about where an old script did.
type varier struct {
	runner Runner
	script choice.Script
	guide  *mutate.Guide
	random *rand.Rand
	tries  int

	// A fault that no longer fires hides the code behind it. So half of the runs
	// start from a recent one, in which it may have fired.
	recorded, recent mutate.Hints
}

func newVarier(r Runner, s choice.Script) *varier {
	route, _ := survey(r, s)
	hints := mutate.NewHints(s, route)
	return &varier{runner: r, script: s, guide: mutate.NewGuide(), random: newRandom(), recorded: hints, recent: hints}
}

// try runs one more schedule, and returns it recorded if it has a failure of this kind.
func (v *varier) try(kind trace.Kind) Attempt {
	v.tries++
	from := v.recorded
	if v.tries%2 == 1 {
		from = v.recent
	}
	p := from.Plan(v.random)
	var f *trace.Failure
	if v.tries%resurveyEvery == 0 {
		var route *mutate.Route
		route, f = surveyWith(v.runner, p.Inputs, v.guide.Follow(p))
		v.recent = mutate.NewHints(v.script, route)
	} else {
		f = v.runner.Fails(p.Inputs, v.guide.Follow(p))
	}
	if !hasKind(f, kind) {
		return Attempt{}
	}
	return v.runner.With(p.Inputs, v.guide.Follow(p))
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
