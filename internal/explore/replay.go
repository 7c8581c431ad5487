package explore

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/model/protocol"
	"github.com/racelab/racelab/internal/model/seedfile"
	"github.com/racelab/racelab/internal/model/trace"
	"github.com/racelab/racelab/internal/present/report"
	"github.com/racelab/racelab/internal/search/shrink"
)

// How far to search around a seed file that no longer fails, or one that is being viewed.
const (
	nearRuns = 5000
	nearTime = 10 * time.Second
)

// readSeed returns a seed, or the seed file that text names.
func readSeed(text string) (uint64, *protocol.Outcome) {
	seed, err := seedfile.ParseSeed(text)
	if err == nil {
		return seed, nil
	}
	if _, statErr := os.Stat(text); statErr != nil && !strings.ContainsAny(text, `./\`) {
		misusef("%v, or the path of a seed file", err)
	}
	file, err := seedfile.Read(text)
	if err != nil {
		misusef("%v", err)
	}
	file.SeedFile = text
	return 0, file
}

// replayAsked handles -sim.seed, which reaches every simulation of the selected tests.
func (s *session) replayAsked() Report {
	if _, file := readSeed(s.seed); file != nil && (file.Test != s.id.Test || file.Call != s.id.Call) {
		switch {
		case file.Test != s.id.Test && !strings.HasPrefix(file.Test, s.id.Test+"/"):
			panic(skip("racelab: the seed file is for " + file.Test))
		case s.check:
			return Report{}
		}
		s.mode = "" // the test may need this result to reach the simulation that is meant
		return s.exploreAfresh()
	}
	s.emit(protocol.Event{Type: protocol.Begin})
	r := s.replay(true)
	s.emit(protocol.Event{Type: protocol.End, Stats: &r.Stats})
	return r
}

// replay performs the run that s.seed describes. If the user asked for it, simrun hears of it.
func (s *session) replay(asked bool) Report {
	defer s.keepRaces()()
	seed, file := readSeed(s.seed)
	if asked {
		s.cfg.Break = s.breakAt
	}
	var o *protocol.Outcome
	var r run
	if file == nil {
		r = s.patientlyOnce(func() run { return s.recordSeed(seed) })
		o = s.outcomeOf(r)
		o.Seed, o.SeedReplays = hex(seed), true
	} else {
		defer s.adoptSettings(file)()
		o, r = s.replayFile(file, !asked)
	}
	s.cfg.Break = 0
	result := Report{Outcome: o, Steps: r.Steps, Virtual: r.Elapsed, Unavailable: r.Unavailable}
	result.Runs, result.Elapsed = 1, time.Since(s.began)
	if asked {
		s.followUp(&result, r, file)
	}
	return result
}

// impatient holds the tests whose deadlocks have proved real. Only the world's holder touches it.
var impatient = map[string]bool{}

func (s *session) patientlyOnce(f func() run) run {
	if impatient[s.id.Test] {
		return f()
	}
	r := s.patiently(f)
	if r.Failure != nil && r.Failure.Kind == trace.Deadlock {
		impatient[s.id.Test] = true
	}
	return r
}

func (s *session) followUp(result *Report, r run, file *protocol.Outcome) {
	o := result.Outcome
	o.Notes = append(o.Notes, s.features.Notes()...)
	shrinkable := r.Failure != nil && !r.Costly && len(o.Prelude.Seeds) == 0
	if s.mode == protocol.ModeView && shrinkable {
		if passing := shrink.NearestPassing(s.runner, r.attempt(), time.Now().Add(nearTime)); passing != nil {
			o.Passing = passing.Trace
		}
	}
	var found *run
	switch {
	case s.mode == protocol.ModeHashes:
		s.emit(protocol.Event{Type: protocol.Hashes, Hashes: []protocol.SeedHash{{Seed: s.seed, Hash: o.Hash}}})
	case s.mode == protocol.ModeShrink && shrinkable:
		s.NoShrink, found = false, &r
	case r.Failure == nil && file != nil && file.Failure != nil && !o.Exact && s.breakAt == 0:
		found = s.searchNear(o, file)
	}
	s.emit(protocol.Event{Type: protocol.Replayed, Outcome: o})
	if r.Failure == nil {
		result.Notes = append(o.Notes, "the run passes, with trace hash "+o.Hash)
	}
	if found == nil {
		return
	}
	s.check = true // so that it is saved with the test
	shrunk, _ := s.investigateScript(*found, 0)
	if shrunk.Base = ""; r.Failure == nil {
		shrunk.Notes = append(shrunk.Notes, "the seed file's own schedule passes, but this one near it fails: the race has moved, and is not fixed")
	}
	result.Outcome = shrunk
	s.emit(protocol.Event{Type: protocol.Found, Outcome: shrunk})
}

// searchNear tells a fix from a race that an edit has only moved.
func (s *session) searchNear(o, file *protocol.Outcome) *run {
	near, tried := shrink.Near(s.runner, file.Script, file.Failure.Kind, nearRuns, time.Now().Add(nearTime))
	if near == nil {
		o.Notes = append(o.Notes, fmt.Sprintf("%s near it pass too", report.Count(tried, "schedule")))
		return nil
	}
	if r := s.recordScript(near.Script); r.Failure != nil {
		return &r
	}
	return nil
}

// adoptSettings applies the settings on which the meaning of a file's choices depends.
func (s *session) adoptSettings(file *protocol.Outcome) (restore func()) {
	id, stalls := s.id, s.cfg.Stalls
	if file.Stalls > 0 {
		s.cfg.Stalls = file.Stalls
	}
	s.id.Stalls = s.cfg.Stalls
	setSteps := func(n int) {
		if steps := flag.Lookup("rapid.steps"); steps != nil && n != s.id.RapidSteps {
			_ = steps.Value.Set(strconv.Itoa(n)) // an int flag takes any int
			s.id.RapidSteps = n
		}
	}
	// rapid halves its steps under -short, which other tests may be reading.
	switch {
	case file.RapidSteps == 0:
	case file.Short && !id.Short:
		setSteps(file.RapidSteps / 2)
	case !file.Short && id.Short:
		setSteps(file.RapidSteps * 2)
	default:
		setSteps(file.RapidSteps)
	}
	return func() {
		setSteps(id.RapidSteps)
		s.id, s.cfg.Stalls = id, stalls
	}
}

func (s *session) runPrelude(p protocol.Prelude, script *choice.Script) {
	breakAt := s.cfg.Break
	s.cfg.Break = 0
	for _, seed := range p.Seeds {
		s.fromSeed(s.spare(), seed, false)
	}
	for i := 0; i < p.WarmUps && script != nil; i++ {
		s.fromScript(*script, nil, false)
	}
	s.cfg.Break = breakAt
}

// replayFile follows a file's choices. If this process may have run other things,
// and the run differs, a fresh process has the last word.
func (s *session) replayFile(file *protocol.Outcome, used bool) (*protocol.Outcome, run) {
	rt.Shared().CrashNote = ""
	s.runPrelude(file.Prelude, &file.Script)
	r := s.patientlyOnce(func() run { return s.recordScript(file.Script) })
	o := s.outcomeOf(r)
	if used && file.Failure != nil && (r.Failure == nil || r.Failure.Kind != file.Failure.Kind) {
		if fresh := s.ask(job{Script: &file.Script, Prelude: file.Prelude}); fresh.fails(file.Failure) {
			o, r.Failure = fresh.Outcome, fresh.Outcome.Failure
		}
	}
	o.Prelude, o.SeedFile, o.FileReplays = file.Prelude, file.SeedFile, true
	if rel, err := filepath.Rel(packageDir, o.SeedFile); err == nil && filepath.IsLocal(rel) {
		o.SeedFile = rel
	}
	o.Exact = o.Hash == file.Hash && (o.Failure == nil) == (file.Failure == nil)
	if !o.Exact {
		o.Notes = append(o.Notes, s.describeDivergence(file, o))
	}
	return o, r
}

func (s *session) describeDivergence(file, replayed *protocol.Outcome) string {
	text := "this is not an exact replay: "
	switch {
	case file.BuildMode != s.id.BuildMode:
		text += fmt.Sprintf("the seed file is from a build in %s mode, and this one is %s; ", file.BuildMode, s.id.BuildMode)
	case file.GoVersion != s.id.GoVersion:
		text += fmt.Sprintf("the seed file is from %s, and this is %s; ", file.GoVersion, s.id.GoVersion)
	}
	applied := make(map[choice.Position]choice.Choice, len(replayed.Script.Choices))
	for _, c := range replayed.Script.Choices {
		applied[c.Position] = c
	}
	for i, c := range file.Script.Choices {
		place := fmt.Sprintf("it diverged at choice %d of %d (%s, %s at %s), ", i+1, len(file.Script.Choices), c.Kind, c.Who, c.Site)
		if now, ok := applied[c.Position]; !ok {
			return text + place + "which no longer applies"
		} else if now.Site != c.Site {
			return text + place + "which now falls at " + now.Site
		}
	}
	if replayed.Hash == file.Hash {
		return text + "the steps are the same, but the verdict is not"
	}
	return text + "every recorded choice applied, but it diverged in the steps around them, so the code has changed"
}

// replaySaved runs the test's own seed files, as go test does a fuzz corpus.
func (s *session) replaySaved() (r Report) {
	entries, _ := os.ReadDir(inPackage(seedsDir)) // most tests have none
	entries = slices.DeleteFunc(entries, func(e os.DirEntry) bool {
		return !strings.HasPrefix(e.Name(), seedfile.Prefix(s.id.Test)) || !strings.HasSuffix(e.Name(), ".seed")
	})
	for _, entry := range entries {
		path := inPackage(filepath.Join(seedsDir, entry.Name()))
		if _, file := readSeed(path); file.Test != s.id.Test || file.Call != s.id.Call {
			continue
		}
		s.seed = path
		replayed := s.replay(false)
		if s.seed = ""; !replayed.Failed() {
			continue
		}
		s.emit(protocol.Event{Type: protocol.Found, Outcome: replayed.Outcome})
		if !r.Failed() {
			r = replayed
		}
		if s.mode != protocol.ModeAll {
			break
		}
	}
	return r
}
