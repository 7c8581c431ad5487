package explore

import (
	"errors"
	"slices"

	"github.com/racelab/racelab/internal/explore/triage"
	"github.com/racelab/racelab/internal/model/protocol"
	"github.com/racelab/racelab/internal/model/trace"
	"github.com/racelab/racelab/internal/present/report"
)

// judge completes the report of a search in which no run failed. Such a search
// can still fail as a whole, or turn out to have tested nothing.
func (s *session) judge(search *search, r protocol.Report, wantsVerdict bool) (protocol.Report, error) {
	if search.exhaustive != nil {
		complete, err := search.exhaustive.Finish()
		if err != nil {
			return s.failWhole(r, trace.Nondeterminism, report.SearchDiverged(err)), nil
		}
		r.Exhausted = complete
	}
	if !wantsVerdict || search.interrupted.Load() || r.Runs == 0 { // a shard may have nothing to do
		return r, nil
	}
	if r.Discarded == r.Runs {
		if s.whySkipped != nil && s.whySkipped() != "" {
			return r, triage.Unsuited{Why: s.whySkipped()}
		}
		return r, errors.New(report.AllDiscarded(r.Runs))
	}
	for _, pattern := range s.settings.PanicIn {
		if !search.totals.Matched(pattern) {
			return r, errors.New(report.UnmatchedPattern(pattern, r.Runs))
		}
	}
	unreached := slices.DeleteFunc(slices.Clone(s.settings.MustReach), func(name string) bool { return r.Conditions[name] > 0 })
	switch {
	case len(unreached) > 0:
		r = s.failWhole(r, trace.Unreached, report.Unreached(unreached, r.Stats))
	case search.exhaustive != nil:
		r.Notes = append(r.Notes, report.PassedExhaustively(r.Stats, s.settings.Bound))
	default:
		r.Notes = append(r.Notes, report.Passed(r.Runs, s.settings.Base))
	}
	return r, nil
}

func (s *session) failWhole(r protocol.Report, kind trace.Kind, message string) protocol.Report {
	o := s.runner.OutcomeOfMany(kind, message)
	o.Base = protocol.Hex(s.settings.Base)
	s.addFailure(&r, o)
	return r
}
