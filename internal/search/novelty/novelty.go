// Package novelty schedules the few steps near an aim so that each run orders them in a new way.
//
// An event is a step together with its causes: the goroutine's earlier events, and the
// write that it meets. Independent steps give the same events in any order, so the rest
// of a large test does not dilute the search. At each choice the next step is the one
// whose event is new, or has lately led to new ones.
package novelty

import (
	"math/rand/v2"
	"unsafe"

	"github.com/racelab/racelab/internal/engine/objects"
	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/model/trace"
	"github.com/racelab/racelab/internal/search/strategy"
)

const (
	// Past these a run tells nothing more, and its steps are no longer held back.
	mostSteps, mostObjects = 1 << 11, 1 << 13

	// mostExamined keeps the cost of a step constant in a crowd.
	mostExamined = 32
)

// Strategy is a sched.Strategy. A seed gives the same run until Learn or Forget is called.
type Strategy struct {
	memory  memory
	seed    uint64
	source  rand.PCG
	rand    *rand.Rand
	answers strategy.Answers
	world   sched.View

	numbers objects.Numbers
	objects []object // by number; the first stands for all that steps without an object act on
	tasks   []task   // by ID
	steps   []step   // the near ones; the first stands for none
	offers  []step   // scratch: those that the present choice is among
	sharing []uint64 // the sites that have touched an object near the aim

	stages map[uint64]uint64 // by group
}

type object struct {
	last, write int    // its last step, and its last that was no read
	isNear      bool   // a site near the aim has touched it
	farSite     uint64 // until then, the last other site to do so
}

type task struct {
	last int    // its last step
	rank uint64 // breaks ties; drawn afresh at each of its steps
}

// New returns a strategy that knows only the aim.
func New(aim trace.Aim) *Strategy {
	s := &Strategy{memory: newMemory(aim), stages: map[uint64]uint64{}}
	s.rand = rand.New(&s.source)
	return s
}

// Reset makes seed decide the next run.
func (s *Strategy) Reset(seed uint64) { s.seed = seed }

// Learn takes in the last run, and reports whether it had a new event.
func (s *Strategy) Learn() bool { return s.memory.learn(s.steps, s.sharing) }

// Forget drops all that was learnt.
func (s *Strategy) Forget() { s.memory.forget() }

// Begin implements sched.Strategy.
func (s *Strategy) Begin(w sched.View) {
	s.world = w
	s.source.Seed(s.seed, choice.Mix(s.seed))
	s.answers.Reset(s.seed)
	s.numbers.Reset()
	clear(s.stages)
	s.objects, s.steps = append(s.objects[:0], object{}), append(s.steps[:0], step{})
	s.tasks, s.sharing = s.tasks[:0], s.sharing[:0]
}

// Ready implements sched.Strategy.
func (s *Strategy) Ready(*sched.Task) {}

// Answer implements sched.Strategy.
func (s *Strategy) Answer(q sched.Question) uint64 { return s.answers.Answer(q) }

// Point implements sched.Strategy.
func (s *Strategy) Point(t *sched.Task) *sched.Task {
	if !s.isNear(t) {
		return t
	}
	return s.choose(t)
}

// Pick implements sched.Strategy.
func (s *Strategy) Pick(_ *sched.Task, yielded bool) *sched.Task {
	if !yielded {
		return s.choose(nil)
	}
	others := s.world.Runnable() // a spinner may wait for any of them
	next := others[s.rand.IntN(len(others))]
	if s.isNear(next) {
		s.take(next, s.next(next))
	}
	return next
}

