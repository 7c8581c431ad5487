// Package searcher decides which run an exploration performs next.
package searcher

import (
	"github.com/racelab/racelab/internal/engine/choices"
	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/search/corpus"
	"github.com/racelab/racelab/internal/search/strategy"
)

// Batch is how many consecutive runs may learn from each other.
const Batch = strategy.Batch

// Searcher proposes runs, and hears what came of each.
//
// Next and Observe alternate. They are on the hot path, so they should not allocate.
type Searcher interface {
	// Next returns the run with this number, counted from 0, or nil if none is
	// left. The candidate is the searcher's own, and holds until the next call.
	//
	// The runs of a batch are asked for in order. A searcher whose batches depend
	// on each other cannot be given shards or workers, unless it is a Learner.
	Next(run int) *Candidate

	// Observe takes the result of the last candidate. If that has no seed and does not repeat, Observe
	// leaves its answers in its Script.Choices, so that the run can be repeated.
	Observe(result sched.Result)
}

// Learner is a Searcher whose batches build on earlier ones, whichever process ran those.
type Learner interface {
	Searcher

	// Learn takes the finds of batches, in order. A batch needs those up to corpus.Lag before it.
	Learn(finds []corpus.Entry)

	// BeginBatch takes a batch's number in its shard, and whether runs are brief; see corpus.Lag. EndBatch returns its finds.
	BeginBatch(batch int, brief bool)
	EndBatch() []corpus.Entry
}

// Candidate is a run that is yet to be performed.
type Candidate struct {
	Strategy sched.Strategy // answers the run's questions
	Script   choice.Script  // the rest

	// HasSeed says that Seed alone gives this run again, in any process.
	HasSeed bool
	Seed    uint64

	// Repeats says that it has no seed, but gives the same run if it is performed again.
	// Its Seed is then the search's base.
	Repeats bool

	// Inputs are drawn from what MakeWords returns, unless that is nil; else from
	// Script.Words if HasWords is set; and else from InputSeed.
	MakeWords func() []uint64
	HasWords  bool
	InputSeed uint64
	KeepWords bool // note what is drawn, even if the run is not recorded
}

// SetSeed makes c the run that seed decides, with st answering.
func (c *Candidate) SetSeed(st *strategy.Seeded, seed uint64) {
	st.Reset(seed)
	c.Strategy = st
	c.Script.Noise = seed
	c.Script.Points = st.Points()
	c.HasSeed, c.Seed = true, seed
	c.HasWords, c.InputSeed = false, choice.Mix(^seed)
}

// ForScript returns the run with a script's noise and inputs. If st is nil, the
// script's choices answer the questions.
func ForScript(script choice.Script, st sched.Strategy) Candidate {
	if st == nil {
		st = choices.NewReplay(script.Choices)
	}
	return Candidate{Strategy: st, Script: script, HasWords: true}
}
