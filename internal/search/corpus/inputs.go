package corpus

import (
	"slices"
	"sort"
)

// wordsAhead is the words of two or three draws.
const wordsAhead = 8

// changeInputs changes the words, of which so many had been drawn when the record was set.
// It mostly cuts between draws, since a cut within one changes what all the later words mean.
func (m *mutator) changeInputs(e *Entry, drawn int) {
	words := m.plan.Words
	cuts, cut := len(words), func(i int) int { return i }
	if len(e.Draws) > 2 && !m.oneIn(8) {
		cuts, cut = len(e.Draws)-1, func(i int) int { return min(e.Draws[i], len(words)) }
	}
	cutAt := func(word int) int { return sort.Search(cuts, func(i int) bool { return cut(i) >= word }) }
	first := m.below(cuts)
	switch {
	case m.oneIn(6):
	case drawn < len(words) || m.oneIn(4):
		first = cutAt(drawn)
		if m.oneIn(3) {
			first -= m.small(first + 1)
		}
	default: // all were drawn beforehand, so the change that helped is the only clue
		first = cutAt(e.Changed.Word + m.below(wordsAhead))
	}
	at, end := cut(first), cut(min(first+1+m.small(cuts-first+1), cuts))
	m.changed.Word = at
	switch m.below(8) {
	case 0, 1, 2, 3: // the tail takes over
		words = words[:at]
	case 4, 5:
		words = slices.Delete(words, at, end)
	case 6:
		words = slices.Insert(words, at, slices.Clone(words[at:end])...)
	default:
		for i := at; i < end; i++ {
			words[i] = m.next()
		}
	}
	m.plan.Words = words[:min(len(words), mostWords)]
}
