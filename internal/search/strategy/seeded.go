// Package strategy decides how runs are scheduled and which faults they meet.
//
// A seed alone decides a run: its bits name a strategy and that strategy's
// parameters (see seedBits). Search watches runs, and composes the next seeds from
// what it saw. docs/search.md describes the whole.
package strategy

import (
	"github.com/racelab/racelab/internal/engine/choices"
	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/model/choice"
)

// Seeded is the sched.Strategy that a seed describes. Once it has grown to fit
// a program, it runs it again without allocating.
type Seeded struct {
	bits  seedBits
	rand  generator
	world sched.View

	// Who runs next is decided by ranks if it has a policy, else by walk. swarm answers all other questions.
	walk  walk
	ranks ranks
	swarm swarm

	// The policies of ranks. Only the one in use holds anything of this run.
	pct       pct
	pos       pos
	siteOrder siteOrder
	rare      rare
	turns     turns
	starve    starve
	delay     delay

	home home

	interest choices.Interest

	allowance int // with the run's steps, the points that may be spent on preemptions in a crowd

	profile  *profile // set by Search for a run that it wants to watch
	watching *profile // the same, once that run has begun
}

// In a crowd every switch misses the CPU's caches, so preemptions are rationed
// there. A strategy that aims at a few points never reaches the limit.
const (
	crowd               = 512 // runnable tasks
	freePreemptions     = 4096
	pointsPerPreemption = 16
)

// NewSeeded returns the strategy of seed 0.
func NewSeeded() *Seeded {
	s := new(Seeded)
	s.ranks.rand, s.ranks.home = &s.rand, &s.home
	s.Reset(0)
	return s
}

// Reset makes seed decide the next run.
func (s *Seeded) Reset(seed uint64) { s.bits = bitsOf(seed) }

// Points returns the optional classes of scheduling point that the seed turns on.
func (s *Seeded) Points() (points choice.Points) {
	if s.bits.accesses() {
		points |= choice.AccessPoints
	}
	if s.bits.library() {
		points |= choice.LibraryPoints
	}
	return points
}

// Join takes over a run that is under way.
func (s *Seeded) Join(w sched.View) {
	s.Begin(w)
	if s.ranks.policy != nil {
		for _, t := range w.Tasks() {
			s.ranks.admit(t)
		}
	}
	s.attend()
}

// Begin implements sched.Strategy.
func (s *Seeded) Begin(w sched.View) {
	s.world = w
	s.rand = generator(s.bits)
	s.allowance = freePreemptions * pointsPerPreemption
	s.swarm.begin(&s.rand)

	// Only the first run of the seed that Search gave is watched, so that
	// replays in between do not change the seeds that follow.
	s.watching = nil
	if s.profile != nil && s.profile.bits == s.bits {
		s.watching = s.profile
		s.profile = nil
		s.watching.begin()
	}

	var policy ranker
	switch s.bits.kind() {
	case kindUniform:
		s.walk = walk{}
	case kindWalk:
		s.walk.begin(&s.rand)
	case kindPCT:
		policy = &s.pct
	case kindPOS:
		policy = &s.pos
	case kindSiteOrder:
		policy = &s.siteOrder
	case kindTurns, kindLockstep:
		policy = &s.turns
	case kindRare:
		policy = &s.rare
	case kindStarve:
		policy = &s.starve
	case kindDelay:
		policy = &s.delay
	}
	s.ranks.begin(w, policy, s.bits)
	s.home.begin(w, &s.rand)
	if s.attend(); policy == nil {
		s.interest.Alone = 0
	} else {
		s.interest = s.ranks.interest
	}
}

// attend has the next contested point decided, whatever its line.
func (s *Seeded) attend() { s.interest.Contested, s.interest.Releases = choices.AllLines, true }

// A watched run hears of every step, and decides at the same ones as any other.
var allSteps = choices.Interest{Alone: choices.AllLines, Contested: choices.AllLines, Releases: true}

// Interest implements choices.Sampling.
func (s *Seeded) Interest() *choices.Interest {
	if s.watching != nil {
		return &allSteps
	}
	return &s.interest
}

// Chance implements choices.Sampling.
func (s *Seeded) Chance(odds float64) bool { return s.rand.chance(odds) }

// Ready implements sched.Strategy.
func (s *Seeded) Ready(t *sched.Task) {
	if s.ranks.policy != nil {
		if s.ranks.ready(t); !s.ranks.selective {
			s.attend()
		}
	}
	if s.watching != nil {
		s.watching.readied(t)
	}
}

// Point implements sched.Strategy.
func (s *Seeded) Point(t *sched.Task) *sched.Task {
	next, others := t, s.world.Runnable()
	if s.interest.WhenAlone(t.Site) || len(others) > 0 && s.interest.InContest(t.Op, t.Site) {
		next = s.decide(t, others)
	}
	if s.watching != nil {
		s.watching.reached(t, len(others) > 0)
	}
	return next
}

func (s *Seeded) decide(t *sched.Task, others []*sched.Task) (next *sched.Task) {
	crowded := len(others) > crowd
	switch {
	case crowded && s.allowance+s.world.Steps() < 0:
		return t
	case s.ranks.policy != nil:
		next, s.interest = s.ranks.point(t), s.ranks.interest
	default:
		next = s.walk.point(&s.rand, t, s.home.rivals(t))
	}
	if next != t {
		s.home.switched(t, next)
		if crowded {
			s.allowance = min(s.allowance, freePreemptions*pointsPerPreemption-s.world.Steps()) - pointsPerPreemption
		}
	}
	return next
}

// Pick implements sched.Strategy.
func (s *Seeded) Pick(last *sched.Task, yielded bool) (next *sched.Task) {
	others := s.world.Runnable()
	if s.ranks.policy != nil {
		next, s.interest = s.ranks.pick(last, yielded), s.ranks.interest
	} else if near := s.home.rivals(last); len(near) > 0 && !yielded {
		next = near[s.rand.below(len(near))]
	} else {
		next = others[s.rand.below(len(others))]
	}
	if next != nil && len(others) > 1 {
		s.home.switched(last, next)
	}
	return next
}

// Answer implements sched.Strategy.
func (s *Seeded) Answer(q sched.Question) uint64 {
	answer := s.swarm.answer(&s.rand, q)
	if q.Kind == choice.Stall && answer != 0 && s.ranks.policy != nil {
		s.ranks.stalled = s.rand.oneIn(2)
		s.attend()
	}
	return answer
}

// siteKey identifies the step that t is about to take, in any build. One line can hold several
// operations, and serve goroutines with different roles. The key's top bits are those of the go
// statement that started t, and the rest of its tag is the line's own.
func siteKey(t *sched.Task) uint64 {
	const line = (1<<(tagBits-roleBits) - 1) << (64 - tagBits)
	return (t.Entry.Hash^(t.Site.Hash+uint64(t.Op))*golden>>roleBits)&^line | t.Site.Hash&line
}