// choose lets all far steps go first, so that the near ones meet.
func (s *Strategy) choose(best *sched.Task) *sched.Task {
	others := s.world.Runnable()
	from := s.rand.IntN(max(len(others), 1))
	s.offers = s.offers[:0]
	var chosen step
	if best != nil {
		chosen = s.next(best)
		s.offers = append(s.offers, chosen)
	}
	for i := range min(len(others), mostExamined) {
		t := others[(from+i)%len(others)]
		if !s.isNear(t) {
			return t
		}
		offer := s.next(t)
		s.offers = append(s.offers, offer)
		if best == nil || offer.group == chosen.group && s.beats(t, offer.move, best, chosen.move) {
			best, chosen = t, offer
		}
	}
	for _, offer := range s.offers {
		if offer.group == chosen.group && offer.move != chosen.move {
			chosen.rivals = append(chosen.rivals, offer.move)
		}
	}
	s.take(best, chosen)
	return best
}

func (s *Strategy) beats(t *sched.Task, mine move, other *sched.Task, theirs move) bool {
	if a, b := s.memory.worth(mine, untried), s.memory.worth(theirs, untried); a != b {
		return a > b
	}
	rank := s.task(t).rank
	return rank > s.task(other).rank
}

func (s *Strategy) task(t *sched.Task) *task {
	for len(s.tasks) <= t.ID {
		s.tasks = append(s.tasks, task{rank: s.rand.Uint64()})
	}
	return &s.tasks[t.ID]
}

// orders reports whether it can matter when an operation is performed.
func orders(op trace.Op) bool {
	switch op {
	case trace.OpGo, trace.OpGroupAdd, trace.OpGroupWait, trace.OpSleep, trace.OpYield, trace.OpSpin, trace.OpSettle, trace.OpReturn, trace.OpOutput:
		return false
	}
	return !op.Is(trace.Resumes | trace.Releases)
}

// isNear reports whether t's next step is by the aim, or at a site that shares an object with one that is.
func (s *Strategy) isNear(t *sched.Task) bool {
	if !orders(t.Op) || len(s.steps) > mostSteps || s.numbers.Len() > mostObjects {
		return false
	}
	closeness := s.memory.closeness(t.Site)
	for _, addr := range addresses(t) {
		switch o := s.object(addr); {
		case addr == 0:
		case closeness == byAim && !o.isNear:
			o.isNear = true
			s.sharing = append(s.sharing, o.farSite)
		case closeness == far && o.isNear:
			closeness = sharesObject
			s.sharing = append(s.sharing, t.Site.Hash)
		case closeness == far:
			o.farSite = t.Site.Hash
		}
	}
	return closeness != far
}

// addresses returns those of what t's next step touches.
func addresses(t *sched.Task) []uintptr {
	if t.Op.Is(trace.Selects) {
		return t.Chans
	}
	return unsafe.Slice(&t.Addr, 1)
}

func (s *Strategy) object(addr uintptr) *object {
	number := s.numbers.Of(*(*unsafe.Pointer)(unsafe.Pointer(&addr)))
	if number == len(s.objects) {
		s.objects = append(s.objects, object{})
	}
	return &s.objects[number]
}

// next returns the step that t would take.
func (s *Strategy) next(t *sched.Task) step {
	after, met, beside := s.task(t).last, 0, 0
	for _, addr := range addresses(t) {
		o := s.object(addr)
		met, beside = max(met, o.write), max(beside, o.last)
	}
	n := step{site: t.Entry.Hash + t.Site.Hash*choice.Golden, linked: [2]int{after, beside}}
	n.event = choice.Mix(choice.Mix(s.steps[after].event+n.site+uint64(t.Op)) + s.steps[met].event)
	n.group = s.memory.group(n.site)
	n.stage = s.stages[n.group] + n.event
	return n
}

func (s *Strategy) take(t *sched.Task, taken step) {
	s.steps, s.stages[taken.group] = append(s.steps, taken), taken.stage
	state := s.task(t)
	state.last, state.rank = len(s.steps)-1, s.rand.Uint64()
	for _, addr := range addresses(t) {
		o := s.object(addr)
		if o.last = state.last; !t.Op.Is(trace.Reads) {
			o.write = state.last
		}
	}
}
