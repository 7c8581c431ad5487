package strategy

import (
	"slices"

	"github.com/racelab/racelab/internal/engine/sched"
)

// With k changes PCT reaches bugs of depth k+1, at odds that fall steeply with k.
const maxChanges = 4

// pct is probabilistic concurrency testing: tasks have random priorities, and
// at a few random steps the running task drops below all the others.
type pct struct {
	steps   int   // so far, counting only those that offered a choice
	changes []int // the steps still to come, in descending order
	space   [maxChanges]int
}

func (p *pct) begin(r *ranks, b seedBits) {
	p.steps = 0
	p.changes = p.space[:1+r.rand.below(len(p.space))]
	for i := range p.changes {
		p.changes[i] = 1 + r.rand.below(b.horizon())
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
