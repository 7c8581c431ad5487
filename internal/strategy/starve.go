package strategy

import (
	"github.com/racelab/racelab/internal/choice"
	"github.com/racelab/racelab/internal/sched"
)

// starve runs some goroutines only when no other can run.
type starve struct{ salt uint64 }

func (s *starve) begin(r *ranks, _ plan) { s.salt = r.rand.next() }

func (s *starve) rank(r *ranks, t *sched.Task) level {
	if choice.Mix(hashOf(t.Entry)^s.salt)&3 == 0 {
		return firstHeld
	}
	return usual(r.rand.next())
}
