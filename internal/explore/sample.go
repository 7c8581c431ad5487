package explore

import (
	"cmp"
	"sync/atomic"

	"github.com/racelab/racelab/internal/build/twin"
	"github.com/racelab/racelab/internal/explore/loop"
	"github.com/racelab/racelab/internal/explore/runner"
	"github.com/racelab/racelab/internal/explore/settings"
	"github.com/racelab/racelab/internal/model/protocol"
	"github.com/racelab/racelab/internal/present/report"
	"github.com/racelab/racelab/internal/search/searcher"
)

// Sample is a few runs on behalf of another search, which owns the base and any repetition.
type Sample struct {
	Discarded bool              // every run was
	Outcome   *protocol.Outcome // the first failing run, unshrunk; or nil

	settings settings.Settings
	runner   *runner.Runner
	failing  runner.Recording
}

// RunSample performs runs from base until one fails. Every run is recorded,
// because the body may draw from the other search and so not repeat.
func RunSample(test string, base uint64, runs int, p Program, opts Options) (*Sample, error) {
	runner.RefuseNesting()
	if err := twin.Err(); err != nil {
		return nil, err
	}
	resolved, err := settings.Resolve(opts)
	if err != nil {
		return nil, err
	}
	id := binaryIdentity()
	id.Test = test
	s := &Sample{settings: resolved, runner: runner.New(p, &resolved, id, report.CrashNoteInRapid(test))}
	return s, runner.Exclusively(resolved.Stuck, func() error { return s.search(base, runs) })
}

func (s *Sample) search(base uint64, runs int) error {
	share := loop.Share{Runs: runs, Shard: protocol.Unsharded}
	config := loop.Config{Share: share, Stop: new(atomic.Bool), Record: true}
	all := loop.Stretch{First: 0, Batches: share.BatchesLeft(0) + 1}
	tally, err := loop.New(s.runner, searcher.NewSampled(base, s.settings.Uniform), config).Run(all)
	if err != nil {
		return err
	}
	s.Discarded = tally.Discarded == tally.Runs
	if len(tally.Findings) > 0 {
		s.failing = tally.Findings[0].Run
		s.Outcome = s.runner.Outcome(s.failing)
	}
	return nil
}

// Shrunk returns the failing run shrunk, or as it was if it does not recur.
func (s *Sample) Shrunk() *protocol.Outcome {
	if s.failing.Result.Costly {
		return s.Outcome
	}
	var shrunk *protocol.Outcome
	_ = runner.Exclusively(s.settings.Stuck, func() error { // after an error, the unshrunk run will do
		defer s.runner.CaptureRaces()()
		repeat, err := s.runner.RecordScript(s.failing.Script)
		if err != nil || repeat.Result.Hash != s.failing.Result.Hash || repeat.Cause() != s.failing.Cause() {
			return err
		}
		shrunk, err = shrinkRun(s.runner, &s.settings, repeat)
		return err
	})
	return cmp.Or(shrunk, s.Outcome)
}
