// Package shrink turns a failing run into a simpler one that fails in the same
// way, and searches the runs around a given one.
//
// A script names exact positions, so it breaks when anything before them
// changes. Most passes therefore edit a route instead: the order in which
// goroutines took their turns. A guide follows the edited route as far as the
// program allows, and the run that comes of it is recorded as a new script.
package shrink

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/model/trace"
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

// Runner runs the test.
type Runner interface {
	// Script replays s and records the run.
	Script(s choice.Script) Attempt

	// With records a run with the Rules, Points, Noise and Words of s, in which st answers.
	With(s choice.Script, st sched.Strategy) Attempt

	// Fails is like With but records nothing, which is faster. A nil st replays s.
	Fails(s choice.Script, st sched.Strategy) *trace.Failure
}

// Shrink returns the simplest run it finds that has the same Failure.Cause as
// failing. Effort is counted in runs, so the result depends only on the test
// and on failing, unless the deadline cuts the work short.
func Shrink(r Runner, failing Attempt, deadline time.Time) Attempt {
	if failing.Failure == nil || !time.Now().Before(deadline) {
		return failing
	}
	s := &shrinker{runner: r, deadline: deadline, best: failing, guide: newGuide(), random: newRandom()}
	var failure *trace.Failure
	if s.route, failure = survey(r, failing.Script); !s.same(failure) {
		return failing
	}

	// The passes that do most for each run come first, in case time is short.
	const maxRounds = 12
	searched := false // the costly passes have found nothing near the best run
	for range maxRounds {
		before := s.best
		s.mergeTurns()
		s.dropAccesses()
		s.dropFaults()
		s.shrinkWords()
		unchanged := compareEssentials(s.best, before) == 0
		if unchanged && searched {
			break
		}
		if searched = !s.searchFewer() && !s.insistOnWords(); searched && unchanged {
			break
		}
	}
	s.postponeBystanders()
	s.dropChoices()
	return s.best
}

type shrinker struct {
	runner   Runner
	deadline time.Time
	best     Attempt
	route    *route // of best
	guide    *guide
	random   *rand.Rand
	left     int // runs that the current pass may still make
	retries  int // other schedules to try with each simpler value
}

func newRandom() *rand.Rand { return rand.New(rand.NewPCG(1, 2)) }

// affordable returns how many runs fit in a number of steps, within limits.
func (s *shrinker) affordable(steps, least, most int) int {
	const overhead = 50 // what starting and ending a run costs, in steps
	return min(max(steps/(s.best.Steps+overhead), least), most)
}

// spent reports whether the current pass must stop.
func (s *shrinker) spent() bool {
	return s.left <= 0 || !time.Now().Before(s.deadline)
}

func (s *shrinker) same(f *trace.Failure) bool {
	return f != nil && f.Kind == s.best.Failure.Kind && f.Cause == s.best.Failure.Cause
}

// fails reports whether following p gives the failure.
func (s *shrinker) fails(p plan) bool {
	if s.spent() {
		return false
	}
	s.left--
	return s.same(s.runner.Fails(p.inputs, s.guide.follow(p)))
}

// adopt records p, and keeps the run if it is the best so far.
func (s *shrinker) adopt(p plan) bool {
	return s.keep(s.runner.With(p.inputs, s.guide.follow(p)))
}

func (s *shrinker) keep(a Attempt) bool {
	if !s.same(a.Failure) || compare(a, s.best) >= 0 {
		return false
	}
	route, failure := survey(s.runner, a.Script)
	if !s.same(failure) {
		return false // it leant on state left by an earlier run
	}
	s.best, s.route = a, route
	return true
}

// try adopts p if it fails. A simpler input often needs a slightly different
// schedule, so it then tries up to retries variations of p.
func (s *shrinker) try(p plan, retries int) bool {
	if s.fails(p) {
		return s.adopt(p)
	}
	if len(s.best.Script.Choices) == 0 {
		retries = min(retries, len(s.route.turns)-1) // the schedule is unlikely to matter
	}
	for ; retries > 0 && !s.spent(); retries-- {
		if v := p.refit(s.random); s.fails(v) && s.adopt(v) {
			return true
		}
	}
	return false
}

// bisect offers the range [lo, hi) to remove, and each half of any range that
// is refused. Later halves go first, so that earlier indexes stay valid.
func (s *shrinker) bisect(lo, hi int, remove func(lo, hi int) bool) {
	if lo == hi || s.spent() || remove(lo, hi) || hi-lo == 1 {
		return
	}
	mid := (lo + hi) / 2
	s.bisect(mid, hi, remove)
	s.bisect(lo, mid, remove)
}

func isPreemption(k choice.Kind) bool { return k == choice.Preempt }
func isFault(k choice.Kind) bool      { return k.IsFault() || k == choice.Stall }

// compare orders runs, simplest first.
func compare(a, b Attempt) int {
	return cmp.Or(
		compareEssentials(a, b),
		cmp.Compare(len(a.Script.Choices), len(b.Script.Choices)),
		cmp.Compare(a.Steps, b.Steps),
	)
}

func compareEssentials(a, b Attempt) int {
	x, y := a.Script, b.Script
	accesses := func(s choice.Script) int {
		if s.Points.Has(choice.AccessPoints) {
			return 1
		}
		return 0
	}
	return cmp.Or(
		cmp.Compare(x.Count(isPreemption), y.Count(isPreemption)),
		cmp.Compare(x.Count(isFault), y.Count(isFault)),
		compareWords(x.Words, y.Words),
		cmp.Compare(accesses(x), accesses(y)),
	)
}

func compareWords(a, b []uint64) int {
	return cmp.Or(cmp.Compare(len(a), len(b)), slices.Compare(a, b))
}
