package shrink

import (
	"slices"
	"sync"

	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/search/mutate"
)

// This file makes the big cuts. In a cluster, removing any one choice changes all
// that follows, so choices cannot be removed a few at a time. But most such failures
// need only a few faults. So it drops the whole schedule at once, and searches among the faults.

const (
	// largeScript is the number of choices above which the big cuts come first.
	largeScript = 200

	// Other noise gives other timeouts, and so perhaps the leader that the faults were aimed at.
	otherNoises = 12
)

// cutToOutline looks for the failure in a run that has a few of the faults and no other choices.
func (s *shrinker) cutToOutline() {
	if len(s.best.Script.Choices) <= largeScript {
		return
	}
	s.runsLeft = outlineBudget.runs(s.best.Steps)
	o, found := s.firstFailing(s.bareOutlines(s.route.Outline()))
	if !found {
		return
	}
	for found {
		last := o
		o, found = s.firstFailing(s.smallerOutlines(last))
		if !found {
			s.keep(s.runner.With(last.Inputs, last.Strategy()))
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

func (s *shrinker) withOtherNoise(o mutate.Outline) mutate.Outline {
	o.Inputs.Noise = s.random.Uint64()
	return o
}

// bareOutlines returns the first tries, barest first: no answers, the faults, those
// and the lost packets, and all with the latencies too.
func (s *shrinker) bareOutlines(all mutate.Outline) []mutate.Outline {
	faults := only(all, func(a mutate.Answer) bool { return a.Kind == choice.Fault })
	chances := only(all, func(a mutate.Answer) bool { return a.Kind.IsFault() })
	tries := slices.CompactFunc([]mutate.Outline{with(all, nil), faults, chances, all},
		func(a, b mutate.Outline) bool { return len(a.Answers) == len(b.Answers) })
	for i := 0; i < otherNoises && len(chances.Answers) > 0; i++ {
		if i%2 == 0 && len(faults.Answers) > 0 {
			tries = append(tries, s.withOtherNoise(faults))
		} else {
			tries = append(tries, s.withOtherNoise(chances))
		}
	}
	return tries
}

// smallerOutlines returns parts of o, the boldest first: each topic alone, halves,
// ever smaller pieces left out, and then random parts under other noise.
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
	for range min((n-1)*randomPartsEach, mostRandomParts) {
		part := slices.Clone(o.Answers)
		for size := 1 + s.random.IntN(n-1); len(part) > size; {
			i := s.random.IntN(len(part))
			part = slices.Delete(part, i, i+1)
		}
		tries = append(tries, s.withOtherNoise(with(o, part)))
	}
	return tries
}

const (
	mostPieces = 32 // beyond this, leaving out one piece gains too little for a run

	// Random parts to try for each answer that might go, and at most.
	randomPartsEach = 8
	mostRandomParts = 64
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
