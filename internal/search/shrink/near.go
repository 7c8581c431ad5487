package shrink

import (
	"iter"
	"slices"
	"time"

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
func Near(r Runner, s choice.Script, kind trace.Kind, runs int, deadline time.Time) (found *Attempt, tried int) {
	route, _ := survey(r, s)
	guide, random := mutate.NewGuide(), newRandom()
	// A fault that no longer fires hides the code behind it. So half of the runs
	// start from a recent one, in which it may have fired.
	recorded := mutate.NewHints(s, route)
	recent := recorded
	for tried < runs && time.Now().Before(deadline) {
		tried++
		from := recorded
		if tried%2 == 1 {
			from = recent
		}
		p := from.Plan(random)
		var f *trace.Failure
		if tried%resurveyEvery == 0 {
			route, f = surveyWith(r, p.Inputs, guide.Follow(p))
			recent = mutate.NewHints(s, route)
		} else {
			f = r.Fails(p.Inputs, guide.Follow(p))
		}
		if f == nil || f.Kind != kind {
			continue
		}
		a := r.With(p.Inputs, guide.Follow(p))
		if a.Failure != nil && a.Failure.Kind == kind {
			return &a, tried
		}
	}
	return nil, tried
}

// NearestPassing returns a run with the same inputs as failing that passes,
// and whose schedule differs as little and as late as it can find, or nil.
func NearestPassing(r Runner, failing Attempt, deadline time.Time) *Attempt {
	passed := func(a Attempt) bool { return a.Failure == nil && !a.Discarded }
	s := failing.Script
	for i, choices := range deletions(s.Choices) {
		if i == maxDeletions || !time.Now().Before(deadline) {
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
	for i := 0; i < maxVariations && time.Now().Before(deadline); i++ {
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
