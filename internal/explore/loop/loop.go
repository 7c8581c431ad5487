// Package loop is the one loop that performs a searcher's runs, in a test's own
// process and in workers. It only counts and takes note: what it finds is looked
// into elsewhere.
//
// Runs come in batches. However those are shared out, the failure with the
// lowest number is the verdict.
package loop

import (
	"runtime"
	"slices"
	"sync/atomic"
	"time"

	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/explore/runner"
	"github.com/racelab/racelab/internal/model/protocol"
	"github.com/racelab/racelab/internal/model/trace"
	"github.com/racelab/racelab/internal/search/corpus"
	"github.com/racelab/racelab/internal/search/searcher"
	"github.com/racelab/racelab/internal/search/strategy"
)

const (
	// MaxHistory bounds the earlier seeds that a seed file may have to name.
	MaxHistory = 100_000

	// costlySteps is the length of a failing run of which many more would take minutes.
	costlySteps = 1_000_000

	// maxRecordedRepeat is the steps up to which a repeat is recorded, so that it
	// also checks that recording changes nothing. A longer trace costs too much.
	maxRecordedRepeat = 10_000

	// Runs that have no choice still differ in their map orders and random numbers, so there are a few.
	choicelessRuns = 32
	choicelessTime = 30 * time.Millisecond
)

// Config says which runs a loop performs, and what it notes of them.
type Config struct {
	Share   Share
	Base    uint64
	Stop    *atomic.Bool // ends the loop after the present run, or its first; the loop may set it too
	History []uint64     // seeds that this process has run already

	Record      bool // record every run, since the body may not repeat
	RepeatSome  bool // run a thinning sample of seeds twice, to notice nondeterminism
	AllCauses   bool // go on past a failure
	NeedsChoice bool // end soon, unless some run could have gone another way
	ListHashes  bool // note each seed's hash, and not its failure

	BeforeRun func(*searcher.Candidate) // may be nil
	AfterRun  func(open *Tally)         // may be nil
}

// Loop performs runs in this process.
type Loop struct {
	config   Config
	runner   *runner.Runner
	searcher searcher.Searcher

	history  []uint64        // the first MaxHistory seeds; only appended to, since findings share it
	causes   map[string]bool // of the findings so far
	ended    bool            // the searcher has no more runs
	blind    bool            // the runs are in other processes, where the first searcher could learn nothing
	hasRun   bool
	brief    bool // see Stretch
	began    time.Time
	distinct sketch
	sighted  []uint64 // the memory of the last tally's Sightings
}

// New returns a loop in which r performs what s proposes.
func New(r *runner.Runner, s searcher.Searcher, config Config) *Loop {
	return &Loop{config: config, runner: r, searcher: s, history: config.History, causes: map[string]bool{}, began: time.Now()}
}

// StartOver forgets the runs so far, and takes another searcher.
func (l *Loop) StartOver(s searcher.Searcher) { *l = *New(l.runner, s, l.config) }

// Stopped reports whether the loop will perform no more runs. However small the
// budget, it performs one: a pass must have tested something.
func (l *Loop) Stopped() bool { return l.ended || l.hasRun && l.config.Stop.Load() }

// FoundNoChoice reports, if NeedsChoice is set, whether every run so far could go only one way.
func (l *Loop) FoundNoChoice() bool { return l.config.NeedsChoice && l.hasRun }

// Run performs a stretch. Unless AllCauses is set, it ends at the first failure.
// The tally holds until the next call.
func (l *Loop) Run(st Stretch) (*Tally, error) {
	began := time.Now()
	t := l.openTally()
	l.brief = l.brief || st.Brief
	learner, learns := l.searcher.(searcher.Learner)
	if learns {
		learner.Learn(st.Finds)
	}
	for batch := st.First; batch < st.First+st.Batches; batch++ {
		runtime.Gosched() // a world never enters Go's scheduler, which is what starts the collector's workers
		if learns {
			learner.BeginBatch(batch, l.brief)
		}
		first := l.config.Share.FirstRun(batch)
		end := min(first+searcher.Batch, l.config.Share.Runs)
		if st.OneRun {
			end = first + 1
		}
		for run := first; run < end && !l.Stopped() && (l.config.AllCauses || !t.endsInFailure()); run++ {
			if err := l.runOne(run, t); err != nil {
				return nil, err
			}
		}
		if learns {
			t.Finds = append(t.Finds, learner.EndBatch()...)
		}
	}
	l.closeTally(t)
	t.Took = time.Since(began)
	return t, nil
}

// Credit counts a run that the runner has just passed, as if it had been the loop's.
func (l *Loop) Credit(pass *sched.Result) *Tally {
	t := l.openTally()
	l.count(pass, t)
	l.closeTally(t)
	return t
}

func (l *Loop) openTally() *Tally {
	return &Tally{Conditions: trace.Conditions{}, Distinct: Sightings{Hashes: l.sighted[:0]}}
}

