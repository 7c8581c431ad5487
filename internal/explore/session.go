package explore

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/racelab/racelab/internal/build/twin"
	"github.com/racelab/racelab/internal/explore/child"
	"github.com/racelab/racelab/internal/explore/cutoff"
	"github.com/racelab/racelab/internal/explore/events"
	"github.com/racelab/racelab/internal/explore/runner"
	"github.com/racelab/racelab/internal/explore/settings"
	"github.com/racelab/racelab/internal/explore/triage"
	"github.com/racelab/racelab/internal/model/protocol"
	"github.com/racelab/racelab/internal/present/report"
)

// session is one call of Check, Explore, Replay or Bench.
type session struct {
	isCheck bool        // a failure is the test's, rather than something that it expects
	adopted triage.Test // nil unless the program is an ordinary test

	whySkipped func() string // nil unless the program may skip the test; see CheckSkippable

	test       testing.TB
	settings   settings.Settings
	cutoff     *cutoff.Cutoff
	repeatSome bool // see loop.Config
	events     events.Sink
	runner     *runner.Runner
	children   *child.Launcher // nil where no child can come to this simulation
	triage     *triage.Triage  // nil unless an adopted test is being explored
	began      time.Time       // when the session got the world
	notes      []string        // without repeats
	causes     []string        // of the failures that have been reported

	investigated []string // causes, whatever came of them
	endings      []*ending

	beganFromCorpus bool
}

// skip is the error that skips a test. Any other but triage's is a misuse, and fails it.
type skip string

func (s skip) Error() string { return string(s) }

// simulate prepares the session, does its work, and ends the test if that returns an error.
func (s *session) simulate(tb testing.TB, p Program, opts Options, work func() (protocol.Report, error)) protocol.Report {
	runner.RefuseNesting()
	tb.Helper()
	s.test = tb
	id := identify(tb)
	if child.OwnJob() == nil {
		s.events = events.Open(id)
	}
	r, err := s.prepareAndWork(tb, id, p, opts, work)
	s.endIfInterrupted(r)
	var skipped skip
	var unsuited triage.Unsuited
	switch {
	case errors.As(err, &skipped), errors.Is(err, triage.ErrDivided):
		tb.Skip("racelab: " + err.Error())
	case errors.As(err, &unsuited):
		s.events.Emit(protocol.Event{Type: protocol.Skipped, Text: err.Error(), Itself: unsuited.Itself})
		tb.Skip("racelab: " + err.Error())
	case errors.Is(err, runner.ErrLate):
		s.events.Emit(protocol.Event{Type: protocol.Late})
		tb.Skip("racelab: " + err.Error())
	case err != nil:
		s.events.Emit(protocol.Event{Type: protocol.Misuse, Text: err.Error()})
		tb.Fatal("racelab: " + err.Error())
	}
	child.Remember(id, r)
	return r
}

// endIfInterrupted lets a signal that was held back end the process. Package testing
// prints a test's log only when the test ends, so the failure is printed here.
// Under simrun the tests run to their end instead, and start no more simulations.
func (s *session) endIfInterrupted(r protocol.Report) {
	if !cutoff.Interrupted() || s.events.Listening() {
		return
	}
	if r.Failed() {
		fmt.Fprintln(os.Stderr, report.Interrupted(r.Outcome))
	}
	cutoff.Resume()
}

