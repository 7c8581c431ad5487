package searcher

import (
	"math"

	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/model/trace"
	"github.com/racelab/racelab/internal/search/corpus"
)

// One batch in so many goes on from the corpus. They come whole, since a run can build on
// its own batch's finds at once, and on another's only after a lag. Such a run costs more than
// a seed's, so there are fewer once the corpus has stopped growing, or if there is nothing to vary.
const (
	whileGrowing = 2
	whenSlow     = 8
	whenStale    = 32

	// The corpus is slow after as many batches without growth as it grew for, and stale after several
	// times that. One that grew only briefly gets many times as long, within these bounds.
	leastPatience, mostExtraPatience, patienceFactor = 32, 256, 32
	staleFactor                                      = 4
)

// Guided is a Learner. It proposes the seeds of a Sampled, and in place of some of them plans from a corpus.
type Guided struct {
	sampled *Sampled
	corpus  *corpus.Corpus
	aimed   *aimed // nil without an aim

	period    int // one run in so many of the present batch is a plan; 0 if it has only seeds
	tried     bool
	run       int
	plan      *corpus.Plan // nil if the last candidate was a seed
	candidate Candidate
	words     []uint64
}

// NewGuided returns the search from the base that sampled has. The aim may be empty.
func NewGuided(sampled *Sampled, base uint64, c *corpus.Corpus, aim trace.Aim) *Guided {
	g := &Guided{sampled: sampled, corpus: c}
	if len(aim) > 0 {
		g.aimed = newAimed(base, aim)
	}
	g.candidate = Candidate{Repeats: true, Seed: base, MakeWords: func() []uint64 {
		c.Drawing()
		g.words = g.plan.AppendWords(g.words[:0], math.MaxInt)
		return g.words
	}}
	return g
}

// Release lets go of the corpus, which is some megabytes, since the world keeps
// a way to the last run until the next. A nil Guided has none.
func (g *Guided) Release() {
	if g != nil {
		*g.corpus = corpus.Corpus{}
	}
}

// Learn implements Learner.
func (g *Guided) Learn(finds []corpus.Entry) { g.corpus.Learn(finds) }

// BeginBatch implements Learner. Most bugs are shallow, so a search's first batch is all seeds.
func (g *Guided) BeginBatch(batch int, brief bool) {
	g.corpus.BeginBatch(batch, brief)
	g.tried = false
	if g.aimed != nil {
		g.aimed.beginBatch()
	}
	switch {
	case batch == 0 && !g.corpus.Empty(): // a stored corpus, and perhaps no time for a second batch
		g.period = whileGrowing
	case batch%g.batchesPerTurn() == 1:
		g.period = 1
	default:
		g.period = 0
	}
}

func (g *Guided) batchesPerTurn() int {
	stale, growing := g.corpus.Stale()
	switch patience := max(growing, min(patienceFactor*growing, mostExtraPatience), leastPatience); {
	case stale < patience:
		return whileGrowing
	case stale < staleFactor*patience:
		return whenSlow
	}
	return whenStale
}

// EndBatch implements Learner.
func (g *Guided) EndBatch() []corpus.Entry { return g.corpus.EndBatch() }

// Next implements Searcher.
func (g *Guided) Next(run int) *Candidate {
	seed, seeds := g.sampled.Next(run), g.sampled.seeds
	g.plan, g.run = nil, run
	if g.aimed != nil && g.period != 1 && g.aimed.goesOn() {
		return g.aimed.next(run)
	}
	period := g.period
	if period > 0 && g.tried && !seeds.SawContention() && !g.corpus.Varies() {
		period = whenStale
	}
	if period == 0 || run%period != 0 || seeds.Watches() {
		return seed
	}
	g.tried = true
	return g.follow(g.corpus.Propose(seed.Seed, seed.Script.Points))
}

// Revisit proposes a plan that an earlier search kept. It belongs in a batch with a negative number.
func (g *Guided) Revisit(plan corpus.Plan) *Candidate {
	g.run = -1
	return g.follow(g.corpus.Revisit(plan))
}

func (g *Guided) follow(plan *corpus.Plan, st sched.Strategy) *Candidate {
	g.plan = plan
	g.candidate.Strategy, g.candidate.Script = st, choice.Script{Points: plan.Points, Noise: plan.Noise}
	return &g.candidate
}

// Observe implements Searcher.
func (g *Guided) Observe(result sched.Result) {
	if g.plan != nil {
		g.corpus.Observe(g.run+1, &result)
	}
}
