package membership

import (
	"cmp"
	"iter"
	"slices"
)

// A unit is what the coordinator assigns: a partition of the topic whose ID is
// source, or a task of the subtopology whose ID is source.
type unit struct {
	source string
	index  int32
}

// An assignment is a sorted set of units. Its methods leave it unchanged.
type assignment []unit

func (a assignment) plus(b assignment) assignment {
	if len(b) == 0 || slices.Equal(a, b) {
		return a
	}
	union := slices.Concat(a, b)
	slices.SortFunc(union, func(x, y unit) int {
		return cmp.Or(cmp.Compare(x.source, y.source), cmp.Compare(x.index, y.index))
	})
	return slices.Compact(union)
}

func (a assignment) minus(b assignment) assignment {
	var rest assignment
	for _, u := range a {
		if !slices.Contains(b, u) {
			rest = append(rest, u)
		}
	}
	return rest
}

func (a assignment) within(b assignment) assignment {
	return a.minus(a.minus(b))
}

func unitsOf(source string, indexes []int32) assignment {
	units := make(assignment, len(indexes))
	for i, index := range indexes {
		units[i] = unit{source, index}
	}
	return units
}

// bySource groups the units as the protocol lists them.
func (a assignment) bySource() iter.Seq2[string, []int32] {
	return func(yield func(string, []int32) bool) {
		var indexes []int32
		for i, u := range a {
			indexes = append(indexes, u.index)
			if i+1 < len(a) && a[i+1].source == u.source {
				continue
			}
			if !yield(u.source, indexes) {
				return
			}
			indexes = nil
		}
	}
}
