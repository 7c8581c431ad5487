package confirm

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/racelab/racelab/internal/explore/child"
	"github.com/racelab/racelab/internal/explore/loop"
	"github.com/racelab/racelab/internal/explore/runner"
	"github.com/racelab/racelab/internal/model/protocol"
	"github.com/racelab/racelab/internal/model/trace"
	"github.com/racelab/racelab/internal/present/report"
)

// repeats is how often a suspect seed is run. A cause that shows half the time escapes once in 4,096.
const repeats = 12

// cheapTrace is the steps up to which traces are sent before it is known that they are needed.
const cheapTrace = 2000

// Determinism looks into a seed that gave two different runs. State that outlives
// a run does that too, but in the same way in every process, and is no failure.
// The outcome is nil for that, unless one of the runs that this makes fails.
func (c Confirmer) Determinism(f loop.Finding) (*protocol.Outcome, error) {
	question := child.Question{Seed: f.Seed, Repeats: repeats, Traced: f.Run.Result.Steps <= cheapTrace}
	a, b := c.askTwice(question)
	differed := a != nil && b != nil && !slices.Equal(a.Hashes, b.Hashes)
	if differed && !question.Traced {
		question.Traced = true
		a, b = c.askTwice(question)
	}
	switch {
	case a != nil && b != nil:
	case c.isOver():
		c.Note(report.RepeatUnexplained(f.Seed, context.Cause(c.Limit)))
		return nil, nil
	default:
		return c.determinismHere(f)
	}
	failed := cmp.Or(a.Failed, b.Failed)
	passed := f.Failure() == nil
	if failed != nil && passed {
		f = *failed
	}
	for i := range a.Hashes {
		if a.Hashes[i] != b.Hashes[i] {
			return c.nondeterminism(f, a.Traces[i], b.Traces[i]), nil
		}
	}
	if failed != nil && passed {
		return cmp.Or(c.afterHistory(f, true), c.Runner.OutcomeOfMany(trace.Nondeterminism, report.FailedOnce(f.Seed, f.Failure()))), nil
	}
	if differed {
		return c.Runner.OutcomeOfMany(trace.Nondeterminism, report.RunsDifferedOnce(f.Seed)), nil
	}
	c.Note(report.KeepsState(f.Seed))
	return nil, nil
}

func (c Confirmer) askTwice(question child.Question) (a, b *child.Answer) {
	var wg sync.WaitGroup
	wg.Go(func() { a = c.Children.Ask(question) })
	b = c.Children.Ask(question)
	wg.Wait()
	return a, b
}

// determinismHere does without fresh processes to compare.
func (c Confirmer) determinismHere(f loop.Finding) (*protocol.Outcome, error) {
	const harmlessChanges = 1 // a cache that fills up may change a run once
	last, err := c.Runner.RecordSeed(f.Seed)
	if err != nil {
		return nil, err
	}
	changes := 0
	var beforeLast runner.Recording
	for range repeats {
		next, err := c.Runner.RecordSeed(f.Seed)
		if err != nil {
			return nil, err
		}
		if next.Result.Hash != last.Result.Hash {
			changes++
			beforeLast, last = last, next
		}
	}
	if changes <= harmlessChanges {
		return nil, nil
	}
	return c.nondeterminism(f, beforeLast.Trace, last.Trace), nil
}

func (c Confirmer) nondeterminism(f loop.Finding, a, b *trace.Trace) *protocol.Outcome {
	return c.Runner.OutcomeOfMany(trace.Nondeterminism, report.RunsDiffer(f.Seed, a, b, f.Failure()))
}
