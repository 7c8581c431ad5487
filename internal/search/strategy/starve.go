package strategy

import (
	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/model/trace"
)

// starve runs about one goroutine in four only when no other can run, and
// interleaves the rest at random. It picks on single goroutines, on all that one
// go statement starts, or on whole nodes.
type starve struct {
	salt uint64
	by   int
}

// Few are starved, so that the others can get far ahead of them.
const starvedOneIn = 4

const (
	byGoroutine = iota
	byEntry
	byNode
)

func (s *starve) begin(r *ranks, _ seedBits) {
	s.salt = r.rand.next()
	s.by = r.rand.below(byNode + 1)
}

func (s *starve) rank(r *ranks, t *sched.Task) level {
	if t.Op == trace.OpStart && choice.Mix(s.identity(t)^s.salt)%starvedOneIn == 0 {
		return r.demote(t)
	}
	if l := r.base(t); l < usualLevels {
		return l
	}
	return usualLevel(r.rand.next())
}

func (s *starve) identity(t *sched.Task) uint64 {
	switch {
	case s.by == byNode && t.Node != nil:
		return choice.HashString(t.Node.Name)
	case s.by == byEntry:
		return t.Entry.Hash
	}
	return uint64(t.Key)
}
