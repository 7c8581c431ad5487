package strategy

import "github.com/racelab/racelab/internal/engine/sched"

// turns moves goroutines in step, so that each passes a check, or takes its first
// lock, before any goes further. Random choices do that ever more rarely as
// goroutines are added.
type turns struct {
	keepIn4 int // at this many steps in 4, a goroutine keeps its turn
}

func (s *turns) begin(r *ranks, p seedBits) {
	r.selective = true
	r.fifoLevel = firstHeld
	s.keepIn4 = 0
	if p.kind() != kindLockstep {
		s.keepIn4 = min(1+r.rand.below(3), 2)
	}
}

func (s *turns) rank(r *ranks, t *sched.Task) level {
	if !r.matters(t) || r.rand.below(4) < s.keepIn4 {
		return r.base(t)
	}
	return r.fifoLevel
}
