package explore

import (
	"errors"
	"maps"
	"slices"

	"github.com/racelab/racelab/internal/explore/child"
	"github.com/racelab/racelab/internal/explore/confirm"
	"github.com/racelab/racelab/internal/explore/loop"
	"github.com/racelab/racelab/internal/explore/runner"
	"github.com/racelab/racelab/internal/explore/triage"
	"github.com/racelab/racelab/internal/explore/workers"
	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/model/protocol"
	"github.com/racelab/racelab/internal/model/trace"
	"github.com/racelab/racelab/internal/present/report"
	"github.com/racelab/racelab/internal/search/searcher"
)

// This file holds the short stages of pipeline.go.

// causeStuck is the scheduler's cause for a goroutine that never came to a scheduling point.
const causeStuck = "stuck"

// takeGlobals prepares fresh globals. An adopted test never asked for them, so it can do without.
func (s *session) takeGlobals() error {
	err := s.runner.TakeGlobals()
	if err != nil && s.adopted != nil {
		s.runner.ShareGlobals()
		s.note(report.GlobalsStayShared(err))
		return nil
	}
	return err
}

// startTriage returns triage.ErrDivided if an adopted test's subtests are to be explored instead.
func (s *session) startTriage() error {
	if s.adopted == nil {
		return nil
	}
	s.triage = triage.New(s.adopted, s.runner, s.suspect)
	// With shared globals, the runs that look for subtests could spoil the test for its search.
	if !s.adopted.Asked().Divide || !s.runner.Identity().FreshGlobals {
		return nil
	}
	saved, test := s.savedWithin(), s.runner.Identity().Test
	subtestHasSeed := slices.ContainsFunc(slices.Collect(maps.Values(saved)), func(owner string) bool { return owner != test })
	return s.triage.Divide(s.settings.Base, subtestHasSeed, func(e protocol.Event) {
		s.events.Emit(e)
		s.auditSubtests(saved, e.Subtests)
	})
}

// screen screens an adopted test that has not failed yet. It returns the seeds that this ran.
func (s *session) screen(saved protocol.Report, wantsVerdict bool) ([]uint64, error) {
	if s.adopted != nil && saved.Failed() {
		s.triage.HasFailed(saved.Outcome)
	}
	if s.adopted == nil || saved.Failed() || !wantsVerdict {
		return nil, nil
	}
	screened, err := s.triage.Screen(s.cutoff.Shrink, s.settings.Base, s.settings.Time)
	if !s.settings.Long {
		s.settings.Runs = s.triage.RunsWorth(s.settings.Runs)
	}
	if s.triage.InDoubt() { // a few runs are enough to show any other failure
		s.settings.Runs = min(s.settings.Runs, searcher.Batch)
	}
	return screened, err
}

// suspect tells simrun of an adopted test's failing run, since it may end this process before the report is ready.
func (s *session) suspect(f *trace.Failure) {
	if s.adopted != nil {
		s.checkEvents().Emit(protocol.Event{Type: protocol.Suspect, Text: report.Glimpse(f)})
	}
}

// isAdoptable tries one run of a test whose binary links package sim. It reports
// false if the test starts a simulation, or was stopped before it could show that.
func (s *session) isAdoptable() bool {
	if s.adopted == nil || !s.adopted.LinksSim() {
		return true
	}
	if s.takeGlobals() != nil {
		return false
	}
	result, err := s.runner.RunSeed(triage.ListingSeed, false)
	return err == nil && !result.Unavailable
}

// runForTestMain performs one run, and leaves its variables for TestMain to check.
func (s *session) runForTestMain() error {
	if err := s.takeGlobals(); err != nil {
		return err
	}
	s.runner.KeepGlobals()
	result, err := s.runner.RecordScript(choice.Script{})
	if err == nil && result.Result.Failure != nil {
		return errors.New(result.Result.Failure.Message)
	}
	return err
}

// useLimit takes on the step limit of a finding's process. What restore leaves is the highest that is known to be needed.
func (s *session) useLimit(limit int) (restore func()) {
	own := s.runner.Identity().MaxSteps
	s.runner.AllowSteps(limit)
	return func() { s.runner.AllowSteps(max(own, s.runner.Identity().MaxSteps)) }
}

// holdSignals keeps Ctrl-C and SIGTERM from losing a test's failure before it is saved.
func (s *session) holdSignals() (release func()) {
	if !s.isCheck || child.OwnJob() != nil {
		return func() {}
	}
	return s.cutoff.Listen()
}

// record runs a finding again, for its trace. It returns one that cannot be run again as it is.
func (s *session) record(f loop.Finding) (runner.Recording, error) {
	s.runner.AwaitWakeUps(true)
	defer s.runner.AwaitWakeUps(false)
	cause := f.Run.Cause()
	switch {
	case f.HasSeed && cause != causeStuck && cause != loop.CauseCrash:
		repeat, err := s.runner.RecordSeed(f.Seed)
		if err == nil && repeat.Cause() != cause && len(f.History) > 0 && s.runner.IsAfterFirstRun() { // a worker had done its lazy set-up
			return s.runner.RecordSeed(f.Seed)
		}
		return repeat, err
	case !f.HasSeed && !f.Run.Result.Costly:
		return s.runner.RecordScript(f.Run.Script)
	}
	return f.Run, nil
}

func (s *session) confirmer() confirm.Confirmer {
	return confirm.Confirmer{
		Runner: s.runner, Children: s.children, Note: s.note,
		Limit: s.cutoff.Confirm, Silence: workers.Silence(s.settings.Stuck),
	}
}

// annotate adds to o, unless it is nil, where it was found and what its world replaced.
func (s *session) annotate(o *protocol.Outcome, f loop.Finding) *protocol.Outcome {
	if o == nil {
		return nil
	}
	if f.HasSeed {
		o.Seed = protocol.Hex(f.Seed)
	}
	if !s.beganFromCorpus && s.settings.Search.Aim == nil { // or the base alone would not repeat the search
		o.Base = protocol.Hex(s.settings.Base)
	}
	annotateStartUp(o)
	o.SeedReplays = o.SeedReplays && o.Selection == protocol.Selection{} // which only a file records
	o.Run = f.Number
	o.Notes = append(o.Notes, s.runner.FeatureNotes()...)
	if note := report.SuggestFreshGlobals(o); note != "" {
		o.Notes = append(o.Notes, note)
	}
	return o
}

// addFailure tells simrun of o, unless it is nil. The report keeps the first failure.
func (s *session) addFailure(r *protocol.Report, o *protocol.Outcome) {
	if o == nil {
		return
	}
	s.causes = append(s.causes, o.Failure.Cause)
	s.noteEnding(o)
	s.checkEvents().Emit(protocol.Event{Type: protocol.Found, Outcome: o})
	if !r.Failed() || r.Outcome.Inconclusive != "" && o.Inconclusive == "" {
		r.Outcome = o
	}
}
