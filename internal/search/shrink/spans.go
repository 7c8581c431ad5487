package shrink

import (
	"slices"
	"strings"

	"github.com/racelab/racelab/internal/model/choice"
)

// What rapid calls its groups of words. Other labels are treated as numbers.
const (
	elementSuffix = "@repeat"  // a coin that says "one more", then an element or an action
	coinLabel     = "coinflip" // a 53-bit fraction; zero is "no"
	widthLabel    = "bias"     // a 53-bit fraction: how many bits the number after it has
)

// nextList returns the elements of the first collection that begins at or after a word.
func nextList(spans []choice.Span, from int) []choice.Span {
	var list []choice.Span
	continued := map[int]string{} // where earlier elements end
	for _, span := range spans {
		if !strings.HasSuffix(span.Label, elementSuffix) || span.End-span.Begin < 2 {
			continue // not an element, or only the coin that ends a collection
		}
		switch {
		case len(list) > 0:
			if last := list[len(list)-1]; span.Begin == last.End && span.Label == last.Label {
				list = append(list, span)
			}
		case span.Begin >= from && continued[span.Begin] != span.Label:
			list = append(list, span)
		default:
			continued[span.End] = span.Label
		}
	}
	return list
}

type role uint8

const (
	number role = iota
	width
	coin
	elementCoin
)

// rolesOf says what each of a run's words is for.
func rolesOf(spans []choice.Span, words int) []role {
	roles := make([]role, words)
	for _, span := range spans {
		switch r := &roles[span.Begin]; {
		case strings.HasSuffix(span.Label, elementSuffix):
			*r = elementCoin
		case span.Label == coinLabel && *r != elementCoin:
			*r = coin
		case span.Label == widthLabel:
			*r = width
		}
	}
	return roles
}

// isWidth reports whether word i gives the width of a number.
func isWidth(spans []choice.Span, i int) bool {
	first, _ := slices.BinarySearchFunc(spans, i, func(span choice.Span, i int) int { return span.Begin - i })
	for _, span := range spans[first:] {
		if span.Begin != i || span.Label == widthLabel {
			return span.Begin == i
		}
	}
	return false
}

// without returns a copy of words that lacks a range, which may reach past their end.
func without(words []uint64, begin, end int) []uint64 {
	return slices.Concat(words[:min(begin, len(words))], words[min(end, len(words)):])
}
