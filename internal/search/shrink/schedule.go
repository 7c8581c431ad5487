package shrink

import (
	"cmp"
	"slices"

	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/search/mutate"
)

// mergeTurns removes preemptions by joining the turns on either side: the later
// one is pulled up to the earlier, or the earlier pushed down to the later.
func (s *shrinker) mergeTurns() {
	s.runsLeft = mergeBudget.runs(s.best.Steps)
	for merged := true; merged; {
		merged = s.merge((*mutate.Plan).PullUp)
		merged = s.merge((*mutate.Plan).PushDown) || merged
	}
}

func (s *shrinker) merge(join func(p *mutate.Plan, turn int)) bool {
	p := s.route.Plan()
	preempted := p.Preempted()
	// Sorted like this, bisection drops all of an unrelated goroutine's at once.
	s.route.SortByGoroutine(preempted)
	return s.edit(p, len(preempted), func(p *mutate.Plan, i int) { join(p, preempted[i]) })
}

// edit applies to p as many of n changes as keep the failure, last first, and
// keeps the result.
func (s *shrinker) edit(p mutate.Plan, n int, change func(p *mutate.Plan, i int)) bool {
	changed := false
	s.bisect(0, n, func(lo, hi int) bool {
		candidate := p.Clone()
		for i := hi - 1; i >= lo; i-- {
			change(&candidate, i)
		}
		if !s.fails(candidate) {
			return false
		}
		p = candidate
		changed = true
		return true
	})
	return changed && s.keepPlan(p)
}

// dropPoints tries to do without a class of points. A run without plain-memory points
// replays in any build mode, and one without the library's is short, and outlives a Go release.
func (s *shrinker) dropPoints(class choice.Points) {
	if !s.best.Script.Points.Has(class) {
		return
	}
	p := s.route.Plan()
	p.Inputs.Points &^= class
	s.runsLeft = pointsBudget.runs(s.best.Steps)
	s.try(p, s.runsLeft)
}

// dropFaults removes faults and stalls.
func (s *shrinker) dropFaults() {
	faults := s.route.Faults()
	s.runsLeft = faultBudget.runs(s.best.Steps)
	s.bisect(0, len(faults), func(lo, hi int) bool {
		p := s.route.Plan()
		dropped := p.DropAnswers(faults[lo:hi])
		return !dropped || s.try(p, faultRetries.runs(s.best.Steps))
	})
}

// searchFewer looks for the failure among schedules with fewer preemptions.
// It finds those that no merging leads to, where goroutines trade roles or a
// preemption moves elsewhere.
func (s *shrinker) searchFewer() bool {
	s.runsLeft = fewerBudget.runs(s.best.Steps)
	for !s.outOfBudget() {
		n := s.best.Script.Count(isPreemption)
		if n == 0 {
			return false
		}
		fewer := max(n-1-mutate.Geometric(s.random)/2, 0)
		p := s.route.Plan().Reshape(fewer, s.random)
		if s.fails(p) && s.keepPlan(p) {
			return true // the cheaper passes may now get further
		}
	}
	return false
}

// postponeBystanders puts the goroutines that play no part after the failure,
// or at least into their default order.
func (s *shrinker) postponeBystanders() {
	if s.best.Script.Count(choice.Kind.IsSwitch) == 0 {
		return
	}
	firsts := s.route.FirstTurns()
	s.runsLeft = bystanderBudget.runs(s.best.Steps)
	s.edit(s.route.Plan(), len(firsts), func(p *mutate.Plan, i int) { p.Postpone(firsts[i]) })
}

// dropChoices deletes whatever choices the script can still do without.
func (s *shrinker) dropChoices() {
	s.runsLeft = choiceBudget.runs(s.best.Steps)
	for !s.outOfBudget() {
		script := s.best.Script
		// Like goes with like, so that hundreds of latencies can go in one run.
		script.Choices = slices.Clone(script.Choices)
		slices.SortStableFunc(script.Choices, func(a, b choice.Choice) int { return cmp.Compare(a.Kind, b.Kind) })
		s.bisect(0, len(script.Choices), func(lo, hi int) bool {
			candidate := script
			candidate.Choices = slices.Concat(script.Choices[:lo], script.Choices[hi:])
			s.runsLeft--
			if !s.sameFailure(s.runner.Fails(inStepOrder(candidate), nil)) {
				return false
			}
			script = candidate
			return true
		})
		if len(script.Choices) == len(s.best.Script.Choices) {
			return
		}
		if !s.keep(s.runner.Script(inStepOrder(script))) {
			return
		}
	}
}

func inStepOrder(s choice.Script) choice.Script {
	s.Choices = slices.Clone(s.Choices)
	slices.SortStableFunc(s.Choices, func(a, b choice.Choice) int { return cmp.Compare(a.Step, b.Step) })
	return s
}
