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

	WholeBatch bool // it goes on to the end of the batch that reaches the goal, to count the failures
}

// Run returns the first failure of each cause, and what its runs came to.
func (h Hunt) Run(ctx context.Context, r *runner.Runner) (findings []Finding, _ protocol.Stats, _ error) {
	sampled := searcher.NewSampled(h.Base, strategy.Options{})
	var proposer searcher.Searcher = sampled
	if !h.SeedsOnly {
		guided := searcher.NewGuided(sampled, h.Base, corpus.New(corpus.AllSignals, r.WordsUsed), nil)
		defer guided.Release()
		proposer = guided
	}
	var stop atomic.Bool
	var totals Totals
	runs, reached := 0, false
	began, share := time.Now(), Share{Runs: h.Goal.Runs, Shard: protocol.Unsharded}
	l := New(r, proposer, Config{Share: share, Base: h.Base, Stop: &stop, AllCauses: true, AfterRun: func(open *Tally) {
		runs++
		reached = reached || open.endsInFailure() && h.Goal.EndsAt(open.Findings[len(open.Findings)-1].Failure())
		if !h.Goal.Allows(ctx, runs, began) || reached && (!h.WholeBatch || runs%searcher.Batch == 0) {
			stop.Store(true)
		}
	}})
	var learnt corpus.Log
	for batch, told := 0, 0; share.Has(batch) && !l.Stopped(); batch++ {
		news := learnt.Finds()[told:]
		told += len(news)
		tally, err := l.Run(Stretch{First: batch, Batches: 1, Finds: news})
		if err != nil {
			return nil, protocol.Stats{}, err
		}
		totals.Add(tally)
		learnt.Add(tally.Finds)
		findings = append(findings, tally.Findings...)
	}
	return findings, totals.Stats(&Tally{}), nil
}
