package explore

import (
	"cmp"
	"context"
	"errors"
	"sync/atomic"
	"testing"

	"github.com/racelab/racelab/internal/build/twin"
	"github.com/racelab/racelab/internal/explore/cutoff"
	"github.com/racelab/racelab/internal/explore/loop"
	"github.com/racelab/racelab/internal/explore/runner"
	"github.com/racelab/racelab/internal/explore/settings"
	"github.com/racelab/racelab/internal/model/protocol"
	"github.com/racelab/racelab/internal/present/report"
	"github.com/racelab/racelab/internal/search/searcher"
)

// runsPerInput is small because rapid tries a hundred inputs, and many more to shrink one.
const runsPerInput = 20

// Property is one body under one test's rapid.Check.
type Property struct {
	Test  string
	Owner testing.TB // nil if rapid was given something else
	Body  uintptr    // tells the bodies of one test apart
}

// Sample is a few runs on behalf of another search, which owns the inputs and any repetition.
type Sample struct {
	Discarded bool              // every run was
	Outcome   *protocol.Outcome // the first failing run, unshrunk; or nil

	property Property
	settings settings.Settings
	runner   *runner.Runner
	failing  runner.Recording
}

// RunSample performs runs from base, unless the options fix another, until one fails.
// Every run is recorded, because the body may draw from the other search and so not repeat.
func RunSample(property Property, base uint64, p Program, opts Options) (*Sample, error) {
	runner.RefuseNesting()
	if err := cmp.Or(twin.Err(), property.refuse(opts)); err != nil {
		return nil, err
	}
	resolved, err := settings.Resolve(opts)
	if err != nil {
		return nil, err
	}
	// The flags that size and place a search are rapid's here.
	resolved.Base, resolved.Signals = base, 0
	if opts.HasBase {
		resolved.Base = opts.Base
	}
	resolved.Runs = cmp.Or(opts.Runs, runsPerInput)
	if opts.Exhaustive {
		resolved.Runs = cmp.Or(opts.Runs, settings.DefaultExhaustive)
	}
	id := binaryIdentity()
	id.Test, id.FreshGlobals, id.LifelikeClock = property.Test, resolved.Fresh, resolved.Lifelike
	s := &Sample{property: property, settings: resolved, runner: runner.New(p, &resolved, id, report.CrashNoteInRapid(id.Test))}
	return s, runner.Exclusively(resolved.Stuck, s.search)
}

func (s *Sample) search() error {
	limit := cutoff.New(s.property.Owner, false)
	defer limit.Close()
	share := loop.Share{Runs: s.settings.Runs, Shard: protocol.Unsharded}
	config := loop.Config{Share: share, Stop: new(atomic.Bool), Record: true}
	defer context.AfterFunc(limit.Search, func() { config.Stop.Store(true) })()

	proposer, exhaustive := newSearcher(&s.settings, s.runner)
	all := loop.Stretch{First: 0, Batches: share.BatchesLeft(0) + 1}
	tally, err := loop.New(s.runner, proposer, config).Run(all)
	if err != nil {
		return err
	}
	s.Discarded = tally.Discarded == tally.Runs
	if len(tally.Findings) > 0 {
		s.failing = tally.Findings[0].Run
		s.Outcome = s.runner.Outcome(s.failing)
		return nil
	}
	var coverage protocol.Coverage
	if config.Stop.Load() {
		coverage.Cut = context.Cause(limit.Search).Error()
	}
	if exhaustive != nil {
		var reach searcher.Reach
		reach, err = exhaustive.Reach()
		if err != nil {
			return errors.New(report.SearchDiverged(err))
		}
		if !isExhausted(reach) && coverage.Cut == "" {
			return errors.New(report.NotExhaustedInRapid(tally.Runs))
		}
		coverage.Scope = exhaustiveScope(reach, s.settings.Bound)
	}
	s.property.count(&s.settings, tally, coverage)
	return nil
}

// Shrunk returns the failing run shrunk, or as it was if it does not recur.
func (s *Sample) Shrunk() *protocol.Outcome {
	if s.failing.Result.Costly {
		return s.Outcome
	}
	var shrunk *protocol.Outcome
	_ = runner.Exclusively(s.settings.Stuck, func() error { // after an error, the unshrunk run will do
		limit := cutoff.New(s.property.Owner, false)
		defer limit.Close()
		repeat, err := s.runner.RecordScript(s.failing.Script)
		if err != nil || repeat.Result.Hash != s.failing.Result.Hash || repeat.Cause() != s.failing.Cause() {
			return err
		}
		shrunk, err = shrinking{runner: s.runner, settings: &s.settings}.outcome(limit.Shrink, repeat)
		return err
	})
	return cmp.Or(shrunk, s.Outcome)
}
