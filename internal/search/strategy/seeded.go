// Package strategy decides how runs are scheduled and which faults they meet.
//
// A seed alone decides a run: its bits name a strategy and that strategy's
// parameters (see seedBits). Search watches runs, and composes the next seeds from
// what it saw. docs/search.md describes the whole.
package strategy

import (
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

	allowance int // points that may be spent on preemptions in a crowd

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
	s.ranks.rand = &s.rand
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
}

// SkipsLonePoints implements choices.Sparing.
func (s *Seeded) SkipsLonePoints() bool {
	return s.watching == nil && (s.ranks.policy == nil || !s.ranks.counting)
}

// Ready implements sched.Strategy.
func (s *Seeded) Ready(t *sched.Task) {
	if s.ranks.policy != nil {
		s.ranks.ready(t)
	}
	if s.watching != nil {
		s.watching.readied(t)
	}
}

// Point implements sched.Strategy.
func (s *Seeded) Point(t *sched.Task) *sched.Task {
	next, crowded := t, len(s.world.Runnable()) > crowd
	switch {
	case crowded && s.allowance < 0:
	case s.ranks.policy != nil:
		next = s.ranks.point(t)
	default:
		next = s.walk.point(&s.rand, t, s.world.Runnable())
	}
	if crowded {
		s.allowance++
		if next != t {
			s.allowance -= pointsPerPreemption
		}
	}
	if s.watching != nil {
		s.watching.reached(t, len(s.world.Runnable()) > 0)
	}
	return next
}

// Pick implements sched.Strategy.
func (s *Seeded) Pick(last *sched.Task, yielded bool) *sched.Task {
	if s.ranks.policy != nil {
		return s.ranks.pick(last, yielded)
	}
	others := s.world.Runnable()
	if len(others) == 1 {
		return others[0]
	}
	return others[s.rand.below(len(others))]
}

// Answer implements sched.Strategy.
func (s *Seeded) Answer(q sched.Question) uint64 {
	answer := s.swarm.answer(&s.rand, q)
	if q.Kind == choice.Stall && answer != 0 && s.ranks.policy != nil {
		s.ranks.stalled = s.rand.oneIn(2)
	}
	return answer
}

// siteKey identifies the step that t is about to take, in any build. One line
// can hold several operations, and serve goroutines with different roles. The
// key's top bits are those of the go statement that started t.
func siteKey(t *sched.Task) uint64 {
	return t.Entry.Hash ^ (t.Site.Hash+uint64(t.Op))*golden>>roleBits
}
