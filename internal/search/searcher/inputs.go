package searcher

import (
	"fmt"
	"math"
	"slices"

	"github.com/racelab/racelab/internal/model/choice"
)

// This file lists all the inputs that a body can draw from rapid, if they are few.
//
// rapid makes values from words, and the body decides which it asks for. So the
// inputs form a tree, which shows only by running the body. A probe is one run
// with some words given and zeros after them.

const (
	// MaxInputs is "few": each input multiplies the schedules to try.
	MaxInputs = 64

	maxProbes = 8 * MaxInputs // some probes find no input, or only a word's width
	maxWords  = 256           // more belong to a collection, or to a loop that zeros never end

	// rapid draws a word of one of these labels to decide how it goes on. Any other word is a value.
	coinLabel = "coinflip" // 0 is tails; heads is the greatest word, unless the coin is fixed
	biasLabel = "bias"     // limits how many bits the next value has

	heads    = math.MaxUint64
	fullBias = 1 << 53 / 10 * 9 // about 20 bits: no limit on a small value, and not yet rapid's jump to its maximum
)

// Drawn is what a run took from rapid.
type Drawn struct {
	Words  []uint64 // as cut to the widths that were asked for
	Spans  []choice.Span
	Values []string // such as "records = 2"
}

// input is a leaf of the tree.
type input struct {
	given []uint64
	drawn Drawn

	// A spare input repeats another: it has a word that is out of range or filtered
	// out. It matters only if the schedule can change what the body asks for.
	spare bool
}

// lister walks the tree with the probes that it has. Where it lacks one, it stops,
// and begins again once that is known.
type lister struct {
	probes map[string]Drawn

	// Of the latest walk.
	wanted   []uint64 // the probe that it lacked, if isStuck
	isStuck  bool
	tooMany  bool
	inputs   []input
	distinct int // inputs that are not spare
}

func probeKey(words []uint64) string {
	for len(words) > 0 && words[len(words)-1] == 0 {
		words = words[:len(words)-1]
	}
	return fmt.Sprint(words)
}

// next returns the words of the next probe. If there is none, the list is complete or tooMany is set.
func (l *lister) next() (words []uint64, ok bool) {
	*l = lister{probes: l.probes, tooMany: len(l.probes) > maxProbes}
	l.walk(nil)
	return l.wanted, l.isStuck
}

// learn takes what the probe from next drew.
func (l *lister) learn(d Drawn) {
	if l.probes == nil {
		l.probes = map[string]Drawn{}
	}
	l.probes[probeKey(l.wanted)] = d
}

func (l *lister) probe(words []uint64) (d Drawn, ok bool) {
	if l.isStuck || l.tooMany {
		return d, false
	}
	d, ok = l.probes[probeKey(words)]
	if !ok {
		l.wanted, l.isStuck = words, true
	}
	return d, ok
}

func with(words []uint64, more ...uint64) []uint64 { return slices.Concat(words, more) }

// walk lists the inputs that begin with the given words.
func (l *lister) walk(given []uint64) {
	d, ok := l.probe(given)
	at := len(given)
	switch {
	case !ok:
	case slices.ContainsFunc(d.Spans, func(s choice.Span) bool { return s.Discard && s.End <= at }):
		l.inputs = append(l.inputs, input{given: given, drawn: d, spare: true})
	case len(d.Words) > maxWords:
		l.tooMany = true
	case at >= len(d.Words):
		l.inputs = append(l.inputs, input{given: given, drawn: d})
		l.distinct++
		l.tooMany = l.distinct > MaxInputs
	case d.isLabelled(at, biasLabel):
		l.walk(with(given, fullBias))
	case d.isLabelled(at, coinLabel):
		l.walk(with(given, 0))
		if l.isFixedCoin(given) {
			l.addSpare(with(given, heads))
		} else {
			l.walk(with(given, heads))
		}
	default:
		greatest := l.greatest(given)
		for word := range greatest + 1 {
			l.walk(with(given, word))
		}
		l.addSpare(with(given, math.MaxUint64))
	}
}

func (l *lister) addSpare(given []uint64) {
	if d, ok := l.probe(given); ok {
		l.inputs = append(l.inputs, input{given: given, drawn: d, spare: true})
	}
}

func (d Drawn) isLabelled(at int, label string) bool {
	return slices.ContainsFunc(d.Spans, func(s choice.Span) bool { return s.Begin == at && s.End == at+1 && s.Label == label })
}

// greatest returns the greatest word that can follow the given ones, or 0 if the walk is over.
func (l *lister) greatest(given []uint64) uint64 {
	d, ok := l.probe(with(given, math.MaxUint64))
	switch {
	case !ok:
		return 0
	case len(d.Words) <= len(given) || d.Words[len(given)] >= MaxInputs:
		l.tooMany = true
		return 0
	}
	return d.Words[len(given)]
}

// isFixedCoin reports whether the coin after the given words has only one side,
// as has the sign of a number that cannot be negative, or the end of a full slice.
func (l *lister) isFixedCoin(given []uint64) bool {
	sameShape := func(a, b Drawn) bool {
		return slices.EqualFunc(a.Spans, b.Spans, func(x, y choice.Span) bool {
			return x.Begin == y.Begin && x.End == y.End && x.Discard == y.Discard
		})
	}
	onTails, _ := l.probe(with(given, 0))
	onHeads, ok := l.probe(with(given, heads))
	if !ok || !sameShape(onTails, onHeads) {
		return false
	}
	if !onTails.isLabelled(len(given)+1, biasLabel) {
		return true
	}
	// A sign changes no shape, only values.
	tailsThen, headsThen := with(given, 0, fullBias), with(given, heads, fullBias)
	greatest := l.greatest(tailsThen)
	if greatest != l.greatest(headsThen) {
		return false
	}
	for word := range greatest + 1 {
		onTails, _ = l.probe(with(tailsThen, word))
		onHeads, ok = l.probe(with(headsThen, word))
		if !ok || !sameShape(onTails, onHeads) || !slices.Equal(onTails.Values, onHeads.Values) {
			return false
		}
	}
	return true
}
