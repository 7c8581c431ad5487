package explore

import (
	"slices"
	"time"

	"github.com/racelab/racelab/internal/explore/child"
	"github.com/racelab/racelab/internal/explore/loop"
	"github.com/racelab/racelab/internal/model/protocol"
	"github.com/racelab/racelab/internal/model/trace"
	"github.com/racelab/racelab/internal/present/report"
	"github.com/racelab/racelab/internal/search/mutate"
	"github.com/racelab/racelab/internal/search/shrink"
)

// How far to search for a failure with fresh globals. It is only for a note.
const (
	blameRuns = 256
	blameTime = 2 * time.Second
)

// blameGlobals notes that a failure comes of shared package-level variables, once it has been seen
// to go away without them. What earlier runs leave may as well be in a captured variable or a file.
func (s *session) blameGlobals(o *protocol.Outcome) {
	switch {
	case o == nil || !o.FileReplays || !report.SmellsOfGlobals(o):
	case o.Prelude.WarmUps > 0 && s.comesInAFirstRun(o):
		o.Notes = append(slices.DeleteFunc(o.Notes, report.IsNeedsPrelude), report.OnlyStepsNeedWarmUp)
	case s.goesWithFreshGlobals(o):
		o.Notes = append(o.Notes, report.SharedGlobals(o))
	}
}

// comesInAFirstRun follows the script by what its choices meant, since a library that sets itself up on first use shifts their places.
func (s *session) comesInAFirstRun(o *protocol.Outcome) bool {
	for variant := 0; variant < mutate.PlainFits && len(o.Script.Choices) > 0; variant++ {
		if s.children.Ask(child.Question{Script: &o.Script, Fit: &variant}).FailsLike(o.Failure) {
			return true
		}
	}
	return false
}

func (s *session) goesWithFreshGlobals(o *protocol.Outcome) bool {
	id := s.runner.Identity()
	id.FreshGlobals = true
	defer s.runner.Imitate(id)()
	if same := s.children.Ask(child.Question{Script: &o.Script, Prelude: o.Prelude}); same == nil || same.FailsLike(o.Failure) {
		return false
	}
	hunt := loop.Hunt{Base: s.settings.Base, Goal: shrink.Goal{Failure: o.Failure, Enough: trace.Same, Runs: blameRuns, Time: blameTime}}
	others := s.children.Ask(child.Question{Hunt: &hunt})
	return others != nil && !slices.ContainsFunc(others.Findings, func(f loop.Finding) bool { return f.Failure().SameCause(o.Failure) })
}
