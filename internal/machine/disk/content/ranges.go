package content

import (
	"math"
	"slices"
	"sort"
)

// Range is the bytes of a file from one offset up to another.
type Range struct{ From, To int64 }

// Everything is a whole file, whatever its size.
var Everything = Range{0, math.MaxInt64}

// Empty reports whether r has no bytes.
func (r Range) Empty() bool { return r.From >= r.To }

// Meet returns what two ranges share, which may be empty.
func (r Range) Meet(other Range) Range { return Range{max(r.From, other.From), min(r.To, other.To)} }

// Widen returns the whole blocks of a size that r touches.
func (r Range) Widen(block int64) Range {
	if r.Empty() {
		return r
	}
	return Range{r.From / block * block, (r.To + block - 1) / block * block}
}

// Narrow returns the whole blocks of a size that lie in r.
func (r Range) Narrow(block int64) Range {
	return Range{(r.From + block - 1) / block * block, r.To / block * block}
}

// rangeSet is in order, and no two of its ranges touch.
type rangeSet []Range

// reaching returns the index of the first range that ends at or after an offset.
func (s rangeSet) reaching(offset int64) int {
	return sort.Search(len(s), func(i int) bool { return s[i].To >= offset })
}

func (s *rangeSet) add(r Range) {
	if r.Empty() {
		return
	}
	first := s.reaching(r.From)
	last := first
	for ; last < len(*s) && (*s)[last].From <= r.To; last++ {
		r = Range{min(r.From, (*s)[last].From), max(r.To, (*s)[last].To)}
	}
	*s = slices.Replace(*s, first, last, r)
}

func (s *rangeSet) addAll(other rangeSet) {
	for _, r := range other {
		s.add(r)
	}
}

func (s rangeSet) length() (bytes int64) {
	for _, r := range s {
		bytes += r.To - r.From
	}
	return bytes
}

func (s rangeSet) without(r Range) rangeSet {
	return append(s.within(Range{0, r.From}), s.within(Range{r.To, Everything.To})...)
}

// gaps returns the parts of r that the set lacks.
func (s rangeSet) gaps(r Range) (parts rangeSet) {
	for _, part := range s.within(r) {
		parts.add(Range{r.From, part.From})
		r.From = part.To
	}
	parts.add(r)
	return parts
}

// within returns the parts of the set that lie in r.
func (s rangeSet) within(r Range) (parts rangeSet) {
	for i := s.reaching(r.From); i < len(s) && s[i].From < r.To; i++ {
		if part := s[i].Meet(r); !part.Empty() {
			parts = append(parts, part)
		}
	}
	return parts
}

func (s rangeSet) covers(r Range) bool {
	i := s.reaching(r.To)
	return r.Empty() || i < len(s) && s[i].From <= r.From
}
