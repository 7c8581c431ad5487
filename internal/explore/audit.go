package explore

import (
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/racelab/racelab/internal/explore/child"
	"github.com/racelab/racelab/internal/explore/runner"
	"github.com/racelab/racelab/internal/explore/strays"
	"github.com/racelab/racelab/internal/model/protocol"
	"github.com/racelab/racelab/internal/model/seedfile"
	"github.com/racelab/racelab/internal/present/report"
)

// This file makes sure that a seed file is either replayed or spoken of.

var auditFolder sync.Once

// auditSaved names the saved seeds that nothing replays: once those of the package
// that have no test, and when this test ends, those of its own that met no simulation.
func (s *session) auditSaved() {
	if child.OwnJob() != nil {
		return
	}
	auditFolder.Do(func() {
		for _, note := range strays.Saved(runner.PackageDir, s.savedFiles()) {
			s.note(note)
		}
	})
	if s.adopted != nil { // a file may be for a subtest that has a search of its own
		return
	}
	strays.Enter(s.test, s.runner.Identity(), func(top testing.TB, started *strays.Ledger) {
		for _, path := range s.savedFiles() {
			if !strings.HasPrefix(filepath.Base(path), strings.TrimSuffix(seedfile.Prefix(top.Name()), "-")) {
				continue
			}
			file, err := seedfile.Read(inPackage(path))
			if err != nil || !strays.SameTopLevel(file.Test, top.Name()) || started.Has(file.Identity) {
				continue
			}
			if file.Test == top.Name() || strays.RunsAllSubtests() {
				note := report.SeedUnused(path, file.Identity)
				top.Log("racelab: " + note)
				s.events.Emit(protocol.Event{Type: protocol.Noted, Notes: []string{note}})
			}
		}
	})
}

// auditRequested makes it an error if the file of -sim.seed is never replayed.
// The variable may reach other packages too, which have nothing to do with it.
func (s *session) auditRequested(src source) error {
	id, file := s.runner.Identity(), src.file
	switch {
	case file == nil || child.OwnJob() != nil:
	case strays.SameTopLevel(file.Test, id.Test):
		strays.Enter(s.test, id, func(top testing.TB, started *strays.Ledger) {
			if !started.Has(file.Identity) {
				top.Error("racelab: no run was made: " + report.SeedUnused(src.text, file.Identity))
			}
		})
	case file.Package != "" && file.Package != id.Package:
		s.warn(report.SeedOfOtherPackage(src.text, file.Identity))
	case !strays.WillRun(runner.PackageDir, file.Test):
		return errors.New(report.SeedTestNotRun(src.text, file.Test))
	}
	return nil
}

// savedWithin returns the seed files of an adopted test and of its subtests, each with the name of its own.
func (s *session) savedWithin() map[string]string {
	test, saved := s.runner.Identity().Test, map[string]string{}
	for _, path := range s.savedFiles() {
		if !strings.HasPrefix(filepath.Base(path), seedfile.Stem(test)) {
			continue
		}
		if file, err := seedfile.Read(inPackage(path)); err == nil && protocol.Within(file.Test, test) {
			saved[path] = file.Test
		}
	}
	return saved
}

// auditSubtests names those that no search will replay.
func (s *session) auditSubtests(saved map[string]string, subtests []protocol.Subtest) {
	id := s.runner.Identity()
	if id.Run+id.Skip != "" || id.Short {
		return
	}
	var notes []string
	for _, path := range slices.Sorted(maps.Keys(saved)) {
		isOwn := saved[path] == id.Test
		switch {
		case isOwn && len(subtests) > 0 && subtests[0].IsSpec:
			notes = append(notes, report.SeedOfSuite(path))
		case !isOwn && !slices.ContainsFunc(subtests, func(sub protocol.Subtest) bool { return protocol.Within(saved[path], sub.Name) }):
			notes = append(notes, report.SeedHasNoTest(path, saved[path]))
		}
	}
	s.events.Emit(protocol.Event{Type: protocol.Noted, Notes: notes})
}