func (l *Loop) closeTally(t *Tally) {
	l.sighted = t.Distinct.Hashes
	t.Brief = l.brief
	t.Distinct.Level = l.distinct.level
	t.Matched = l.runner.MatchedPatterns()
	t.Invariants = l.runner.Invariants()
	t.Features, t.Remarks = l.runner.Features(), l.runner.Remarks()
}

// runOne is the hot path. A passing run allocates nothing of its own, and reads no clock.
func (l *Loop) runOne(run int, t *Tally) error {
	if l.runner.Isolated() && !l.blind {
		l.searcher, l.blind = searcher.NewSampled(l.config.Base, strategy.Options{Blind: true}), true
	}
	c := l.searcher.Next(run)
	if c == nil {
		l.ended = true
		return nil
	}
	if l.config.BeforeRun != nil {
		l.config.BeforeRun(c)
	}
	result, err := l.runner.Run(c, l.config.Record)
	if err != nil {
		return err
	}
	if !l.runner.Isolated() {
		l.searcher.Observe(result)
	}
	l.count(&result, t)
	if run == l.config.Share.FirstRun(0) {
		l.brief = result.Steps <= corpus.BriefSteps
	}

	earlier := l.history
	l.addToHistory(c)
	switch {
	case l.config.ListHashes && (c.HasSeed || c.Repeats):
		t.Hashes = append(t.Hashes, protocol.SeedHash{Seed: protocol.Hex(c.Seed), Hash: protocol.Hex(result.Hash)})
	case result.Failure != nil:
		if err := l.noteFailure(run, c, result, earlier, t); err != nil {
			return err
		}
	case l.config.RepeatSome && c.HasSeed && isPowerOfTwo(run):
		if err := l.repeat(run, c, result, earlier, t); err != nil {
			return err
		}
	}
	if l.config.AfterRun != nil {
		l.config.AfterRun(t)
	}
	return nil
}

// repeat performs a passing run again.
func (l *Loop) repeat(run int, c *searcher.Candidate, first sched.Result, earlier []uint64, t *Tally) error {
	beforeRepeat := l.history
	l.addToHistory(c)
	again, err := l.runner.RunSeed(c.Seed, first.Steps <= maxRecordedRepeat)
	switch {
	case err != nil:
		return err
	case again.Failure != nil:
		again.Trace = nil
		return l.noteFailure(run, c, again, beforeRepeat, t)
	case again.Hash != first.Hash:
		t.Findings = append(t.Findings, l.finding(run, c, first, earlier))
		l.config.RepeatSome = false // one such seed is enough
	}
	return nil
}

func isPowerOfTwo(n int) bool { return n > 0 && n&(n-1) == 0 }

func (l *Loop) count(result *sched.Result, t *Tally) {
	l.hasRun = true
	t.Runs++
	if result.Discarded {
		t.Discarded++
	}
	if l.distinct.add(result.Hash) {
		t.Distinct.Hashes = append(t.Distinct.Hashes, result.Hash)
	}
	l.runner.CountConditions(t.Conditions)
	if l.config.NeedsChoice {
		l.config.NeedsChoice = !result.HadChoice
		l.ended = !result.HadChoice && (t.Runs >= choicelessRuns || time.Since(l.began) > choicelessTime)
	}
}

func (l *Loop) addToHistory(c *searcher.Candidate) {
	if c.HasSeed && len(l.history) < MaxHistory {
		l.history = append(l.history, c.Seed)
	}
}

func (l *Loop) finding(run int, c *searcher.Candidate, result sched.Result, earlier []uint64) Finding {
	f := Finding{Number: run + 1, HasSeed: c.HasSeed, Seed: c.Seed, History: earlier, MaxSteps: l.runner.Identity().MaxSteps}
	switch {
	case l.config.Record:
		f.Run = l.runner.Recording(result)
	case c.HasSeed || c.Repeats:
		f.Run.Result = result
	default:
		f.Run = l.runner.Recording(result)
		f.Run.Script.Choices = slices.Clone(c.Script.Choices)
	}
	return f
}

// noteFailure keeps the first failure of each cause.
func (l *Loop) noteFailure(run int, c *searcher.Candidate, result sched.Result, earlier []uint64, t *Tally) error {
	if l.config.AllCauses && (result.Costly || result.Steps > costlySteps) {
		l.config.Stop.Store(true)
	}
	if t.Endings == nil {
		t.Endings = map[string]int{}
	}
	if t.Endings[result.Failure.Cause]++; l.causes[result.Failure.Cause] {
		return nil
	}
	l.causes[result.Failure.Cause] = true
	f := l.finding(run, c, result, earlier)
	if c.Repeats { // only a recording gives its script
		again, err := l.runner.Run(c, true)
		if err != nil {
			return err
		}
		f.Run.Script = l.runner.Recording(again).Script
	}
	t.Findings = append(t.Findings, f)
	return nil
}
