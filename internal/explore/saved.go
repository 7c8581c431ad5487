package explore

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/racelab/racelab/internal/build/twin"
	"github.com/racelab/racelab/internal/explore/child"
	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/model/protocol"
	"github.com/racelab/racelab/internal/model/seedfile"
	"github.com/racelab/racelab/internal/model/trace"
	"github.com/racelab/racelab/internal/present/report"
)

const (
	// staleTime bounds the search around each saved seed that has stopped failing.
	// The seed of a fixed bug pays it in every go test.
	staleTime = 2 * time.Second

	// maxPrintedSeed is the size of a seed file that is still of use in a log.
	maxPrintedSeed = 32 << 10
)

// staleSeed is a saved seed that passes, and is no longer the run that it recorded,
// or one whose migration met other failures.
type staleSeed struct {
	source
	note string // "" if it still fails
}

// replaySaved runs the test's own seed files, as go test does a fuzz corpus.
// It returns the first that fails, or an empty report.
func (s *session) replaySaved() (first protocol.Report, stale []staleSeed, err error) {
	id := s.runner.Identity()
	for _, path := range s.savedFiles() {
		if !strings.HasPrefix(filepath.Base(path), seedfile.Prefix(id.Test)) {
			continue
		}
		source, err := readSource(inPackage(path))
		if err != nil {
			return first, nil, err
		}
		if !source.file.SameCall(id) || !s.suitsBuild(source) {
			continue
		}
		r, err := s.replayForTest(&source)
		if err != nil {
			return first, nil, err
		}
		if m := source.migration; m != nil && !r.Failed() {
			stale = append(stale, staleSeed{source, report.NotMigrated(path, m.runs)})
		} else if len(source.otherFailures()) > 0 {
			stale = append(stale, staleSeed{source: source})
		} else if !r.Failed() && !r.Outcome.Exact {
			stale = append(stale, staleSeed{source, report.SeedIsStale(path, source.file, r.Outcome)})
		}
		if !r.Failed() {
			continue
		}
		if source.reproduced() == nil { // which is confirmed already
			s.confirmSaved(source, r.Outcome)
		}
		s.triage.ExplainLuck(s.cutoff.Shrink, r.Outcome)
		if !first.Failed() {
			first = r
		}
		s.addFailure(&first, r.Outcome)
		if s.settings.Mode != protocol.ModeAll {
			break
		}
	}
	return first, stale, nil
}

// confirmSaved withdraws the replay command of a saved seed that fails here, but not in a fresh process.
func (s *session) confirmSaved(src source, o *protocol.Outcome) {
	defer s.beginReplay(src)()
	fresh := s.children.Ask(child.Question{Script: &src.file.Script, Prelude: src.file.Prelude, StartUp: src.file.StartUp})
	if fresh != nil && !fresh.FailsLike(o.Failure) {
		o.FileReplays = false
		o.Notes = append(o.Notes, report.NotConfirmed)
	}
}

// searchNearStale tells of each stale seed, and adds to r the failures near it that have not been reported yet.
func (s *session) searchNearStale(stale []staleSeed, r *protocol.Report) error {
	for _, seed := range stale {
		if err := s.followStale(seed, r); err != nil {
			return err
		}
	}
	return nil
}

func (s *session) followStale(seed staleSeed, r *protocol.Report) (err error) {
	defer s.beginReplay(seed.source)()
	wantsMore := func() bool { return !r.Failed() || s.settings.AllCauses() }
	findings, note := seed.otherFailures(), seed.note
	if seed.migration == nil && seed.file.Failure != nil && wantsMore() {
		var tried int
		if findings, tried, err = s.searchNear(seed.file, afterEdit(seed.file, staleTime)); err != nil {
			return err
		}
		if len(findings) == 0 {
			note += "; " + report.NearbyPassed(tried)
		}
	}
	for _, f := range findings {
		if !wantsMore() || slices.Contains(s.causes, f.Run.Cause()) {
			continue
		}
		o, err := s.investigateNear(seed.source, f)
		if err != nil {
			return err
		}
		if o != nil && note != "" {
			o.Notes, note = slices.Insert(o.Notes, len(o.Notes)-1, note), ""
		}
		s.addFailure(r, o)
	}
	if note != "" {
		s.note(note)
	}
	return nil
}

// suitsBuild reports whether a saved seed is for this process to replay.
func (s *session) suitsBuild(src source) bool {
	switch {
	case s.settings.RaceShare != nil:
		return src.file.HasRaceDetector()
	case s.lacksDetectorFor(src.file):
		s.note(report.NeedsDetector(relativeToPackage(src.text)))
		return false
	}
	return true
}

func (s *session) lacksDetectorFor(file *protocol.Outcome) bool {
	return file.Failure != nil && file.Failure.Kind == trace.Race && !s.runner.Identity().HasRaceDetector()
}

// save writes a failure's seed file: with the test if the failure is the test's,
// and otherwise in a temporary folder, if no seed can stand for it.
func (s *session) save(o *protocol.Outcome) {
	if o.Trace == nil || o.Failure.Kind == trace.Nondeterminism || child.OwnJob() != nil {
		return
	}
	dir := s.seedsDir()
	if !s.isCheck {
		if o.Seed != "" && (o.SeedReplays || !o.FileReplays) {
			return
		}
		var err error
		dir, err = os.MkdirTemp(twin.SharedTemp, "racelab-")
		if err != nil {
			dir = twin.SharedTemp
			o.Notes = append(o.Notes, err.Error())
		}
	}
	path := freePath(dir, o)
	if o.Inconclusive != "" { // the next search replaces it
		path = filepath.Join(dir, fmt.Sprintf("%s%04x%s", seedfile.Prefix(o.Test), uint16(choice.HashString(o.Failure.Cause)), inconclusiveSuffix))
	}
	if err := seedfile.Write(inPackage(path), o); err != nil {
		o.Notes = append(o.Notes, report.NotSaved(err))
		keepElsewhere(o)
		return
	}
	o.SeedFile = path
}

// freePath names o's file in dir. The same seed may have given an older file or another failure, whose file must stay.
func freePath(dir string, o *protocol.Outcome) string {
	path := filepath.Join(dir, seedfile.Name(o))
	there, err := seedfile.Read(inPackage(path))
	if err != nil || !there.IsOlder() && there.Failure != nil && o.Failure.Resembles(there.Failure) {
		return path
	}
	unseeded := *o
	unseeded.Seed = ""
	return filepath.Join(dir, seedfile.Name(&unseeded))
}

// keepElsewhere puts a seed file in the report if it is short, and otherwise in a temporary folder.
func keepElsewhere(o *protocol.Outcome) {
	if text := seedfile.Marshal(o); len(text) <= maxPrintedSeed {
		o.SeedText = string(text)
		return
	}
	dir, err := os.MkdirTemp(twin.SharedTemp, "racelab-")
	path := filepath.Join(dir, seedfile.Name(o))
	if err != nil || seedfile.Write(path, o) != nil {
		o.Notes = append(o.Notes, report.TooLongToPrint)
		return
	}
	o.SeedFile = path
	o.Notes = append(o.Notes, report.SavedElsewhere(path))
}
