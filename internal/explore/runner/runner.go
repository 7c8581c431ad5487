// Package runner performs single runs of a program. It is exploration's only way
// into the scheduler. Every error that it returns is a misuse by the test.
package runner

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"
	"unsafe"

	"github.com/racelab/racelab/internal/engine/faults"
	"github.com/racelab/racelab/internal/engine/record"
	"github.com/racelab/racelab/internal/model/trace"
	"github.com/racelab/racelab/internal/present/report"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/explore/settings"
	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/model/protocol"
	"github.com/racelab/racelab/internal/search/searcher"
	"github.com/racelab/racelab/internal/search/strategy"
)

// Program is the code under test.
type Program struct {
	Body     func()
	Inputs   Inputs // nil if it draws none
	Classify func(value any) (discard, assertion bool, message string)
}

// Inputs is a run's second recorded stream, from which rapid draws.
type Inputs interface {
	FromSeed(seed uint64, record bool)
	FromWords(words []uint64, record bool)
	FromMaker(makeWords func() []uint64, record bool) // it is called if the run draws
	Used() int                                        // how many of the given words the present run has drawn
	Drawn() ([]uint64, []choice.Span)                 // by the last run, if recorded
	Values() []string                                 // the same draws, such as "records = 2"
	Failure() string                                  // what the present run has reported to them, or ""
}

// Runner runs one simulation's program. Its methods that run it must be called inside Exclusively.
type Runner struct {
	id         protocol.Identity
	config     sched.Config // of the last run
	inputs     Inputs
	noAccesses bool
	maxSteps   int // unless id has one
	crashNote  string
	runs       int

	seeded     *strategy.Seeded  // for runs outside the search, which must not learn from them; made when needed
	steered    *strategy.Steered // usually nil
	features   trace.Features    // of all runs so far
	invariants map[string]bool   // whether any run so far has completed a check of each
	outer      testing.TB        // nil, or a test that had not failed when the runs began

	tests     []unsafe.Pointer // the last that was guarded, and its parents
	remarks   []trace.Remark
	residents []string // notes on who takes part in runs with fresh globals
	shrinking bool     // see perform
	repeating bool

	met       []Met
	patience  patience
	trying    bool // the run is one of many that are only tried
	hangLimit int  // replaces the step limit in those, unless it is 0

	isolated bool // see elsewhere.go
	send     func(Errand) *Done
	done     *Done // nil unless the last run was elsewhere

	keep       record.Extent
	certain    int              // see RecordMarked
	recorder   *record.Recorder // of the last run, or nil
	recordedAt time.Time        // when that run began
}

// New returns a runner. If the process crashes in a run that has a seed, it prints crashNote and that seed.
func New(p Program, s *settings.Settings, id protocol.Identity, crashNote string) *Runner {
	r := &Runner{
		id: id, inputs: p.Inputs, noAccesses: s.NoAccesses, maxSteps: s.MaxSteps, crashNote: crashNote,
		config: sched.Config{
			Body: p.Body, Classify: p.Classify, MaxTime: s.MaxTime,
			Stalls: s.Stalls, AllowLeaks: s.AllowLeaks, NoFaults: s.NoFaults,
		},
	}
	r.invariants, r.patience.settled = map[string]bool{}, map[string]int{}
	if p.Inputs != nil {
		r.config.InputError = p.Inputs.Failure
	}
	if rt.RaceEnabled {
		r.config.Races = func() []*trace.Failure { return races.Take() }
	}
	for _, pattern := range s.PanicIn {
		r.config.Throws = append(r.config.Throws, faults.NewThrow(pattern))
	}
	return r
}

// IsAfterFirstRun reports whether the runner has performed just one.
func (r *Runner) IsAfterFirstRun() bool { return r.runs == 1 }

// Identity names the simulation, with the settings that runs now have.
func (r *Runner) Identity() protocol.Identity { return r.id }

// Steer keeps all later runs from the preemptions and faults that strategy.NewSteered takes. With none, it ends that.
func (r *Runner) Steer(avoid []string) {
	if r.steered = nil; len(avoid) > 0 {
		r.steered = strategy.NewSteered(avoid)
	}
}

// Run performs a candidate. A recorded run keeps its trace and its choices.
func (r *Runner) Run(c *searcher.Candidate, recorded bool) (result sched.Result, err error) {
	result, err = r.runOnce(c, recorded)
	if result.Failure == nil || err != nil {
		r.patience.passedShort = r.patience.passedShort || r.id.MaxSteps == 0 && !result.Discarded
		return result, err
	}
	if r.isGuess(result) {
		result, err = r.reconsider(c, recorded, result)
	}
	if result.Failure != nil && err == nil {
		r.meet(c, recorded, result)
	}
	return result, err
}

