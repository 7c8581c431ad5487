package shrink

import (
	"maps"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/racelab/racelab/internal/machine/chaos"
	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/search/mutate"
)

// This file makes the big cuts. In a cluster, removing any one choice changes all
// that follows, so choices cannot be removed a few at a time. But most such failures
// need only a few faults. So it drops the whole schedule at once, and searches among the faults.

// largeScript is the number of choices above which the big cuts come first.
const largeScript = 200

// cutToOutline looks for the failure in a run that has a few of the faults and no other choices.
func (s *shrinker) cutToOutline() {
	if script := s.best.Script; len(script.Choices) <= largeScript && (s.best.Steps < LongRun || script.Faults() == 0) {
		return
	}
	s.runsLeft = outlineBudget.runs(s.best.Steps)
	o := s.route.Outline()
	for tries := slices.Concat(s.bareOutlines(o), s.sparseOutlines(o, s.runsLeft)); ; tries = s.smallerOutlines(o) {
		failing, found := s.firstFailing(tries)
		switch {
		case !found:
			return
		case s.keep(s.runner.With(failing.Inputs, failing.Strategy())):
			o = s.route.Outline() // which leaves out the answers that did not apply, and spells out the luck
		case failing.Luck == 0:
			o = failing
		}
	}
}

func with(o mutate.Outline, answers []mutate.Answer) mutate.Outline {
	o.Answers = answers
	return o
}

func only(o mutate.Outline, keep func(mutate.Answer) bool) mutate.Outline {
	return with(o, slices.DeleteFunc(slices.Clone(o.Answers), func(a mutate.Answer) bool { return !keep(a) }))
}

func withOtherNoise(o mutate.Outline, random *rand.Rand) mutate.Outline {
	o.Inputs.Noise = random.Uint64()
	return o
}

// bareOutlines returns the first tries, barest first: no answers, the faults, those
// and the lost packets, and all with the latencies too.
func (s *shrinker) bareOutlines(all mutate.Outline) []mutate.Outline {
	faults := only(all, func(a mutate.Answer) bool { return a.Kind == choice.Fault })
	chances := only(all, func(a mutate.Answer) bool { return a.Kind.IsFault() })
	return slices.CompactFunc([]mutate.Outline{with(all, nil), faults, chances, all},
		func(a, b mutate.Outline) bool { return len(a.Answers) == len(b.Answers) })
}

// sparseOutlines returns runs with a few of o's faults, each with what it brought about. They have other
// noise, and so other timeouts and leaders, since a fault that must hit a window misses it once others go.
func (s *shrinker) sparseOutlines(o mutate.Outline, count int) (tries []mutate.Outline) {
	var faults [][]mutate.Answer
	for i, a := range o.Answers {
		if a.Kind != choice.Fault {
			continue
		}
		end := i + 1
		if end < len(o.Answers) && o.Answers[end].Kind == choice.Chance {
			end++
		}
		faults = append(faults, o.Answers[i:end])
	}
	kinds := s.kindsOfChaos()
	for ; count > 0 && len(faults) > 0; count-- {
		try := withOtherNoise(mutate.Outline{Inputs: o.Inputs}, s.random)
		if count%2 == 0 && len(kinds) > 0 { // the same kinds may need other places altogether
			try.Luck, try.Strikes = s.random.Uint64(), 1+s.random.IntN(mostStrikes)
			for range 1 + s.random.IntN(try.Strikes) {
				try.Labels = append(try.Labels, kinds[min(mutate.Geometric(s.random), len(kinds)-1)]...)
			}
			tries = append(tries, try)
			continue
		}
		if s.random.IntN(2) == 0 {
			try.Luck = s.random.Uint64()
		}
		// With the tail cut, the last faults are those that sealed the failure.
		chosen := map[int]bool{max(len(faults)-1-mutate.Geometric(s.random), 0): true}
		for range mutate.Geometric(s.random) {
			chosen[s.random.IntN(len(faults))] = true
		}
		for _, i := range slices.Sorted(maps.Keys(chosen)) {
			try.Answers = append(try.Answers, faults[i]...)
			if moved := &try.Answers[len(try.Answers)-len(faults[i])].Question; s.random.IntN(2) == 0 {
				moved.Nth = s.random.IntN(moved.Nth + 1)
			}
		}
		tries = append(tries, try)
	}
	return tries
}

