package strategy

import (
	"slices"

	"github.com/racelab/racelab/internal/engine/sched"
)

// pct is probabilistic concurrency testing: tasks have random priorities, and
// at a few random steps the running task drops below all the others.
type pct struct {
	steps   int
	changes []int // in descending order
	space   [4]int
}

func (p *pct) begin(r *ranks, plan plan) {
	p.steps, p.changes = 0, p.space[:1+r.rand.below(len(p.space))]
	for i := range p.changes {
		p.changes[i] = 1 + r.rand.below(plan.horizon())
	}
	slices.Sort(p.changes)
	slices.Reverse(p.changes)
}

func (p *pct) rank(r *ranks, t *sched.Task) level {
	if t.Runnable() {
		return r.base(t) // no choice is made here, so it is no change point
	}
	p.steps++
	if last := len(p.changes) - 1; last >= 0 && p.steps >= p.changes[last] {
		p.changes = p.changes[:last]
		return r.demote(t)
	}
	return r.base(t)
}
