package novelty

import (
	"maps"
	"slices"

	"github.com/racelab/racelab/internal/engine/site"
	"github.com/racelab/racelab/internal/model/trace"
)

// The worth of a move is an estimate of whether it still leads to new events. These were tuned on bench/zoo.
const (
	untried = 2 // above all that has been tried, so that it goes first

	// What an untried move lends to the moves that lead to it: less if its event has come about in another way.
	newEventAhead, oldEventAhead = 1, 0.5

	discount   = 0.9 // for each move on the way there
	leastAhead = 0.1 // what lies ahead is only partly known
)

// A move is an event at one stage of its group's progress.
type move struct {
	event uint64 // a hash of the step and its causes
	stage uint64 // the sum of those of its group so far, itself included, so their order makes no difference
}

// A step is a move that a run made.
type step struct {
	move
	site, group uint64
	linked      [2]int // the steps before it in its goroutine and on its object; 0 for none
	rivals      []move // of its group, that could have been made instead
}

type closeness uint8

const (
	far closeness = iota
	sharesObject
	byAim
)

// memory is what earlier runs have shown.
type memory struct {
	aim     trace.Aim
	sites   map[uint64]closeness
	parents map[uint64]uint64  // joins into a group the sites whose steps have been linked
	seen    map[uint64]bool    // by event
	worths  map[uint64]float32 // by stage
}

func newMemory(aim trace.Aim) memory {
	return memory{aim, map[uint64]closeness{}, map[uint64]uint64{}, map[uint64]bool{}, map[uint64]float32{}}
}

func (m *memory) forget() {
	maps.DeleteFunc(m.sites, func(_ uint64, c closeness) bool { return c == sharesObject })
	clear(m.parents)
	clear(m.seen)
	clear(m.worths)
}

func (m *memory) closeness(at *site.Site) closeness {
	c, known := m.sites[at.Hash]
	if !known {
		if m.aim.Closeness(at.Site) == trace.Near {
			c = byAim
		}
		m.sites[at.Hash] = c
	}
	return c
}

func (m *memory) group(site uint64) uint64 {
	for {
		parent, ok := m.parents[site]
		if !ok {
			return site
		}
		site = parent
	}
}

func (m *memory) worth(mv move, otherwise float32) float32 {
	if worth, tried := m.worths[mv.stage]; tried {
		return worth
	}
	return otherwise
}

// lends returns what a move that a run passed over adds to the worth of the way there.
func (m *memory) lends(mv move) float32 {
	if m.seen[mv.event] {
		return m.worth(mv, oldEventAhead)
	}
	return m.worth(mv, newEventAhead)
}

// learn goes through a run from its end, and reports whether it had a new event.
func (m *memory) learn(steps []step, sharing []uint64) (wasNew bool) {
	for _, at := range sharing {
		m.sites[at] = max(m.sites[at], sharesObject)
	}
	yields, ahead := map[uint64]float32{}, map[uint64]float32{} // by group, from the present step on
	for _, s := range slices.Backward(steps[1:]) {
		if !m.seen[s.event] {
			m.seen[s.event], yields[s.group], wasNew = true, 1, true
		}
		best := ahead[s.group]
		m.worths[s.stage] = (m.worth(s.move, 1) + yields[s.group]) / 2 * (leastAhead + best)
		for _, rival := range s.rivals {
			best = max(best, m.lends(rival))
		}
		ahead[s.group] = discount * best
		for _, other := range s.linked {
			if a, b := m.group(s.site), m.group(steps[other].site); other != 0 && a != b {
				m.parents[max(a, b)] = min(a, b)
			}
		}
	}
	return wasNew
}
