package strategy

import "github.com/racelab/racelab/internal/sched"

// pos is partial-order sampling: every step has a random priority of its own.
type pos struct{}

func (p *pos) begin(*ranks, plan) {}

func (p *pos) rank(r *ranks, t *sched.Task) level {
	if releases(t.Op) {
		return eagerLevel
	}
	return usual(r.rand.next())
}
