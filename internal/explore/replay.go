package explore

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/racelab/racelab/internal/explore/child"
	"github.com/racelab/racelab/internal/explore/loop"
	"github.com/racelab/racelab/internal/explore/runner"
	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/model/protocol"
	"github.com/racelab/racelab/internal/model/seedfile"
	"github.com/racelab/racelab/internal/model/trace"
	"github.com/racelab/racelab/internal/present/report"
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
	file *protocol.Outcome // its Script.Rules are never 0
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
	file.Script.Rules = cmp.Or(file.Script.Rules, choice.FirstRules)
	return source{text: text, file: file}, nil
}

// beginReplay puts every run until end under the settings and rules of the source's file, if it has one.
func (s *session) beginReplay(src source) (end func()) {
	if src.file == nil {
		return func() {}
	}
	s.runner.ForgetSeed()
	return s.runner.Imitate(src.file.Identity, src.file.Script.Rules)
}

// replayForTest replays for sim.Replay or a saved seed. This process may have run other
// things, or had another start-up, so if a file's failure does not show, a fresh process has the last word.
func (s *session) replayForTest(src source) (protocol.Report, error) {
	defer s.beginReplay(src)()
	rec, err := s.recordSource(src)
	if err != nil {
		return protocol.Report{}, err
	}
	o := s.runner.Outcome(rec)
	if file := src.file; file != nil && file.Failure != nil && (o.Failure == nil || o.Failure.Kind != file.Failure.Kind || o.StartUp != file.StartUp && o.Hash != file.Hash) {
		fresh := s.children.Ask(child.Question{Script: &file.Script, Prelude: file.Prelude, StartUp: file.StartUp})
		if fresh.FailsLike(file.Failure) {
			o = fresh.Outcome
		}
	}
	return s.replayReport(src, rec, o), nil
}

// replayForUser replays for -sim.seed. It tells simrun, and does what the mode asks besides.
func (s *session) replayForUser(src source) (protocol.Report, error) {
	defer s.beginReplay(src)()
	s.runner.BreakAt(s.settings.Break)
	s.runner.KeepEveryStep(s.events.Listening() && s.settings.Mode == "") // simrun replay prints them
	rec, err := s.recordSource(src)
	s.runner.BreakAt(0)
	s.runner.KeepEveryStep(false)
	if err != nil {
		return protocol.Report{}, err
	}
	o := s.runner.Outcome(rec)
	r := s.replayReport(src, rec, o)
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
	r.Outcome, err = s.investigate(loop.Finding{Run: *toShrink})
	if err != nil {
		return r, err
	}
	r.Outcome.Base = "" // no search found it
	if o.Failure == nil {
		r.Outcome.Notes = append(r.Outcome.Notes, report.RaceMoved)
	}
	s.events.Emit(protocol.Event{Type: protocol.Found, Outcome: r.Outcome})
	return r, nil
}

// realDeadlocks holds the tests that have waited for a wake-up from outside in
// vain, and need not wait again. Only the world's holder touches it.
var realDeadlocks = map[string]bool{}

// recordSource performs the source's run, after its prelude.
func (s *session) recordSource(src source) (rec runner.Recording, err error) {
	if src.file != nil {
		if err := s.runner.RunPrelude(src.file.Prelude, &src.file.Script); err != nil {
			return rec, err
		}
	}
	test := s.runner.Identity().Test
	s.runner.AwaitWakeUps(!realDeadlocks[test])
	defer s.runner.AwaitWakeUps(false)
	if src.file != nil {
		rec, err = s.runner.RecordScript(src.file.Script)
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
	if file := src.file; file == nil {
		o.Seed = protocol.Hex(src.seed)
		o.SeedReplays = true
	} else {
		o.Prelude = file.Prelude
		if src.text != "" {
			o.SeedFile, o.FileReplays = relativeToPackage(src.text), true
		}
		o.Exact = o.Hash == file.Hash && sameVerdict(o.Failure, file.Failure)
		if !o.Exact {
			o.Notes = append(o.Notes, report.Inexact(file, o))
		}
	}
	return protocol.Report{
		Stats:   protocol.Stats{Runs: 1, Elapsed: time.Since(s.began)},
		Outcome: o, Steps: rec.Result.Steps, Virtual: rec.Result.Elapsed,
	}
}

func sameVerdict(now, recorded *trace.Failure) bool {
	if recorded == nil {
		return now == nil
	}
	return now.Repeats(recorded)
}

// followUp does what the mode asks after a replay. It returns a failing run to shrink and save, or nil.
func (s *session) followUp(src source, rec runner.Recording, o *protocol.Outcome) (toShrink *runner.Recording, err error) {
	canVary := o.Failure != nil && !rec.Result.Costly && len(o.Prelude.Seeds) == 0
	stoppedFailing := o.Failure == nil && src.file != nil && src.file.Failure != nil
	switch mode := s.settings.Mode; {
	case mode == protocol.ModeHashes:
		s.events.Emit(protocol.Event{Type: protocol.Hashes, Hashes: []protocol.SeedHash{{Seed: src.text, Hash: o.Hash}}})
	case mode == protocol.ModeView && canVary:
		limit, stop := context.WithTimeout(s.cutoff.Search, nearTime)
		defer stop()
		o.Passing, err = s.runner.PassNear(limit, rec)
	case mode == protocol.ModeShrink && canVary:
		s.settings.NoShrink = false
		toShrink = &rec
	case stoppedFailing && s.settings.Break == 0:
		var tried int
		toShrink, tried, err = s.searchNear(src.file, nearTime)
		if toShrink == nil {
			o.Notes = append(o.Notes, report.NearbyPassed(tried))
		}
	}
	return toShrink, err
}

// searchNear tells a fix from a race that an edit has only moved. It returns a failing run, or nil.
func (s *session) searchNear(file *protocol.Outcome, budget time.Duration) (_ *runner.Recording, tried int, _ error) {
	limit, stop := context.WithTimeout(s.cutoff.Search, budget)
	defer stop()
	script, tried, err := s.runner.FailureNear(limit, file.Script, file.Failure.Kind, nearRuns)
	if err != nil || script == nil {
		return nil, tried, err
	}
	rec, err := s.runner.RecordScript(*script)
	if err != nil || rec.Result.Failure == nil {
		return nil, tried, err
	}
	return &rec, tried, nil
}
