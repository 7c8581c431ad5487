package strategy

import (
	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/model/choice"
)

// swarm answers the questions other than who runs. Each run gives every fault a
// habit of its own, and leaves many off: with all of them on, the early ones
// would keep a run from ever reaching the late ones.
type swarm struct {
	salt   uint64
	quiet  uint64 // this many faults in 8 are off
	habits table[habit]
	stalls habit
	ties   habit
}

// habit says at which of its occasions something happens.
type habit struct {
	style style
	n     uint32
	seen  uint32
}

type style uint8

const (
	undecided style = iota
	off
	steady // one time in n
	once   // the nth time only
	burst  // a few times in a row, from the nth
	fading // one time in n at first, then less and less
)

func newHabit(r source, quiet uint64) habit {
	if scale(r.next(), 8) < quiet {
		return habit{style: off}
	}
	// Short runs are common, so small numbers are, but every octave has a share.
	n := uint32(1 + r.below(2<<r.below(1+r.below(11))))
	switch r.below(8) {
	case 0, 1, 2:
		return habit{style: steady, n: n + 1}
	case 3, 4, 5:
		return habit{style: once, n: n}
	case 6:
		return habit{style: burst, n: n}
	default:
		return habit{style: fading, n: n}
	}
}

func (h *habit) fires(r *source) bool {
	h.seen++
	switch h.style {
	case steady:
		return r.oneIn(int(h.n))
	case once:
		return h.seen == h.n
	case burst:
		if h.seen > h.n && r.oneIn(4) {
			h.style = off
			return false
		}
		return h.seen >= h.n
	case fading:
		return r.oneIn(int(h.n + h.seen))
	}
	return false
}

func (s *swarm) begin(r *source) {
	s.salt = r.next()
	s.quiet = [4]uint64{1, 4, 4, 7}[s.salt&3]
	s.habits.reset()
	s.stalls, s.ties = habit{}, habit{}
}

func (s *swarm) answer(r *source, q sched.Question) uint64 {
	if q.N < 2 {
		return 0
	}
	var fires bool
	switch q.Kind {
	case choice.Fault:
		fires = s.decide(s.habits.at(q.Label), q.Label, s.quiet).fires(r)
	case choice.Stall:
		fires = s.stall(r, q.Label)
	case choice.Tie:
		fires = s.decide(&s.ties, uint64(q.Kind), 4).fires(r)
	case choice.Chance:
		fires = r.chance(q.Odds)
	default:
		return scale(r.next(), q.N)
	}
	if !fires {
		return 0
	}
	return 1 + scale(r.next(), q.N-1)
}

// stall follows one habit for the whole program in some runs. In the others it
// favours rarely executed sites, which a count of all steps would drown.
func (s *swarm) stall(r *source, site uint64) bool {
	if s.salt>>2&1 == 0 {
		return s.decide(&s.stalls, uint64(choice.Stall), 4).fires(r)
	}
	h := s.habits.at(site)
	h.seen++
	return r.oneIn(int(h.seen) << (1 + scale(s.salt, 4)*(1+s.salt>>3&1)))
}

func (s *swarm) decide(h *habit, label, quiet uint64) *habit {
	if h.style == undecided {
		*h = newHabit(source(choice.Mix(label^s.salt)), quiet)
	}
	return h
}
