package shrink

import (
	"slices"

	"github.com/racelab/racelab/internal/model/choice"
)

// mostPaired is the most elements of which every pair is tried.
const mostPaired = 12

// dropPairs removes two elements at once, of any collections: a push and its pop can only go together.
func (s *shrinker) dropPairs() {
	for s.dropPair() {
	}
}

func (s *shrinker) dropPair() bool {
	var elements []choice.Span
	for list := nextList(s.best.Spans, 0); len(list) > 0; list = nextList(s.best.Spans, list[0].Begin+1) {
		elements = append(elements, list...)
	}
	if len(elements) > mostPaired {
		return false
	}
	for _, first := range elements {
		if slices.ContainsFunc(elements, func(second choice.Span) bool {
			return first.End <= second.Begin && !s.outOfBudget() &&
				s.tryWords(without(without(s.words(), second.Begin, second.End), first.Begin, first.End), s.retries/scanRetryDivisor)
		}) {
			return true
		}
	}
	return false
}
