package explore

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/racelab/racelab/internal/engine/record"
	"github.com/racelab/racelab/internal/explore/child"
	"github.com/racelab/racelab/internal/explore/loop"
	"github.com/racelab/racelab/internal/explore/runner"
	"github.com/racelab/racelab/internal/model/protocol"
	"github.com/racelab/racelab/internal/model/seedfile"
	"github.com/racelab/racelab/internal/model/trace"
	"github.com/racelab/racelab/internal/present/report"
	"github.com/racelab/racelab/internal/search/shrink"
)

// How far to search around a seed file that no longer fails, or one that is
// being viewed. Someone is waiting for the answer.
const (
	nearRuns = 5000
	nearTime = 10 * time.Second
)

// source is what a replay follows: a seed file, or else a seed.
type source struct {
	text string // as the user gave it; "" for the contents of a seed file
	seed uint64
	file *protocol.Outcome

	migration *migration // nil unless the file is an older one that records a failure
}

// reproduced returns today's run for an older file's failure, or nil.
func (src source) reproduced() *protocol.Outcome {
	if src.migration == nil {
		return nil
	}
	return src.migration.reproduced
}

// otherFailures returns those that a migration met, apart from the file's.
func (src source) otherFailures() []loop.Finding {
	if src.migration == nil {
		return nil
	}
	return src.migration.others
}

