package strategy

import "github.com/racelab/racelab/internal/sched"

// rare holds a task at the nth execution of a site with odds that fall as 1/n.
type rare struct{ spacing int }

func (s *rare) begin(r *ranks, _ plan) { s.spacing = 2 << r.rand.below(4) }

func (s *rare) rank(r *ranks, t *sched.Task) level {
	if !releases(t.Op) && r.rand.oneIn(s.spacing*r.count(siteKey(t))) {
		return r.demote(t)
	}
	return r.base(t)
}
