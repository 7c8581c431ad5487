package explore

import (
	"context"

	"github.com/racelab/racelab/internal/explore/child"
	"github.com/racelab/racelab/internal/explore/confirm"
	"github.com/racelab/racelab/internal/explore/loop"
	"github.com/racelab/racelab/internal/explore/runner"
	"github.com/racelab/racelab/internal/explore/settings"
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

// shrinkIfRepeated returns nil unless the repeat failed alike, cheaply and by itself.
func (s *session) shrinkIfRepeated(f loop.Finding, repeat runner.Recording) (*protocol.Outcome, error) {
	if repeat.Cause() != f.Run.Cause() || repeat.Result.Costly || repeat.Result.Unavailable {
		return nil, nil
	}
	return shrinkRun(s.cutoff.Shrink, s.runner, &s.settings, repeat)
}

// shrinkRun returns the outcome of a failing run, shrunk as far as the settings and ctx allow.
func shrinkRun(ctx context.Context, r *runner.Runner, s *settings.Settings, failing runner.Recording) (*protocol.Outcome, error) {
	o := r.Outcome(failing)
	if !s.NoShrink && ctx.Err() == nil {
		limited, stop := context.WithTimeout(ctx, s.ShrinkTime)
		defer stop()
		script, err := r.Shrink(limited, failing)
		if err != nil {
			return nil, err
		}
		shrunk, err := r.RecordScript(script)
		if err != nil {
			return nil, err
		}
		if shrunk.Cause() == failing.Cause() {
			o = r.Outcome(shrunk)
			o.Shrunk = true
		}
	}
	if !s.NoShrink && ctx.Err() != nil {
		o.Notes = append(o.Notes, report.ShrinkingCut(context.Cause(ctx)))
	}
	o.PreemptionsWas, o.FaultsWas = failing.Script.Preemptions(), failing.Script.Faults()
	return o, nil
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