func readSource(text string) (source, error) {
	seed, seedErr := seedfile.ParseSeed(text)
	if seedErr == nil {
		return source{text: text, seed: seed}, nil
	}
	var file *protocol.Outcome
	var err error
	if strings.Contains(text, "\n") {
		file, err = seedfile.Parse([]byte(text))
		text = ""
	} else if _, err = os.Stat(text); err != nil && !strings.ContainsAny(text, `./\`) {
		err = fmt.Errorf("%w, or the path of a seed file", seedErr)
	} else {
		file, err = seedfile.Read(text)
	}
	if err != nil {
		return source{}, err
	}
	return source{text: text, file: file}, nil
}

// beginReplay puts every run until end under the settings of the source's file, if it has one.
func (s *session) beginReplay(src source) (end func()) {
	if src.file == nil {
		return func() {}
	}
	s.runner.ForgetSeed()
	return s.runner.Imitate(src.file.Identity)
}

// replayForTest replays for sim.Replay or a saved seed. This process may have run other
// things, or had another start-up, so if a file's failure does not show, a fresh process has the last word.
func (s *session) replayForTest(src *source) (protocol.Report, error) {
	defer s.beginReplay(*src)()
	if err := s.migrate(src); err != nil {
		return protocol.Report{}, err
	}
	rec, err := s.recordSource(*src)
	if err != nil {
		return protocol.Report{}, err
	}
	o := s.runner.Outcome(rec)
	if file := src.file; file != nil && src.migration == nil && file.Failure != nil && (o.Failure == nil || o.Failure.Kind != file.Failure.Kind || o.StartUp != file.StartUp && o.Hash != file.Hash) {
		fresh := s.children.Ask(child.Question{Script: &file.Script, Prelude: file.Prelude, StartUp: file.StartUp})
		if fresh.FailsLike(file.Failure) || o.Failure == nil && fresh != nil && fresh.Outcome.Failure != nil {
			o = fresh.Outcome
		}
	}
	r := s.replayReport(*src, rec, o)
	s.offerRewrite(*src, r.Outcome)
	return r, nil
}

// replayForCaller replays for sim.Replay. If that passes, another failure that a migration met takes its place.
func (s *session) replayForCaller(src source) (protocol.Report, error) {
	r, err := s.replayForTest(&src)
	if others := src.otherFailures(); err == nil && !r.Failed() && len(others) > 0 && s.settings.Mode != protocol.ModeMigrate {
		defer s.beginReplay(src)()
		if r.Outcome, err = s.investigateNear(src, others[0]); err == nil {
			r.Steps, r.Virtual = lengthOf(r.Outcome)
		}
	}
	return r, err
}

// replayForUser replays for -sim.seed. It tells simrun, and does what the mode asks besides.
func (s *session) replayForUser(src source) (protocol.Report, error) {
	if s.settings.Mode == protocol.ModeMigrate {
		return s.replayForTest(&src)
	}
	defer s.beginReplay(src)()
	if err := s.migrate(&src); err != nil {
		return protocol.Report{}, err
	}
	if s.runner.BreakAt(s.settings.Break); s.settings.Break > 0 {
		s.runner.EndWithNextRun() // the debugger watches this process
	}
	if s.events.Listening() && s.settings.Mode == "" { // simrun replay prints every step
		s.runner.Keep(record.Whole)
	} else if s.settings.Mode == protocol.ModeView {
		s.runner.Keep(record.ForViewer)
	}
	rec, err := s.recordSource(src)
	s.runner.BreakAt(0)
	s.runner.Keep(record.ForReport)
	if err != nil {
		return protocol.Report{}, err
	}
	r := s.replayReport(src, rec, s.runner.Outcome(rec))
	o := r.Outcome
	o.Notes = append(o.Notes, s.runner.FeatureNotes()...)

	toShrink, err := s.followUp(src, rec, o)
	if err != nil {
		return r, err
	}
	s.events.Emit(protocol.Event{Type: protocol.Replayed, Outcome: o})
	if o.Failure == nil {
		r.Notes = append(slices.Clone(o.Notes), report.ReplayPassed(o.Hash))
	}
	if toShrink == nil {
		return r, nil
	}
	s.isCheck = true // so that it is saved with the test
	if o.Failure == nil {
		r.Outcome, err = s.investigateNear(src, *toShrink)
	} else if r.Outcome, err = s.investigate(*toShrink); err == nil {
		r.Outcome.Base = "" // no search found it
	}
	if err != nil {
		return r, err
	}
	s.events.Emit(protocol.Event{Type: protocol.Found, Outcome: r.Outcome})
	return r, nil
}

// realDeadlocks holds the tests that have waited for a wake-up from outside in
// vain, and need not wait again. Only the world's holder touches it.
var realDeadlocks = map[string]bool{}

// recordSource performs the source's run, after its prelude.
func (s *session) recordSource(src source) (rec runner.Recording, err error) {
	file := cmp.Or(src.reproduced(), src.file)
	if file != nil {
		if err := s.runner.RunPrelude(file.Prelude, &file.Script); err != nil {
			return rec, err
		}
	}
	test := s.runner.Identity().Test
	s.runner.AwaitWakeUps(!realDeadlocks[test])
	defer s.runner.AwaitWakeUps(false)
	if file != nil {
		rec, err = s.runner.RecordMarked(file.Script, file.CertainAfter)
		if err == nil && file.CertainAfter > 0 && protocol.Hex(rec.Result.Hash) != file.Hash { // the mark is of another run
			rec, err = s.runner.RecordScript(file.Script)
		}
	} else {
		rec, err = s.runner.RecordSeed(src.seed)
	}
	if f := rec.Result.Failure; f != nil && f.Kind == trace.Deadlock {
		realDeadlocks[test] = true
	}
	return rec, err
}

// replayReport notes in o what it replays and how closely, and returns the report that holds it.
func (s *session) replayReport(src source, rec runner.Recording, o *protocol.Outcome) protocol.Report {
	r := protocol.Report{Stats: protocol.Stats{Runs: 1, Elapsed: time.Since(s.began)}, Outcome: o, Steps: rec.Result.Steps, Virtual: rec.Result.Elapsed}
	file := src.file
	if file == nil {
		o.Seed = protocol.Hex(src.seed)
		o.SeedReplays = true
		return r
	}
	o.Prelude, o.FileReplays = file.Prelude, true
	if migrated := src.reproduced(); migrated != nil {
		if !o.Failure.SameCause(migrated.Failure) { // it needs a process that has run nothing else
			*o = *migrated
			r.Steps, r.Virtual = lengthOf(o)
		}
		o.Prelude, o.FileReplays, o.Notes = migrated.Prelude, migrated.FileReplays, slices.Clone(migrated.Notes)
	}
	if src.text != "" {
		o.SeedFile = relativeToPackage(src.text)
	} else {
		o.FileReplays = false
	}
	o.Exact = o.Hash == file.Hash && sameVerdict(o.Failure, file.Failure)
	switch {
	case o.Exact:
		o.CertainAfter = file.CertainAfter
	case src.migration == nil:
		o.Notes = append(o.Notes, report.Inexact(file, o))
	case src.reproduced() == nil:
		o.Notes = append(o.Notes, report.NotMigrated(o.SeedFile, src.migration.runs))
	default:
		o.Notes = append(o.Notes, report.Migrated(o.SeedFile))
	}
	if others := src.otherFailures(); len(others) > 0 && (o.Failure == nil || o.Failure.Cause != others[0].Run.Cause()) {
		o.Notes = append(o.Notes, report.AlsoFailed(others[0].Failure()))
	}
	return r
}

func sameVerdict(now, recorded *trace.Failure) bool {
	if recorded == nil {
		return now == nil
	}
	return now.Repeats(recorded)
}

// followUp does what the mode asks after a replay. It returns a failing run to shrink and save, or nil.
func (s *session) followUp(src source, rec runner.Recording, o *protocol.Outcome) (toShrink *loop.Finding, err error) {
	canVary := o.Failure != nil && rec.Cause() == o.Failure.Cause && !rec.Result.Costly && len(o.Prelude.Seeds) == 0
	stoppedFailing := o.Failure == nil && src.file != nil && src.file.Failure != nil
	switch mode := s.settings.Mode; {
	case mode == protocol.ModeHashes:
		s.events.Emit(protocol.Event{Type: protocol.Hashes, Hashes: []protocol.SeedHash{{Seed: src.text, Hash: o.Hash}}})
	case mode == protocol.ModeView && canVary:
		limit, stop := context.WithTimeout(s.cutoff.Search, nearTime)
		defer stop()
		s.runner.Keep(record.ForViewer)
		o.Passing, err = s.runner.PassNear(limit, rec)
	case mode == protocol.ModeShrink && canVary:
		s.settings.NoShrink = false
		toShrink = &loop.Finding{Run: rec}
	case stoppedFailing && s.settings.Break == 0:
		findings := src.otherFailures()
		if src.migration == nil {
			var tried int
			findings, tried, err = s.searchNear(src.file, afterEdit(src.file, nearTime))
			if len(findings) == 0 {
				o.Notes = append(o.Notes, report.NearbyPassed(tried))
			}
		}
		switch {
		case len(findings) == 0:
		case s.adopted == nil || findings[0].Failure().Resembles(src.file.Failure):
			toShrink = &findings[0]
		case src.migration == nil: // only an exploration's triage can tell whether it is the test's fault
			o.Notes = append(o.Notes, report.AlsoFailed(findings[0].Failure()))
		}
	}
	return toShrink, err
}

// afterEdit is the goal for a file of this release, whose lines are likely to have moved.
func afterEdit(file *protocol.Outcome, limit time.Duration) shrink.Goal {
	return shrink.Goal{Failure: file.Failure, Enough: trace.Moved, Runs: nearRuns, Time: limit}
}

// searchNear tells a fix from a race that has only moved. It returns the failures near a file, closest first.
func (s *session) searchNear(file *protocol.Outcome, goal shrink.Goal) (findings []loop.Finding, tried int, _ error) {
	runs, tried, err := s.runner.FailuresNear(s.cutoff.Search, file.Script, goal)
	for _, run := range runs {
		findings = append(findings, loop.Finding{Run: run})
	}
	return closestFirst(findings, file.Failure), tried, err
}

// investigateNear is investigate for a failure that the search for a file's own has met.
func (s *session) investigateNear(src source, f loop.Finding) (*protocol.Outcome, error) {
	o, err := s.investigate(f)
	if o != nil {
		o.Base, o.Run = "", 0 // the test's own search did not find it
		o.Notes = append(o.Notes, report.FoundNear(f.Failure().Resembles(src.file.Failure)))
	}
	return o, err
}
