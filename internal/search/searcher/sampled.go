package searcher

import (
	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/search/strategy"
)

// Sampled proposes seeds without end. A seed depends only on the base and on the
// earlier runs of its own batch, so any process can take any batch.
type Sampled struct {
	seeds     *strategy.Search
	seeded    *strategy.Seeded
	candidate Candidate
}

// NewSampled returns the search from base.
func NewSampled(base uint64, options strategy.Options) *Sampled {
	seeded := strategy.NewSeeded()
	return &Sampled{seeds: strategy.NewSearch(base, seeded, options), seeded: seeded}
}

// Next implements Searcher.
func (s *Sampled) Next(run int) *Candidate {
	s.candidate.SetSeed(s.seeded, s.seeds.Seed(run))
	return &s.candidate
}

// Observe implements Searcher. The strategy has learnt all it needs during the run.
func (s *Sampled) Observe(sched.Result) {}
