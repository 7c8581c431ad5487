package cli

import (
	"github.com/racelab/racelab/internal/present/report"
)

var aimVerdicts = map[bool]string{true: "this matches the log", false: "this is not the failure in the log"}

// describeAim says whether the search found what it was aimed at.
func (r *results) describeAim(log string) string {
	for _, t := range r.Tests {
		for _, f := range t.Failures {
			if f.MatchesAim != nil && *f.MatchesAim {
				return "aim: " + t.Test + " has the failure in " + report.Quote(log)
			}
		}
	}
	return "aim: no failure matches " + report.Quote(log) + "; check that the log is of this version of the code, and give the search more --time"
}
