package verdict

import (
	"slices"

	"github.com/racelab/racelab/internal/model/trace"
)

// This file makes verdicts of the race detector's reports.
//
// If every run stopped at its first race, one that always comes early would hide
// the rest. So a run's first race asks how many distinct ones to go past. As a
// recorded choice, that replays and shrinks like any other.

const (
	// MostRacesPassed bounds its answer.
	MostRacesPassed = 32

	// RaceQuestion labels that choice.
	RaceQuestion = "data races to go past"

	// mostRaceReports ends a run whose loop keeps racing, since each report is slow to write.
	mostRaceReports = 256
)

// Races holds those of a run.
type Races struct {
	distinct []*trace.Failure // in order
	toPass   int
	reports  int
}

// HasRaces reports whether the run has met one.
func (r *Races) HasRaces() bool { return r.reports > 0 }

// GoPast takes the answer to RaceQuestion.
func (r *Races) GoPast(races int) { r.toPass = races }

// StopsAt takes some new reports, and what is known of them. It says whether the run should end.
func (r *Races) StopsAt(reports int, found []*trace.Failure) bool {
	if len(found) == 0 {
		found = []*trace.Failure{{Kind: trace.Race, Reason: trace.DataRace, Cause: string(trace.Race)}}
	}
	r.reports += reports
	for _, f := range found {
		if !slices.ContainsFunc(r.distinct, func(seen *trace.Failure) bool { return seen.Cause == f.Cause }) {
			r.distinct = append(r.distinct, f)
		}
	}
	return len(r.distinct) > r.toPass || r.reports > mostRaceReports
}

func (r *Races) raceVerdict() *trace.Failure {
	if len(r.distinct) == 0 {
		return nil
	}
	return r.distinct[r.toPass%len(r.distinct)]
}
