package shrink

import (
	"slices"
	"strings"

	"github.com/racelab/racelab/internal/model/choice"
)

// shrinkWords simplifies the values that rapid drew.
func (s *shrinker) shrinkWords() {
	s.runsLeft = wordBudget.runs(s.best.Steps)
	s.retries = wordRetries.runs(s.best.Steps)
	s.closeLists()
	s.dropRejected()
	s.dropElements()
	s.zeroNumbers()
	s.lowerNumbers()
	s.dropCounted()
	s.dropPairs()
}

// retryWords offers what is left of the values again, with many more
// schedules each: a rare race stays rare with one goroutine fewer.
func (s *shrinker) retryWords() bool {
	if len(s.best.Script.Choices) == 0 {
		return false
	}
	before := s.words()
	s.runsLeft = retryWordBudget.runs(s.best.Steps)
	s.retries = s.runsLeft / retriedCandidates
	s.dropElements()
	for i := 0; i < len(s.words()) && !s.outOfBudget(); i++ {
		if n := s.words()[i]; n > 0 && s.roles()[i] == number {
			s.tryWord(i, n-1, s.retries)
		}
	}
	return compareWords(s.words(), before) < 0
}

func (s *shrinker) words() []uint64 { return s.best.Script.Words }

func (s *shrinker) roles() []role { return rolesOf(s.best.Spans, len(s.words())) }

// tryWords tries the best run with other words, and with up to retries other schedules.
func (s *shrinker) tryWords(words []uint64, retries int) bool {
	if compareWords(words, s.words()) >= 0 {
		return false
	}
	p := s.route.Plan()
	p.Inputs.Words = words
	return s.try(p, retries)
}

// closeLists zeroes the coin that ends each collection. A full collection ends
// whatever its coin says, and would go on once an element is removed.
func (s *shrinker) closeLists() {
	words := slices.Clone(s.words())
	for _, span := range s.best.Spans {
		if strings.HasSuffix(span.Label, elementSuffix) && span.End-span.Begin == 1 {
			words[span.Begin] = 0
		}
	}
	s.tryWords(words, 0)
}

// dropRejected removes the words that generators drew and threw away.
func (s *shrinker) dropRejected() {
	var words []uint64
	from := 0
	for _, span := range s.best.Spans {
		if span.Discard && span.Begin >= from {
			words = append(words, s.words()[from:span.Begin]...)
			from = span.End
		}
	}
	s.tryWords(append(words, s.words()[from:]...), 0)
}

// dropElements removes elements of collections and actions of state machines.
func (s *shrinker) dropElements() {
	for from := 0; !s.outOfBudget(); {
		list := nextList(s.best.Spans, from)
		if len(list) == 0 {
			return
		}
		s.bisect(0, len(list), func(lo, hi int) bool {
			return s.tryWords(without(s.words(), list[lo].Begin, list[hi-1].End), s.retries)
		})
		from = list[0].Begin + 1
	}
}

// zeroNumbers gives as many values as it can their simplest form.
func (s *shrinker) zeroNumbers() {
	var groups [][]int // a number goes with its width
	for i, r := range s.roles() {
		switch last := len(groups) - 1; {
		case r == elementCoin:
		case r == number && last >= 0 && len(groups[last]) == 1 && groups[last][0] == i-1 && isWidth(s.best.Spans, i-1):
			groups[last] = append(groups[last], i)
		default:
			groups = append(groups, []int{i})
		}
	}
	s.bisect(0, len(groups), func(lo, hi int) bool {
		words := slices.Clone(s.words())
		for _, i := range slices.Concat(groups[lo:hi]...) {
			if i < len(words) {
				words[i] = 0
			}
		}
		retries := 0
		if hi-lo == 1 {
			retries = s.retries
		}
		return slices.Equal(words, s.words()) || s.tryWords(words, retries)
	})
}

// lowerNumbers finds the least value of each number that must stay.
func (s *shrinker) lowerNumbers() {
	for i := 0; i < len(s.words()) && !s.outOfBudget(); i++ {
		if s.words()[i] == 0 {
			continue
		}
		switch s.roles()[i] {
		case width:
			s.leaveMaximum(i)
		case number:
			s.lower(i)
		}
	}
}

func (s *shrinker) tryWord(i int, value uint64, retries int) bool {
	if i >= len(s.words()) {
		return false
	}
	words := slices.Clone(s.words())
	words[i] = value
	return s.tryWords(words, retries)
}

func (s *shrinker) lower(i int) {
	const few = 4 // small numbers often choose among cases, so each is tried
	lo, hi := uint64(1), s.words()[i]
	for ; lo < min(hi, few); lo++ {
		if s.tryWord(i, lo, s.retries) {
			return
		}
	}
	for lo < hi && !s.outOfBudget() {
		mid := lo + (hi-lo)/2
		if hi/4 > lo {
			mid = 2 * lo // the answer is more often near the bottom
		}
		if s.tryWord(i, mid, s.retries/scanRetryDivisor) {
			hi = mid
		} else {
			lo = mid + 1
		}
	}
}

// leaveMaximum handles the widest widths, which make rapid return the largest
// value whatever the next word says. It looks for an ordinary number instead.
func (s *shrinker) leaveMaximum(i int) {
	const limit = 1 << 54             // past any 53-bit fraction; values grow by a third, so this is some 130 runs
	const wide = (1 << 53) / 100 * 95 // as wide as is safe for any range
	if s.words()[i] <= wide || i+1 == len(s.words()) {
		return
	}
	words := slices.Clone(s.words())
	words[i] = wide
	if s.tryWords(slices.Clone(words), 0) {
		return
	}
	for value := uint64(1); value < limit && !s.outOfBudget(); value += max(value/3, 1) {
		words[i+1] = value
		if s.tryWords(slices.Clone(words), 0) {
			return
		}
	}
}

// dropCounted handles a count that is drawn first and followed by that many
// values: it lowers the count and removes values together.
func (s *shrinker) dropCounted() {
	const (
		maxCount = 256 // a larger number is hardly a count
		maxDraws = 3   // for each item, such as a key, a value and a delay
	)
	for i := 0; i < len(s.words()) && !s.outOfBudget(); i++ {
		for s.words()[i] > 0 && s.words()[i] <= maxCount && s.roles()[i] == number && s.dropOneCounted(i, maxDraws) {
			if i >= len(s.words()) {
				return
			}
		}
	}
}

func (s *shrinker) dropOneCounted(count, maxDraws int) bool {
	var values []choice.Span // those that follow the count without a gap
	next := count + 1
	for _, span := range s.best.Spans {
		if span.Standalone && span.Begin == next {
			if strings.HasSuffix(span.Label, elementSuffix) {
				break
			}
			values = append(values, span)
			next = span.End
		}
	}
	for draws := 1; draws <= maxDraws; draws++ {
		for first := 0; first+draws <= len(values) && !s.outOfBudget(); first += draws {
			words := without(s.words(), values[first].Begin, values[first+draws-1].End)
			words[count]--
			if s.tryWords(words, s.retries/scanRetryDivisor) {
				return true
			}
		}
	}
	return false
}
