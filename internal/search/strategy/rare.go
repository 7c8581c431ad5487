package strategy

import "github.com/racelab/racelab/internal/engine/sched"

// rare is PCT with change points that need no horizon: a task is demoted at the
// nth execution of a site with odds that fall as 1/n. A line that runs once is
// then as likely to get one as a whole octave of a hot loop's turns.
type rare struct {
	spacing int // the odds at the nth execution are one in n times this
}

// Spacings go from 2 to 32, the small ones more often: programs have few sites or many.
const spacingOctaves = 5

func (s *rare) begin(r *ranks, _ seedBits) {
	r.selective = true
	s.spacing = 2 << r.rand.below(1+r.rand.below(spacingOctaves))
}

func (s *rare) rank(r *ranks, t *sched.Task) level {
	if r.matters(t) && r.rand.oneIn(s.spacing*r.count(siteKey(t))) {
		return r.demote(t)
	}
	return r.base(t)
}
