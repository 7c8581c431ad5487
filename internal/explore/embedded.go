package explore

import (
	"sync/atomic"
	"testing"

	"github.com/racelab/racelab/internal/build/twin"
	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/model/protocol"
	"github.com/racelab/racelab/internal/search/strategy"
)

// This file serves callers that decide for themselves how many runs there are.

// Bench explores b.N runs in this process. It stops at a failure, and shrinks it.
func Bench(b *testing.B, p Program, opts Options) Report {
	b.Helper()
	return conduct(b, p, opts, false, func(s *session) Report {
		s.Runs, s.Workers, s.unchecked, s.outer = b.N, 1, true, nil
		a := &totals{session: s, causes: map[string]bool{}}
		a.Conditions = map[string]int{}
		b.ResetTimer()
		a.sample(new(atomic.Bool))
		b.StopTimer()
		return a.Report
	})
}

// Sample is a few runs on behalf of another search, which owns the base and any repetition.
type Sample struct {
	Discarded bool              // every run was
	Outcome   *protocol.Outcome // the first failing run, unshrunk; or nil

	shrink func() *protocol.Outcome
}

// Shrunk returns the failing run shrunk, or as it was if it does not recur.
func (s Sample) Shrunk() *protocol.Outcome { return s.shrink() }

// RunSample performs runs from base until one fails. Every run is recorded,
// because the body may draw from the other search and so not repeat.
func RunSample(test string, base uint64, runs int, p Program, opts Options) (sample Sample, err error) {
	if w := sched.Current(); w != nil {
		w.Misuse(Nested)
	}
	if err := twin.Err(); err != nil {
		return sample, err
	}
	s := &session{id: thisBinary()}
	if s.settings, err = resolve(opts); err != nil {
		return sample, err
	}
	s.id.Test = test
	s.runner = newRunner(p, &s.settings, s.id)
	s.crashNote = "racelab: the process crashed during a run of " + test + ", whose schedule had the seed "
	err = exclusively(s.stuck, func() {
		search := strategy.NewSearch(base, s.spare(), s.uniform)
		sample.Discarded = true
		for i := 0; i < runs && sample.Outcome == nil; i++ {
			r := s.recordSeed(search.Seed(i))
			if sample.Discarded = sample.Discarded && r.Discarded; r.Failure != nil {
				sample.Outcome = s.outcomeOf(r)
				sample.shrink = func() *protocol.Outcome { return s.shrinkLater(r) }
			}
		}
	})
	return sample, err
}

func (s *session) shrinkLater(r run) *protocol.Outcome {
	o := s.outcomeOf(r)
	_ = exclusively(s.stuck, func() { // the unshrunk run will do
		defer s.keepRaces()()
		if !r.Costly {
			if again := s.recordScript(r.script); again.Hash == r.Hash && again.cause() == r.cause() {
				o = s.shrunk(again)
			}
		}
	})
	return o
}
