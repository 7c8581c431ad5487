package broker

import (
	"maps"
	"slices"
	"time"
)

type groupKind uint8

const (
	consumerGroup groupKind = iota
	shareGroup
	streamsGroup
)

// Member epochs with a meaning of their own.
const (
	joinEpoch  = 0
	leaveEpoch = -1
)

// A group moves its members toward their targets one heartbeat at a time, as
// KIP-848 describes. It has no timers: whoever uses it first calls expire.
type group struct {
	kind     groupKind
	epoch    int32            // the latest epoch given to any member
	members  []*groupMember   // in the order they joined
	topology *topology        // a streams group's, taken from its newest member
	sizes    map[string]int32 // the units per source that the targets cover
	changed  bool             // members or subscriptions differ from the targets'
}

type groupMember struct {
	id            string
	epoch         int32
	previousEpoch int32
	topics        []string
	topology      *topology

	target   []Unit // what it should end up with
	assigned []Unit // what it has been told it may use
	revoking []Unit // what it has been told to give up, and may still be using

	rebalanceTimeout time.Duration
	sessionEnd       time.Time
	revocationEnd    time.Time
}

// A heartbeat is what the three heartbeat requests have in common. Zero and nil
// mean "unchanged".
type heartbeat struct {
	kind             groupKind
	group, member    string
	epoch            int32
	rebalanceTimeout time.Duration
	topics           []string
	topology         *topology
	owned            []Unit
	rack             *string
}

// isFull reports whether the member sent every field, as it does when it may have missed a response.
func (hb *heartbeat) isFull() bool {
	subscribes := hb.topics != nil || hb.kind == streamsGroup
	owns := hb.rebalanceTimeout > 0 && hb.owned != nil || hb.kind == shareGroup
	return hb.epoch == joinEpoch || subscribes && owns
}

// accepts reports whether a heartbeat's epoch will do. The one before the member's
// own does, as a response may have been lost, if it shows that it has nothing more than it should.
func (m *groupMember) accepts(hb *heartbeat) bool {
	unassigned := func(u Unit) bool { return !slices.Contains(m.assigned, u) }
	inOrder := hb.kind == shareGroup || hb.owned != nil && !slices.ContainsFunc(hb.owned, unassigned)
	return hb.epoch == m.epoch || hb.epoch == joinEpoch || hb.epoch == m.previousEpoch && inOrder
}

func (g *group) member(id string) *groupMember {
	for _, m := range g.members {
		if m.id == id {
			return m
		}
	}
	return nil
}

func (g *group) join(id string) *groupMember {
	m := &groupMember{id: id}
	g.members = append(g.members, m)
	g.changed = true
	return m
}

func (g *group) remove(gone func(*groupMember) bool) {
	before := len(g.members)
	g.members = slices.DeleteFunc(g.members, gone)
	g.changed = g.changed || len(g.members) < before
}

// expire fences the members that have gone silent or are too slow to revoke.
func (g *group) expire(now time.Time) {
	g.remove(func(m *groupMember) bool {
		return now.After(m.sessionEnd) || len(m.revoking) > 0 && now.After(m.revocationEnd)
	})
}

// update records what a heartbeat says about its member.
func (g *group) update(m *groupMember, hb *heartbeat) {
	if hb.rebalanceTimeout > 0 {
		m.rebalanceTimeout = hb.rebalanceTimeout
	}
	if hb.topics != nil && !slices.Equal(hb.topics, m.topics) {
		m.topics, g.changed = hb.topics, true
	}
	if hb.topology != nil {
		m.topology, g.changed = hb.topology, true
	}
}

// refreshTargets reassigns if the members, their subscriptions or the topics
// have changed. partitions gives a topic's size, and 0 for an unknown one.
func (g *group) refreshTargets(partitions func(topic string) int32) {
	if g.changed && g.kind == streamsGroup {
		g.topology = newestTopology(g.members)
	}
	sizes := g.topology.tasks(partitions)
	for _, m := range g.members {
		for _, topic := range m.topics {
			sizes[topic] = partitions(topic)
		}
	}
	if g.changed || !maps.Equal(sizes, g.sizes) {
		g.sizes, g.changed = sizes, false
		g.assignTargets()
	}
}

// advance takes m one step toward its target, and reports whether its
// assignment changed. owned is what m says it has, or nil if it did not say.
func (g *group) advance(m *groupMember, owned []Unit, now time.Time) bool {
	mayOwn := func(u Unit) bool { return owned == nil || slices.Contains(owned, u) }
	if slices.ContainsFunc(m.revoking, mayOwn) {
		return false
	}

	unwanted := unitsWhere(m.assigned, func(u Unit) bool { return !slices.Contains(m.target, u) })
	if g.kind != shareGroup && slices.ContainsFunc(unwanted, mayOwn) {
		m.assigned = unitsWhere(m.assigned, func(u Unit) bool { return slices.Contains(m.target, u) })
		m.revoking, m.revocationEnd = unwanted, now.Add(m.rebalanceTimeout)
		return true
	}

	free := unitsWhere(m.target, func(u Unit) bool { return g.kind == shareGroup || !g.heldByAnother(m, u) })
	if m.epoch != joinEpoch && len(m.revoking) == 0 && slices.Equal(free, m.assigned) {
		return false
	}
	// Every grant has an epoch of its own, so that a heartbeat delayed from
	// before the grant cannot pass for the acknowledgement of its revocation.
	g.epoch++
	m.previousEpoch, m.epoch = m.epoch, g.epoch
	m.assigned, m.revoking = free, nil
	return true
}

func (g *group) heldByAnother(m *groupMember, u Unit) bool {
	return slices.ContainsFunc(g.members, func(other *groupMember) bool {
		return other != m && (slices.Contains(other.assigned, u) || slices.Contains(other.revoking, u))
	})
}