func (r *Runner) runOnce(c *searcher.Candidate, recorded bool) (sched.Result, error) {
	if c.HasSeed {
		shared := rt.Shared()
		shared.Seed, shared.CrashNote = c.Seed, r.crashNote
	} else if c.Repeats {
		shared := rt.Shared()
		shared.Seed, shared.CrashNote = c.Seed, report.CrashNoteInSearch
	}
	switch {
	case r.inputs == nil:
	case c.MakeWords != nil:
		r.inputs.FromMaker(c.MakeWords, recorded)
	case c.HasWords:
		r.inputs.FromWords(c.Script.Words, recorded || c.KeepWords)
	default: // where no seed gives the run again, only the words give its inputs
		r.inputs.FromSeed(c.InputSeed, recorded || !c.HasSeed)
	}
	r.runs++
	if r.config.Strategy = c.Strategy; r.steered != nil {
		r.steered.Strategy, r.config.Strategy = c.Strategy, r.steered
	}
	r.config.Lifelike = r.id.LifelikeClock
	r.config.MaxSteps = cmp.Or(r.hangLimit, r.id.MaxSteps, r.maxSteps)
	r.config.Noise = c.Script.Noise
	r.config.Points = c.Script.Points
	if r.noAccesses {
		r.config.Points &^= choice.AccessPoints
	}
	r.config.Observers, r.recorder = nil, nil
	if recorded {
		r.recorder, r.recordedAt = record.New(), time.Now()
		r.recorder.Keep, r.recorder.CertainAfter = r.keep, r.certain
		r.config.Observers = []sched.Observer{r.recorder}
	}

	result, err := r.perform(c, recorded)
	if err != nil {
		return result, err
	}

	if r.done == nil {
		sched.CheckedInvariants(r.invariants)
	}
	r.features |= result.Features
	if result.Failure != nil && r.done == nil {
		report.Word(result.Failure)
	}
	if result.Misuse != "" {
		return result, errors.New(result.Misuse)
	}
	if r.outer != nil && r.outer.Failed() {
		return result, fmt.Errorf("the body failed the outer *testing.T (with seed %s), which the simulation cannot shrink or replay: assert on the T that the body is given", protocol.Hex(rt.Shared().Seed))
	}
	return result, nil
}

// RunSeed performs the run that seed decides.
func (r *Runner) RunSeed(seed uint64, record bool) (sched.Result, error) {
	if r.seeded == nil {
		r.seeded = strategy.NewSeeded()
	}
	var c searcher.Candidate
	c.SetSeed(r.seeded, seed)
	return r.Run(&c, record)
}

func (r *Runner) runScript(script choice.Script, st sched.Strategy, record bool) (sched.Result, error) {
	c := searcher.ForScript(script, st)
	return r.Run(&c, record)
}

// RunPrelude performs the runs that must come before script, which may be nil.
func (r *Runner) RunPrelude(p protocol.Prelude, script *choice.Script) error {
	defer r.BreakAt(r.config.Break)
	r.BreakAt(0)
	for _, seed := range p.Seeds {
		if _, err := r.RunSeed(seed, false); err != nil {
			return err
		}
	}
	for i := 0; i < p.WarmUps && script != nil; i++ {
		if _, err := r.runScript(*script, nil, false); err != nil {
			return err
		}
	}
	return nil
}

// WordsUsed returns how many of its given words the present run has drawn.
func (r *Runner) WordsUsed() int {
	if r.inputs == nil {
		return 0
	}
	return r.inputs.Used()
}

// CountConditions adds the probes that the last run came to.
func (r *Runner) CountConditions(counts trace.Conditions) {
	if r.done == nil {
		sched.CountConditions(counts)
		return
	}
	counts.Merge(r.done.Conditions)
}

// MatchedPatterns returns those of PanicIn that some run so far has matched.
func (r *Runner) MatchedPatterns() (patterns []string) {
	for _, throw := range r.config.Throws {
		if throw.Matched {
			patterns = append(patterns, throw.Pattern)
		}
	}
	return patterns
}

// Invariants says of each invariant whether any run so far has completed a check of it.
func (r *Runner) Invariants() map[string]bool { return maps.Clone(r.invariants) }

// Features returns what the worlds so far have replaced.
func (r *Runner) Features() trace.Features { return r.features }

// AddFeatures counts in the features of runs in other processes.
func (r *Runner) AddFeatures(f trace.Features) { r.features |= f }

// FeatureNotes tells the user of Features.
func (r *Runner) FeatureNotes() []string {
	return slices.Concat(report.FeatureNotes(r.features), r.residents, report.RemarkNotes(r.remarks))
}
