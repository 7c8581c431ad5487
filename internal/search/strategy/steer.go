package strategy

import (
	"github.com/racelab/racelab/internal/engine/choices"
	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/engine/site"
	"github.com/racelab/racelab/internal/model/choice"
)

// Steered keeps another strategy from preempting at some lines, and from injecting some faults.
// That strategy is not asked there, so to it they do not exist.
type Steered struct {
	sched.Strategy

	avoided map[uint64]bool // by the hash of the name
	lines   map[*site.Site]bool
}

// NewSteered takes lines, such as "latch.go:22", and the labels of faults. Set its Strategy before each run.
func NewSteered(avoid []string) *Steered {
	s := &Steered{avoided: map[uint64]bool{}, lines: map[*site.Site]bool{}}
	for _, name := range avoid {
		s.avoided[choice.HashString(name)] = true
	}
	return s
}

// Point implements sched.Strategy.
func (s *Steered) Point(t *sched.Task) *sched.Task {
	avoided, known := s.lines[t.Site]
	if !known {
		avoided = s.avoided[choice.HashString(t.Site.String())]
		s.lines[t.Site] = avoided
	}
	if avoided {
		return t
	}
	return s.Strategy.Point(t)
}

// Answer implements sched.Strategy.
func (s *Steered) Answer(q sched.Question) uint64 {
	if q.Kind.IsFault() && s.avoided[q.Label] {
		return 0
	}
	return s.Strategy.Answer(q)
}

// Interest implements choices.Sampling. It is nil if the other strategy does not.
func (s *Steered) Interest() *choices.Interest {
	if sampling, ok := s.Strategy.(choices.Sampling); ok {
		return sampling.Interest()
	}
	return nil
}

// Chance implements choices.Sampling.
func (s *Steered) Chance(odds float64) bool { return s.Strategy.(choices.Sampling).Chance(odds) }
