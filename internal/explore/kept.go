package explore

import (
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/racelab/racelab/internal/explore/corpusfile"
	"github.com/racelab/racelab/internal/explore/loop"
	"github.com/racelab/racelab/internal/model/protocol"
	"github.com/racelab/racelab/internal/model/seedfile"
	"github.com/racelab/racelab/internal/present/report"
	"github.com/racelab/racelab/internal/search/corpus"
)

// This file carries a corpus from one search to the next.

// revisitDivisor keeps most of a search's time for new runs.
const revisitDivisor = 3

// keptRuns is what earlier searches have left.
type keptRuns struct {
	folder  *corpusfile.Folder
	entries []corpus.Entry // those that have not been run again
}

// openCorpus reads the runs that were kept, if the settings name a folder. Its result keeps this search's.
func (s *search) openCorpus() (save func()) {
	asked, id := &s.session.settings, s.session.runner.Identity()
	if asked.CorpusDir == "" || s.guided == nil || !s.session.isCheck || s.session.triage.MayHaveOneSchedule() {
		return func() {}
	}
	folder := &corpusfile.Folder{
		Dir: filepath.Join(inPackage(asked.CorpusDir), strings.ReplaceAll(id.Package, "/", "_")), Prefix: seedfile.Prefix(id.Test),
		For: corpusfile.Owner{Test: id.Test, Call: id.Call, Race: id.HasRaceDetector()},
	}
	entries, problems := folder.Read()
	for _, problem := range problems {
		s.session.note(problem.Error())
	}
	s.kept = &keptRuns{folder, entries}
	return func() {
		if err := folder.Replace(protocol.Hex(asked.Base), slices.Concat(s.learnt.Holders(), s.kept.entries)); err != nil {
			s.session.note(err.Error())
		}
	}
}

// revisit runs them again, since what each is good for depends on the code as it is now.
func (s *search) revisit() (*loop.Tally, error) {
	began, budget := time.Now(), s.session.settings.Time
	more := func() bool { return !s.stop.Load() && (budget == 0 || time.Since(began) < budget/revisitDivisor) }
	tally, visited, same, err := s.local.Revisit(s.guided, s.kept.entries, more)
	if err != nil || visited == 0 {
		return tally, err
	}
	s.session.beganFromCorpus = true
	s.kept.entries = s.kept.entries[visited:]
	if same == 0 {
		s.kept.entries = nil
		for _, problem := range s.kept.folder.SetAside(report.CorpusIsStale) {
			s.session.note(problem.Error())
		}
	} else {
		s.revisited = visited
	}
	return tally, nil
}
