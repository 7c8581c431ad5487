package explore

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/racelab/racelab/internal/explore/child"
	"github.com/racelab/racelab/internal/explore/runner"
	"github.com/racelab/racelab/internal/model/protocol"
	"github.com/racelab/racelab/internal/model/seedfile"
	"github.com/racelab/racelab/internal/model/trace"
	"github.com/racelab/racelab/internal/present/report"
)

// seedsDir holds a package's saved seeds.
var seedsDir = filepath.Join("testdata", "seeds")

// replaySaved runs the test's own seed files, as go test does a fuzz corpus.
// It returns the first that fails, or an empty report.
func (s *session) replaySaved() (first protocol.Report, err error) {
	id := s.runner.Identity()
	entries, _ := os.ReadDir(inPackage(seedsDir)) // most tests have none
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), seedfile.Prefix(id.Test)) || !strings.HasSuffix(entry.Name(), ".seed") {
			continue
		}
		source, err := readSource(inPackage(filepath.Join(seedsDir, entry.Name())))
		if err != nil {
			return first, err
		}
		if !source.file.SameCall(id) {
			continue
		}
		r, err := s.replayForTest(source)
		if err != nil {
			return first, err
		}
		if !r.Failed() {
			continue
		}
		s.events.Emit(protocol.Event{Type: protocol.Found, Outcome: r.Outcome})
		if !first.Failed() {
			first = r
		}
		if s.settings.Mode != protocol.ModeAll {
			break
		}
	}
	return first, nil
}

// save writes a failure's seed file: with the test if the failure is the test's,
// and otherwise in a temporary folder, if no seed can stand for it.
func (s *session) save(o *protocol.Outcome) {
	if o.Trace == nil || o.Failure.Kind == trace.Nondeterminism || child.OwnJob() != nil {
		return
	}
	dir := seedsDir
	if !s.isCheck {
		if o.Seed != "" && (o.SeedReplays || !o.FileReplays) {
			return
		}
		var err error
		dir, err = os.MkdirTemp("", "racelab-")
		if err != nil {
			dir = os.TempDir()
			o.Notes = append(o.Notes, err.Error())
		}
	}
	path := filepath.Join(dir, seedfile.Name(o))
	if err := seedfile.Write(inPackage(path), o); err != nil {
		o.SeedText = string(seedfile.Marshal(o))
		o.Notes = append(o.Notes, report.NotSaved(err))
		return
	}
	o.SeedFile = path
}

func inPackage(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(runner.PackageDir, path)
}

// relativeToPackage shortens a path that lies inside the package's folder.
func relativeToPackage(path string) string {
	rel, err := filepath.Rel(runner.PackageDir, path)
	if err != nil || !filepath.IsLocal(rel) {
		return path
	}
	return rel
}
