package shrink

import (
	"cmp"
	"slices"

	"github.com/racelab/racelab/internal/model/choice"
)

// mergeTurns removes preemptions by joining the turns on either side: the later
// one is pulled up to the earlier, or the earlier pushed down to the later.
func (s *shrinker) mergeTurns() {
	pullUp := func(p *plan, turn int) { p.cuts[turn] = false }
	s.left = s.affordable(6_000_000, 300, 5000)
	for merged := true; merged; {
		merged = s.merge(pullUp)
		merged = s.merge((*plan).pushDown) || merged
	}
}

func (s *shrinker) merge(join func(p *plan, turn int)) bool {
	p := s.route.plan()
	turns := p.route.turns
	cuts := p.preempted()
	// Sorted like this, bisection drops all of an unrelated goroutine's at once.
	slices.SortStableFunc(cuts, func(a, b int) int {
		return cmp.Or(cmp.Compare(turns[a].entry, turns[b].entry), cmp.Compare(turns[a].task, turns[b].task))
	})
	return s.edit(p, len(cuts), func(p *plan, i int) { join(p, cuts[i]) })
}

// edit applies to p as many of n changes as keep the failure, last first, and
// adopts the result.
func (s *shrinker) edit(p plan, n int, change func(p *plan, i int)) bool {
	changed := false
	s.bisect(0, n, func(lo, hi int) bool {
		candidate := p.clone()
		for i := hi - 1; i >= lo; i-- {
			change(&candidate, i)
		}
		if !s.fails(candidate) {
			return false
		}
		p, changed = candidate, true
		return true
	})
	return changed && s.adopt(p)
}

// dropAccesses tries to do without plain-memory points. A run that has none
// replays in any build mode.
func (s *shrinker) dropAccesses() {
	if !s.best.Script.Points.Has(choice.AccessPoints) {
		return
	}
	p := s.route.plan()
	p.inputs.Points &^= choice.AccessPoints
	s.left = s.affordable(200_000, 4, 200)
	s.try(p, s.left)
}

// dropFaults removes faults and stalls.
func (s *shrinker) dropFaults() {
	var faults []mark
	for _, a := range s.route.answers {
		if isFault(a.kind) {
			faults = append(faults, a.at)
		}
	}
	s.left = s.affordable(3_000_000, 150, 3000)
	s.bisect(0, len(faults), func(lo, hi int) bool {
		drop := make(map[mark]bool, hi-lo)
		for _, at := range faults[lo:hi] {
			drop[at] = true
		}
		p := s.route.plan()
		p.answers = slices.DeleteFunc(slices.Clone(p.answers), func(a answer) bool { return drop[a.at] })
		return len(p.answers) == len(s.route.answers) || s.try(p, s.affordable(20_000, 1, 60))
	})
}

// searchFewer looks for the failure among schedules with fewer preemptions.
// It finds those that no merging leads to, where goroutines trade roles or a
// preemption moves elsewhere.
func (s *shrinker) searchFewer() bool {
	s.left = s.affordable(2_000_000, 60, 2000)
	for !s.spent() {
		n := s.best.Script.Count(isPreemption)
		if n == 0 {
			return false
		}
		fewer := max(n-1-geometric(s.random)/2, 0)
		if p := s.route.plan().reshape(fewer, s.random); s.fails(p) && s.adopt(p) {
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
	turns := s.route.turns
	later := make([]bool, len(turns))
	var firsts []int
	for i, t := range turns {
		if !later[i] {
			firsts = append(firsts, i)
		}
		if t.next != none {
			later[t.next] = true
		}
	}
	slices.SortStableFunc(firsts, func(a, b int) int { return cmp.Compare(turns[a].entry, turns[b].entry) })
	s.left = s.affordable(1_000_000, 40, 500)
	s.edit(s.route.plan(), len(firsts), func(p *plan, i int) {
		for turn := firsts[i]; turn != none; turn = turns[turn].next {
			p.due[turn] = p.never()
		}
	})
}

// dropChoices deletes whatever choices the script can still do without.
func (s *shrinker) dropChoices() {
	s.left = s.affordable(2_000_000, 80, 2000)
	for !s.spent() {
		script := s.best.Script
		// Like goes with like, so that hundreds of latencies can go in one run.
		script.Choices = slices.Clone(script.Choices)
		slices.SortStableFunc(script.Choices, func(a, b choice.Choice) int { return cmp.Compare(a.Kind, b.Kind) })
		s.bisect(0, len(script.Choices), func(lo, hi int) bool {
			candidate := script
			candidate.Choices = slices.Concat(script.Choices[:lo], script.Choices[hi:])
			s.left--
			if !s.same(s.runner.Fails(inOrder(candidate), nil)) {
				return false
			}
			script = candidate
			return true
		})
		if len(script.Choices) == len(s.best.Script.Choices) || !s.keep(s.runner.Script(inOrder(script))) {
			return
		}
	}
}

func inOrder(s choice.Script) choice.Script {
	s.Choices = slices.Clone(s.Choices)
	slices.SortStableFunc(s.Choices, func(a, b choice.Choice) int { return cmp.Compare(a.Step, b.Step) })
	return s
}
