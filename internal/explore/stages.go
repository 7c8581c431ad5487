package explore

import (
	"github.com/racelab/racelab/internal/explore/child"
	"github.com/racelab/racelab/internal/explore/confirm"
	"github.com/racelab/racelab/internal/explore/loop"
	"github.com/racelab/racelab/internal/explore/runner"
	"github.com/racelab/racelab/internal/explore/triage"
	"github.com/racelab/racelab/internal/explore/workers"
	"github.com/racelab/racelab/internal/model/protocol"
	"github.com/racelab/racelab/internal/present/report"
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

// startTriage screens an adopted test that has not failed yet. It returns the seeds that this ran.
func (s *session) startTriage(hasFailed, wantsVerdict bool) ([]uint64, error) {
	if s.adopted == nil {
		return nil, nil
	}
	s.triage = triage.New(s.adopted, hasFailed)
	if hasFailed || !wantsVerdict {
		return nil, nil
	}
	return s.triage.Screen(s.runner, s.settings.Base)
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
		return s.runner.RecordSeed(f.Seed)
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
	o.Base = protocol.Hex(s.settings.Base)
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
	s.checkEvents().Emit(protocol.Event{Type: protocol.Found, Outcome: o})
	if !r.Failed() {
		r.Outcome = o
	}
}