func (s *session) prepareAndWork(tb testing.TB, id protocol.Identity, p Program, opts Options, work func() (protocol.Report, error)) (r protocol.Report, err error) {
	if err := twin.Err(); err != nil {
		return r, err
	}
	s.settings, err = settings.Resolve(opts)
	if err != nil {
		return r, err
	}
	if s.isCheck {
		s.settings.TakeRaceShare()
	}
	s.repeatSome = s.adopted == nil // an adopted test may pass in ways that differ, through no fault of its own
	id.Stalls = s.settings.Stalls
	id.FreshGlobals = s.settings.Fresh
	id.LifelikeClock = s.settings.Lifelike
	id.Adopted = s.settings.Adopted
	id.Leaks = s.settings.Adopted && !s.settings.AllowLeaks

	job := child.OwnJob()
	if job != nil {
		work = s.workInChild(job, id, work)
	}
	s.runner = runner.New(p, &s.settings, id, report.CrashNote(id, settings.OwnFlags()))
	if s.adopted != nil {
		s.runner.Select(s.adopted.Asked().Selection)
		s.adopted.Follow(func() protocol.Selection { return s.runner.Identity().Selection })
	}
	err = runner.Exclusively(s.settings.Stuck, func() (err error) {
		if cutoff.Interrupted() {
			return skip("interrupted")
		}
		s.began = time.Now()
		s.tellOfSecrets()
		s.cutoff = cutoff.New(tb, s.settings.Long)
		defer s.cutoff.Close()
		s.runner.GuardTest(tb)
		launcher := &child.Launcher{Runner: s.runner, Base: s.settings.Base, Began: s.began, Asking: s.cutoff.Confirm, Searching: s.cutoff.Search}
		s.runner.SendErrands(launcher.Send)
		if job == nil {
			s.children = launcher
		}
		s.runner.CheckUntil(s.cutoff.Shrink)
		if r, err = work(); err == nil && s.settings.Mode != protocol.ModeHashes && s.settings.Mode != protocol.ModeList {
			s.noteOthers(r)
		}
		return err
	})
	r.Notes = slices.Concat(s.notes, s.runner.FeatureNotes(), r.Notes)
	if notes := r.NewNotes(); err == nil && len(notes) > 0 {
		s.checkEvents().Emit(protocol.Event{Type: protocol.Noted, Notes: notes})
	}
	return r, err
}

// exploreOrReplay is the work of Check and Explore, as the command line would have it.
func (s *session) exploreOrReplay() (protocol.Report, error) {
	if s.settings.Seed != "" {
		source, err := readSource(s.settings.Seed)
		if err != nil {
			return protocol.Report{}, err
		}
		if err := s.auditRequested(source); err != nil {
			return protocol.Report{}, err
		}
		// The flag reaches every simulation of the selected tests, and a file is for one.
		id, file := s.runner.Identity(), source.file
		switch {
		case file == nil || file.SameCall(id):
			return announce(s.events, func() (protocol.Report, error) { return s.replayForUser(source) })
		case file.Test != id.Test && !strings.HasPrefix(file.Test, id.Test+"/"):
			return protocol.Report{}, skip("the seed file is for " + file.Test)
		case s.isCheck:
			return protocol.Report{}, nil
		}
		// The test may need this result to reach the simulation that is meant.
	}
	if !s.isCheck { // the test judges this exploration itself, so simrun has no say in it
		s.settings.Mode = ""
	}
	if s.settings.Mode == protocol.ModeList {
		kind := protocol.Begin
		if !s.isAdoptable() {
			kind = protocol.Unadopted
		}
		s.events.Emit(protocol.Event{Type: kind})
		return protocol.Report{}, nil
	}
	if s.settings.Mode == protocol.ModeOnce {
		return protocol.Report{}, s.runForTestMain()
	}
	return announce(s.checkEvents(), s.explore)
}

// announce puts work between a Begin and, unless it returns an error, an End.
func announce(sink events.Sink, work func() (protocol.Report, error)) (protocol.Report, error) {
	sink.Emit(protocol.Event{Type: protocol.Begin})
	r, err := work()
	if err == nil {
		sink.Emit(protocol.Event{Type: protocol.End, Stats: &r.Stats})
	}
	return r, err
}

// checkEvents takes the events of an exploration, which simrun hears of only if its failures are the test's.
func (s *session) checkEvents() events.Sink {
	if !s.isCheck {
		return events.Sink{}
	}
	return s.events
}

func (s *session) note(text string) {
	if !slices.Contains(s.notes, text) {
		s.notes = append(s.notes, text)
	}
}
