// Package shrink turns a failing run into a simpler one that fails in the same
// way, and searches the runs around a given one.
//
// Most passes edit a plan of the best run so far (see package mutate), and
// record the run that comes of it. Every script that they build keeps the
// Points of the original, except that it tries to do without each class of points.
package shrink

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"

	"github.com/racelab/racelab/internal/engine/choices"
	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/model/trace"
	"github.com/racelab/racelab/internal/search/mutate"
)

// Attempt is a recorded run.
type Attempt struct {
	Script    choice.Script // only the choices that applied and the words that were drawn
	Spans     []choice.Span // outermost first
	Failure   *trace.Failure
	Discarded bool
	Steps     int
	Trace     *trace.Trace
}

// Runner runs the test. The Script of an Attempt has the Points that
// the run was given.
type Runner interface {
	// Script replays s and records the run.
	Script(s choice.Script) Attempt

	// With records a run with the Points, Noise and Words of s, in which st answers.
	With(s choice.Script, st sched.Strategy) Attempt

	// Fails is like With but records nothing, which is faster. A nil st replays s.
	Fails(s choice.Script, st sched.Strategy) *trace.Failure
}

// Aids are optional, and never change the result.
type Aids struct {
	// CauseElsewhere runs an outline in another process, and returns the cause of its
	// failure, or "". As many calls as Processes are made at once.
	CauseElsewhere func(mutate.Outline) string
	Processes      int

	Improved func(Attempt) // hears of each run that is the best so far
}

// Shrink returns the simplest run it finds that has the same Failure.Cause as
// failing. Effort is counted in runs, so the result depends only on the test
// and on failing, unless the end of ctx cuts the work short.
func Shrink(ctx context.Context, r Runner, failing Attempt, aids Aids) Attempt {
	if failing.Failure == nil || ctx.Err() != nil {
		return failing
	}
	s := &shrinker{runner: r, ctx: ctx, aids: aids, best: failing, guide: mutate.NewGuide(), random: newRandom()}
	route, failure := survey(r, failing.Script)
	if !s.sameFailure(failure) {
		return failing
	}
	s.route = route
	s.cutTail()
	s.cutToOutline()

	// The passes that do most for each run come first, in case time is short.
	searched := false // the costly passes have found nothing near the best run
	for range maxRounds {
		before := s.best
		s.mergeTurns()
		s.dropPoints(choice.LibraryPoints)
		s.dropPoints(choice.AccessPoints)
		s.dropFaults()
		s.shrinkWords()
		unchanged := compareEssentials(s.best, before) == 0
		if unchanged && searched {
			break
		}
		improved := s.searchFewer() || s.retryWords()
		searched = !improved
		if unchanged && searched {
			break
		}
	}
	s.postponeBystanders()
	s.dropChoices()
	return s.best
}

type shrinker struct {
	runner Runner
	ctx    context.Context
	guide  *mutate.Guide
	random *rand.Rand
	aids   Aids

	// Only keep changes these, and together. best always has the original's kind
	// and cause of failure, has been seen to replay, and only ever gets simpler.
	best  Attempt
	route *mutate.Route // of best

	runsLeft int // that the current pass may still make
	retries  int // other schedules to try with each simpler value
}

// survey replays s and returns its route and verdict.
func survey(r Runner, s choice.Script) (*mutate.Route, *trace.Failure) {
	return surveyWith(r, s, choices.NewReplay(s.Choices))
}

func surveyWith(r Runner, s choice.Script, st sched.Strategy) (*mutate.Route, *trace.Failure) {
	surveyor := mutate.NewSurveyor(s, st)
	failure := r.Fails(s, surveyor)
	return surveyor.Route(), failure
}

// newRandom has a fixed seed, so that a failure always shrinks the same way.
func newRandom() *rand.Rand { return rand.New(rand.NewPCG(1, 2)) }

// outOfBudget reports whether the current pass must stop.
func (s *shrinker) outOfBudget() bool {
	return s.runsLeft <= 0 || s.ctx.Err() != nil
}

func (s *shrinker) sameFailure(f *trace.Failure) bool {
	return f != nil && f.Kind == s.best.Failure.Kind && f.Cause == s.best.Failure.Cause
}

// fails reports whether following p gives the failure.
func (s *shrinker) fails(p mutate.Plan) bool {
	if s.outOfBudget() {
		return false
	}
	s.runsLeft--
	return s.sameFailure(s.runner.Fails(p.Inputs, s.guide.Follow(p)))
}

// keepPlan records p, and keeps the run if it is the best so far.
func (s *shrinker) keepPlan(p mutate.Plan) bool {
	return s.keep(s.runner.With(p.Inputs, s.guide.Follow(p)))
}

// keep makes a the best run if it is simpler, and replays with the same failure.
func (s *shrinker) keep(a Attempt) bool {
	if !s.sameFailure(a.Failure) || compare(a, s.best) >= 0 {
		return false
	}
	route, failure := survey(s.runner, a.Script)
	if !s.sameFailure(failure) {
		return false // it leant on state left by an earlier run
	}
	s.best, s.route = a, route
	if s.aids.Improved != nil {
		s.aids.Improved(a)
	}
	return true
}

// try keeps p if it fails. A simpler input often needs a slightly different
// schedule, so it then tries up to retries variations of p.
func (s *shrinker) try(p mutate.Plan, retries int) bool {
	if s.fails(p) {
		return s.keepPlan(p)
	}
	if len(s.best.Script.Choices) == 0 {
		retries = min(retries, s.route.Turns()-1) // the schedule is unlikely to matter
	}
	for ; retries > 0 && !s.outOfBudget(); retries-- {
		v := p.Refit(s.random)
		if s.fails(v) && s.keepPlan(v) {
			return true
		}
	}
	return false
}

// bisect offers the range [lo, hi) to remove, and each half of any range that
// is refused. Later halves go first, so that earlier indexes stay valid.
func (s *shrinker) bisect(lo, hi int, remove func(lo, hi int) bool) {
	if lo == hi || s.outOfBudget() {
		return
	}
	removed := remove(lo, hi)
	if removed || hi-lo == 1 {
		return
	}
	mid := (lo + hi) / 2
	s.bisect(mid, hi, remove)
	s.bisect(lo, mid, remove)
}

func isPreemption(k choice.Kind) bool { return k == choice.Preempt }

// compare orders runs, simplest first.
func compare(a, b Attempt) int {
	return cmp.Or(
		compareEssentials(a, b),
		cmp.Compare(len(a.Script.Choices), len(b.Script.Choices)),
		cmp.Compare(a.Steps, b.Steps),
	)
}

// compareEssentials leaves out what only tidying changes.
func compareEssentials(a, b Attempt) int {
	x, y := a.Script, b.Script
	return cmp.Or(
		cmp.Compare(x.Count(isPreemption), y.Count(isPreemption)),
		cmp.Compare(x.Count(choice.Kind.IsFaultOrStall), y.Count(choice.Kind.IsFaultOrStall)),
		compareWords(x.Words, y.Words),
		cmp.Compare(x.Points, y.Points),
	)
}

func compareWords(a, b []uint64) int {
	return cmp.Or(cmp.Compare(len(a), len(b)), slices.Compare(a, b))
}
