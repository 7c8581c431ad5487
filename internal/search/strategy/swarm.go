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
	offIn8 uint64 // this many faults in 8 are off
	habits table[habit]
	stalls habit
	ties   habit
	dues   habit
}

// Answers is the part of a seed's strategy that answers the questions other than who runs.
type Answers struct {
	rand  generator
	swarm swarm
}

// Reset makes seed decide from now on.
func (a *Answers) Reset(seed uint64) {
	a.rand = generator(seed)
	a.swarm.begin(&a.rand)
}

// Answer is that of a sched.Strategy.
func (a *Answers) Answer(q sched.Question) uint64 { return a.swarm.answer(&a.rand, q) }

// Chance is that of a choices.Sampling.
func (a *Answers) Chance(odds float64) bool { return a.rand.chance(odds) }

// offShares is drawn from evenly: in eighths, a run turns off few faults, half, or nearly all.
var offShares = [...]uint64{fewOff, halfOff, halfOff, 7}

const (
	fewOff         = 1  // in eighths; always the share for timers that are due, which a real machine fires soon
	halfOff        = 4  // in eighths; always the share for stalls and ties
	habitOctaves   = 11 // a habit's n reaches 2,048, for a fault late in a long run
	burstEndsOneIn = 4  // so a burst often outlasts a few retries
)

// habit says at which of its occasions something happens.
type habit struct {
	style style
	n     uint32
	seen  uint32 // occasions so far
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

func newHabit(r generator, offIn8 uint64) habit {
	if scale(r.next(), 8) < offIn8 {
		return habit{style: off}
	}
	// Short runs are common, so small numbers are, but every octave has a share.
	n := uint32(1 + r.below(2<<r.below(1+r.below(habitOctaves))))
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

func (h *habit) fires(r *generator) bool {
	h.seen++
	switch h.style {
	case steady:
		return r.oneIn(int(h.n))
	case once:
		return h.seen == h.n
	case burst:
		if h.seen > h.n && r.oneIn(burstEndsOneIn) {
			h.style = off
			return false
		}
		return h.seen >= h.n
	case fading:
		return r.oneIn(int(h.n + h.seen))
	}
	return false
}

func (s *swarm) begin(r *generator) {
	s.salt = r.next()
	s.offIn8 = offShares[s.salt%uint64(len(offShares))]
	s.habits.reset()
	s.stalls, s.ties, s.dues = habit{}, habit{}, habit{}
}

func (s *swarm) answer(r *generator, q sched.Question) uint64 {
	if q.N < 2 {
		return 0
	}
	var fires bool
	switch q.Kind {
	case choice.Fault:
		if q.Odds > 0 {
			fires = r.chance(q.Odds)
		} else {
			fires = s.decide(s.habits.at(q.Label), q.Label, s.offIn8).fires(r)
		}
	case choice.Stall:
		fires = s.stall(r, q.Label)
	case choice.Tie:
		fires = s.decide(&s.ties, uint64(q.Kind), halfOff).fires(r)
	case choice.Due:
		fires = s.decide(&s.dues, uint64(q.Kind), fewOff).fires(r)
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
func (s *swarm) stall(r *generator, site uint64) bool {
	if s.salt>>2&1 == 0 {
		return s.decide(&s.stalls, uint64(choice.Stall), halfOff).fires(r)
	}
	h := s.habits.at(site)
	h.seen++
	return r.oneIn(int(h.seen) << (1 + scale(s.salt, 4)*(1+s.salt>>3&1)))
}

func (s *swarm) decide(h *habit, label, offIn8 uint64) *habit {
	if h.style == undecided {
		*h = newHabit(generator(choice.Mix(label^s.salt)), offIn8)
	}
	return h
}
