package explore

import (
	"github.com/racelab/racelab/internal/explore/child"
	"github.com/racelab/racelab/internal/model/protocol"
	"github.com/racelab/racelab/internal/present/report"
)

// blameGlobals notes that a failure comes of shared package-level variables, once it has been seen
// to go away without them. What earlier runs leave may as well be in a captured variable or a file.
func (s *session) blameGlobals(o *protocol.Outcome) {
	if o == nil || !o.FileReplays || !report.SmellsOfGlobals(o) {
		return
	}
	id := s.runner.Identity()
	id.FreshGlobals = true
	defer s.runner.Imitate(id)()
	if fresh := s.children.Ask(child.Question{Script: &o.Script, Prelude: o.Prelude}); fresh != nil && !fresh.FailsLike(o.Failure) {
		o.Notes = append(o.Notes, report.SharedGlobals(o))
	}
}
