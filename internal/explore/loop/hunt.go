package loop

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/racelab/racelab/internal/explore/runner"
	"github.com/racelab/racelab/internal/model/protocol"
	"github.com/racelab/racelab/internal/search/corpus"
	"github.com/racelab/racelab/internal/search/searcher"
	"github.com/racelab/racelab/internal/search/shrink"
	"github.com/racelab/racelab/internal/search/strategy"
)

// Hunt is an ordinary search for one failure, whatever the test's own options ask for.
type Hunt struct {
	Goal      shrink.Goal
	Base      uint64
	SeedsOnly bool // no feedback, so that a finding's History names all the runs before it
}

// Run returns the first failure of each cause, and how many runs it made.
func (h Hunt) Run(ctx context.Context, r *runner.Runner) (findings []Finding, runs int, _ error) {
	sampled := searcher.NewSampled(h.Base, strategy.Options{})
	var proposer searcher.Searcher = sampled
	if !h.SeedsOnly {
		guided := searcher.NewGuided(sampled, h.Base, corpus.New(corpus.AllSignals, r.WordsUsed), nil)
		defer guided.Release()
		proposer = guided
	}
	var stop atomic.Bool
	began, share := time.Now(), Share{Runs: h.Goal.Runs, Shard: protocol.Unsharded}
	l := New(r, proposer, Config{Share: share, Base: h.Base, Stop: &stop, AllCauses: true, AfterRun: func(open *Tally) {
		runs++
		if !h.Goal.Allows(ctx, runs, began) || open.endsInFailure() && h.Goal.EndsAt(open.Findings[len(open.Findings)-1].Failure()) {
			stop.Store(true)
		}
	}})
	var learnt corpus.Log
	for batch, told := 0, 0; share.Has(batch) && !l.Stopped(); batch++ {
		news := learnt.Finds()[told:]
		told += len(news)
		tally, err := l.Run(Stretch{First: batch, Batches: 1, Finds: news})
		if err != nil {
			return nil, runs, err
		}
		learnt.Add(tally.Finds)
		findings = append(findings, tally.Findings...)
	}
	return findings, runs, nil
}
