package sched

import (
	"slices"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/model/trace"
)

// This file makes verdicts of the race detector's reports.
//
// If every run stopped at its first race, one that always comes early would hide
// the rest. So a run's first race asks how many distinct ones to go past. As a
// recorded choice, that replays and shrinks like any other.

const (
	mostRacesPassed = 32

	// RaceQuestion labels that choice.
	RaceQuestion = "data races to go past"

	// mostRaceReports ends a run whose loop keeps racing, since each report is slow to write.
	mostRaceReports = 256
)

type raceWatch struct {
	distinct []*trace.Failure // in order
	toPass   int
	reports  int
}

// stopsAtRace takes the detector's new reports, and says whether the run should end.
func (v *Verdict) stopsAtRace() bool {
	r := &v.races
	reports := rt.ClaimRaces()
	if reports == 0 {
		return false
	}
	var found []*trace.Failure
	if describe := v.w.cfg.Races; describe != nil {
		found = describe()
	}
	if len(found) == 0 {
		found = []*trace.Failure{{Kind: trace.Race, Reason: trace.DataRace, Cause: string(trace.Race)}}
	}
	switch {
	case v.w.rules < choice.SecondRules:
		found[0].Cause = string(trace.Race)
	case r.reports == 0:
		r.toPass = int(v.w.ask(&v.w.root, choice.Value, choice.HashString(RaceQuestion), RaceQuestion, mostRacesPassed, 0))
	}
	r.reports += reports
	for _, f := range found {
		if !slices.ContainsFunc(r.distinct, func(seen *trace.Failure) bool { return seen.Cause == f.Cause }) {
			r.distinct = append(r.distinct, f)
		}
	}
	return len(r.distinct) > r.toPass || r.reports > mostRaceReports
}

// takeRace makes a race the verdict, if there was one. It outranks any other, which it may have caused.
func (v *Verdict) takeRace() {
	v.stopsAtRace()
	if r := &v.races; len(r.distinct) > 0 {
		v.result.Failure = r.distinct[r.toPass%len(r.distinct)]
		v.result.Discarded = false
	}
}
