package broker

import (
	"cmp"
	"maps"
	"slices"
)

// A Unit is what a group hands to its members: a partition of a topic or, in a
// streams group, a task of a subtopology.
type Unit struct {
	Source string // the topic's name or the subtopology's ID
	Index  int32
}

func compareUnits(a, b Unit) int {
	return cmp.Or(cmp.Compare(a.Source, b.Source), cmp.Compare(a.Index, b.Index))
}

// unitsWhere returns a new slice of the units that satisfy keep.
func unitsWhere(units []Unit, keep func(Unit) bool) []Unit {
	var kept []Unit
	for _, u := range units {
		if keep(u) {
			kept = append(kept, u)
		}
	}
	return kept
}

// assignTargets spreads the group's units evenly over the members that can take
// them, and moves as few as it can from one target to another.
func (g *group) assignTargets() {
	taken := make(map[Unit]bool)
	for _, m := range g.members {
		m.target = unitsWhere(m.target, func(u Unit) bool {
			keep := u.Index < g.sizes[u.Source] && g.canTake(m, u.Source) && !taken[u]
			taken[u] = taken[u] || keep
			return keep
		})
	}
	var all []Unit
	for _, source := range slices.Sorted(maps.Keys(g.sizes)) {
		for i := range g.sizes[source] {
			all = append(all, Unit{source, i})
		}
	}
	for _, u := range all {
		if !taken[u] {
			m := g.leastLoaded(u.Source)
			m.target = append(m.target, u)
		}
	}
	for g.moveOneUnit() {
	}
	if g.kind == shareGroup {
		g.shareWithIdleMembers(all)
	}
	for _, m := range g.members {
		slices.SortFunc(m.target, compareUnits)
	}
}

// canTake reports whether m may be given the units of source. Every member of a
// streams group may be given any task of the group's topology.
func (g *group) canTake(m *groupMember, source string) bool {
	return g.kind == streamsGroup || slices.Contains(m.topics, source)
}

func (g *group) leastLoaded(source string) *groupMember {
	var least *groupMember
	for _, m := range g.members {
		if g.canTake(m, source) && (least == nil || len(m.target) < len(least.target)) {
			least = m
		}
	}
	return least
}

// moveOneUnit reports whether it found a move that makes the targets more even.
func (g *group) moveOneUnit() bool {
	busiestFirst := slices.SortedStableFunc(slices.Values(g.members), func(a, b *groupMember) int {
		return cmp.Compare(len(b.target), len(a.target))
	})
	for _, from := range busiestFirst {
		for i, u := range slices.Backward(from.target) {
			if to := g.leastLoaded(u.Source); len(to.target)+1 < len(from.target) {
				from.target = slices.Delete(from.target, i, i+1)
				to.target = append(to.target, u)
				return true
			}
		}
	}
	return false
}

// shareWithIdleMembers gives each member that has nothing a partition to share.
func (g *group) shareWithIdleMembers(all []Unit) {
	for i, m := range g.members {
		if len(m.target) > 0 {
			continue
		}
		if mine := unitsWhere(all, func(u Unit) bool { return g.canTake(m, u.Source) }); len(mine) > 0 {
			m.target = []Unit{mine[i%len(mine)]}
		}
	}
}
