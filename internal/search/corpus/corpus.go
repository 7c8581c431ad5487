package corpus

import (
	"slices"

	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/search/strategy"
)

// Lag returns by how many batches what a batch knows is behind it. Batches that
// are closer together than that can run at once, in any process, with the same result.
//
// Where runs are brief, the first batches are over before many workers could help.
// They climb about twice as fast by following each other closely.
func Lag(batch int, brief bool) int {
	lag := 16 + batch/16
	if brief {
		return min(LeastLag+batch/8, lag)
	}
	return lag
}

const (
	// LeastLag is how many batches can begin before it is known whether runs are brief.
	LeastLag = 2

	// BriefSteps is the most that a search's first run may take for that.
	BriefSteps = 2000
)

// mostFinds is how many of a batch's entries are passed on.
const mostFinds = 32

// Corpus is one process's. A batch sees what the batches well before it found, and its own finds.
type Corpus struct {
	records  records
	signals  signals
	follower Follower
	plan     Plan
	changed  change // of that plan; see Entry

	waiting    []Entry // finds that no batch so far may see, in order
	lastGrowth int     // the latest batch that has been seen to reach a new level

	// Of the present batch.
	batch     int
	seen      int // the latest whose finds it has
	shared    int // the lengths of these lists when it began
	raised    [numRaises]int
	mostDrawn int
}

// New returns an empty corpus that heeds some signals. drawn counts the words that the present run has drawn.
func New(on Signal, drawn func() int) *Corpus {
	c := new(Corpus)
	c.signals = signals{on: on, records: &c.records, drawn: drawn}
	c.follower = Follower{plan: &c.plan, signals: &c.signals, schedule: strategy.NewSeeded()}
	return c
}

// Learn takes the finds of batches, in the order of those.
func (c *Corpus) Learn(finds []Entry) { c.waiting = append(c.waiting, finds...) }

// BeginBatch needs the finds of every batch up to Lag before this one.
func (c *Corpus) BeginBatch(batch int, brief bool) {
	c.seen = batch - Lag(batch, brief)
	for len(c.waiting) > 0 && c.waiting[0].Batch <= max(c.seen, -1) {
		if _, grew := c.records.merge(c.waiting[0]); grew {
			c.lastGrowth = max(c.waiting[0].Batch, 0)
		}
		c.waiting = c.waiting[1:]
	}
	c.batch, c.shared, c.mostDrawn = batch, len(c.records.entries), 0
	for kind, list := range c.records.raised {
		c.raised[kind] = len(list)
	}
}

// EndBatch returns the batch's finds, and forgets them until they come back through Learn.
func (c *Corpus) EndBatch() (finds []Entry) {
	r := &c.records
	r.dropRun()
	own := r.entries[c.shared:]
	for _, e := range own {
		e.Features = slices.DeleteFunc(e.Features, func(f Feature) bool { return !r.holds(e, f) })
		if len(e.Features) > 0 {
			finds = append(finds, *e)
		}
	}
	r.rewind(0)
	r.serial -= int32(len(own))
	r.entries = r.entries[:c.shared]
	for kind, length := range c.raised {
		r.raised[kind] = r.raised[kind][:length]
	}
	if c.batch < 0 || len(finds) <= mostFinds {
		return finds
	}
	return slices.Delete(finds, 1, len(finds)-mostFinds+1) // the first has all that is common
}

// Empty reports whether there is nothing to go on from.
func (c *Corpus) Empty() bool { return len(c.records.entries) == 0 }

// Stale returns for how many batches nothing has been seen to reach a new level, and for how many before that something did.
func (c *Corpus) Stale() (batches, growing int) {
	return c.seen - c.lastGrowth, c.lastGrowth
}

// Varies reports whether the last run had inputs, faults or a score, which no profile of its schedule shows.
func (c *Corpus) Varies() bool { return c.mostDrawn > 0 || c.follower.varied || c.signals.scored }

// Propose makes the next plan, given a seed that the search has composed and its points.
func (c *Corpus) Propose(seed uint64, points choice.Points) (*Plan, sched.Strategy) {
	c.records.dropRun() // the last may have been repeated since it was observed
	m := mutator{random: random(^seed), records: &c.records, plan: &c.plan, aimed: max(seed, 1)}
	if c.Empty() || m.oneIn(afreshOneIn) {
		m.afresh(points, c.mostDrawn)
	} else {
		m.derive()
	}
	c.changed = m.changed
	return &c.plan, &c.follower
}

// Drawing says that the plan's run has begun to draw inputs.
func (c *Corpus) Drawing() {
	if c.signals.on&Branches != 0 {
		c.follower.world.HearCompares()
	}
}

// Revisit makes a stored plan the next.
func (c *Corpus) Revisit(stored Plan) (*Plan, sched.Strategy) {
	c.plan = stored
	c.plan.Turns, c.plan.Order, c.plan.Words = slices.Clone(stored.Turns), slices.Clone(stored.Order), slices.Clone(stored.Words)
	return &c.plan, &c.follower
}

// Observe keeps the plan's run if it passed and set a record.
func (c *Corpus) Observe(run int, result *sched.Result) {
	r := &c.records
	c.signals.noteBranches()
	drawn := min(c.signals.drawn(), mostWords)
	c.mostDrawn = max(c.mostDrawn, drawn)
	if result.Failure == nil && !result.Discarded && len(r.fresh) > 0 {
		plan := c.plan
		plan.Turns, plan.Words, plan.TailLength = slices.Clone(plan.Turns), plan.AppendWords(nil, drawn), 0
		plan.Order = slices.Clone(plan.Order)
		e := &Entry{Plan: plan, Hash: result.Hash, Moments: c.signals.moment, Changed: c.changed, Batch: c.batch, Run: run}
		if order := c.follower.went; len(order) < longestOrder && c.follower.choices > 0 {
			e.Order = slices.Clone(order)
		}
		e.Draws = slices.Clone(c.signals.draws)
		r.keepRun(e)
	}
	r.dropRun()
}
