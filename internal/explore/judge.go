package explore

import (
	"errors"
	"slices"

	"github.com/racelab/racelab/internal/explore/cutoff"
	"github.com/racelab/racelab/internal/explore/loop"
	"github.com/racelab/racelab/internal/explore/settings"
	"github.com/racelab/racelab/internal/explore/triage"
	"github.com/racelab/racelab/internal/model/protocol"
	"github.com/racelab/racelab/internal/model/trace"
	"github.com/racelab/racelab/internal/present/report"
)

// judge completes the report of a search in which no run failed. Such a search
// can still fail as a whole, or turn out to have tested nothing.
func (s *session) judge(search *search, r protocol.Report, wantsVerdict bool) (protocol.Report, error) {
	if search.exhaustive != nil && s.runner.Isolated() {
		return r, errors.New(report.CannotExhaust(s.runner.Remarks()))
	}
	if search.exhaustive != nil {
		if _, err := search.exhaustive.Reach(); err != nil {
			return s.failWhole(r, trace.Nondeterminism, report.SearchDiverged(err)), nil
		}
	}
	switch {
	case !wantsVerdict || cutoff.Interrupted():
		return r, nil
	case r.Runs == 0:
		s.passOverShard()
		return r, nil
	case r.Discarded == r.Runs && s.whySkipped != nil && s.whySkipped() != "":
		return r, triage.Unsuited{Why: s.whySkipped(), Itself: true}
	case r.Discarded == r.Runs:
		return r, errors.New(report.AllDiscarded(r.Runs))
	}
	if err := unmatched(&s.settings, &search.totals, r.Runs); err != nil {
		return r, err
	}
	if names := search.totals.Unchecked(); len(names) > 0 {
		return r, errors.New(report.UncheckedInvariants(names, r.Runs))
	}
	if refusal := report.BlindChecks(s.runner.Remarks()); refusal != "" && s.isCheck {
		return r, errors.New(refusal)
	}
	if err := unreached(&s.settings, r.Stats); err != nil {
		return s.failWhole(r, trace.Unreached, err.Error()), nil
	}
	for _, note := range unmetFaults(&s.settings, &search.totals) {
		s.note(note)
	}
	if search.exhaustive == nil {
		r.Summary = report.Passed(r.Stats)
		return r, nil
	}
	r.Summary = report.PassedExhaustively(r.Stats)
	if reach, _ := search.exhaustive.Reach(); !reach.Complete {
		s.note(report.NotExhausted)
	}
	return r, nil
}

// unmatched returns an error for the first pattern of PanicIn that did nothing.
func unmatched(s *settings.Settings, totals *loop.Totals, runs int) error {
	for _, pattern := range s.PanicIn {
		if !totals.Matched(pattern) {
			return errors.New(report.UnmatchedPattern(pattern, runs))
		}
	}
	return nil
}

// unreached returns an error that names the conditions of MustReach that no run hit.
func unreached(s *settings.Settings, stats protocol.Stats) error {
	names := slices.DeleteFunc(slices.Clone(s.MustReach), func(name string) bool { return stats.Conditions[name] > 0 })
	if len(names) == 0 {
		return nil
	}
	return errors.New(report.Unreached(names, stats))
}

func (s *session) failWhole(r protocol.Report, kind trace.Kind, message string) protocol.Report {
	o := s.runner.OutcomeOfMany(kind, message)
	o.Base = protocol.Hex(s.settings.Base)
	s.addFailure(&r, o)
	return r
}