// kindsOfChaos returns the labels of each kind that struck in the best run, the latest first.
func (s *shrinker) kindsOfChaos() (kinds [][]uint64) {
	for _, c := range slices.Backward(inStepOrder(s.best.Script).Choices) {
		if c.Kind != choice.Fault {
			continue
		}
		var labels []uint64
		for _, label := range chaos.Alike(c.Label) {
			labels = append(labels, choice.HashString(label))
		}
		if labels != nil && !slices.ContainsFunc(kinds, func(kind []uint64) bool { return kind[0] == labels[0] }) {
			kinds = append(kinds, labels)
		}
	}
	return kinds
}

// smallerOutlines returns parts of o, the boldest first: each topic alone, all but the commonest, halves,
// ever smaller pieces left out, and then sparse ones.
func (s *shrinker) smallerOutlines(o mutate.Outline) []mutate.Outline {
	n := len(o.Answers)
	if n == 0 {
		return nil
	}
	var topics []uint64
	for _, a := range o.Answers {
		if !slices.Contains(topics, a.Topic) {
			topics = append(topics, a.Topic)
		}
	}
	var tries []mutate.Outline
	if n > 2*len(topics) && len(topics) > 1 {
		for _, topic := range topics {
			tries = append(tries, only(o, func(a mutate.Answer) bool { return a.Topic == topic }))
			if rest := only(o, func(a mutate.Answer) bool { return a.Topic != topic }); len(rest.Answers) < n/2 {
				tries = append(tries, rest, withOtherNoise(rest, s.random))
			}
		}
	}
	for pieces := min(2, n); len(tries) < mostPieces; pieces = min(2*pieces, n) {
		// Later faults go first, since without them the run begins the same.
		for i := pieces - 1; i >= 0; i-- {
			tries = append(tries, with(o, slices.Concat(o.Answers[:i*n/pieces], o.Answers[(i+1)*n/pieces:])))
		}
		if pieces == n {
			break
		}
	}
	spare := max(s.best.Script.Faults()-1, 0)
	sparse := s.sparseOutlines(o, min(spare*spare*sparseFactor, s.runsLeft))
	sparse = slices.DeleteFunc(sparse, func(try mutate.Outline) bool { return max(len(try.Answers), try.Strikes) > spare })
	if spare > mostPieces/4 { // they gain far more than a piece does
		first := min(len(sparse), mostPieces/2)
		return slices.Concat(sparse[:first], tries, sparse[first:])
	}
	return append(tries, sparse...)
}

const (
	mostPieces = 32 // beyond this, leaving out one piece gains too little for a run

	// sparseFactor gives an outline that is nearly bare few sparse tries, and a full one many.
	sparseFactor = 8

	mostStrikes = 3 // that a sparse try draws anew
)

// firstFailing returns the first outline that gives the failure. It runs a few at
// a time, and counts only those up to the one that it returns.
func (s *shrinker) firstFailing(outlines []mutate.Outline) (mutate.Outline, bool) {
	for group := range slices.Chunk(outlines, 1+s.aids.Processes) {
		if s.outOfBudget() {
			break
		}
		group = group[:min(len(group), s.runsLeft)]
		fails := make([]bool, len(group))
		var others sync.WaitGroup
		for i := 1; i < len(group); i++ {
			others.Go(func() { fails[i] = s.aids.CauseElsewhere(group[i]) == s.best.Failure.Cause })
		}
		fails[0] = s.sameFailure(s.runner.Fails(group[0].Inputs, group[0].Strategy()))
		others.Wait()
		if i := slices.Index(fails, true); i >= 0 {
			s.runsLeft -= i + 1
			return group[i], true
		}
		s.runsLeft -= len(group)
	}
	return mutate.Outline{}, false
}
