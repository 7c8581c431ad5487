package explore

import (
	"cmp"
	"errors"
	"slices"

	"github.com/racelab/racelab/internal/explore/loop"
	"github.com/racelab/racelab/internal/explore/runner"
	"github.com/racelab/racelab/internal/explore/triage"
	"github.com/racelab/racelab/internal/model/protocol"
	"github.com/racelab/racelab/internal/model/trace"
	"github.com/racelab/racelab/internal/present/report"
)

// This file accounts for the runs that failed on the way to something else: in a
// prelude, a screening, a shrinker's tries or a search near a seed file.

// reportScreened adds to r the failure that screening met, if the search did not. No skip may hide it.
func (s *session) reportScreened(r *protocol.Report, searchErr error) error {
	missed := s.triage.Failure()
	skipping := errors.As(searchErr, new(triage.Unsuited))
	if missed == nil || r.Failed() || s.hasReported(missed.Run.Cause()) || searchErr != nil && !skipping {
		return searchErr
	}
	o, err := s.investigate(*missed)
	s.addFailure(r, o)
	if o == nil {
		return cmp.Or(searchErr, err)
	}
	return nil
}

// reportOthers adds those failures to r, as far as it is to have more.
func (s *session) reportOthers(r *protocol.Report) error {
	for _, met := range s.runner.Met() {
		if s.hasReported(met.Run.Cause()) || r.Failed() && (!s.settings.AllCauses() || s.cutoff.Shrink.Err() != nil) {
			continue
		}
		if !met.HasSeed && !met.HasScript {
			if !r.Failed() {
				*r = s.failWhole(*r, met.Run.Result.Failure.Kind, report.MetOnTheWay(met.Run.Result.Failure))
				s.causes = append(s.causes, met.Run.Cause())
			}
			continue
		}
		o, err := s.investigateMet(met)
		if err != nil {
			return err
		}
		s.addFailure(r, o)
	}
	return nil
}

func (s *session) investigateMet(met runner.Met) (*protocol.Outcome, error) {
	defer s.runner.Imitate(met.Identity)()
	o, err := s.investigate(loop.Finding{HasSeed: met.HasSeed, Seed: met.Seed, Run: met.Run})
	if o != nil {
		o.Base = "" // no search found it
	}
	return o, err
}

// noteOthers names the failures that r has no room for.
func (s *session) noteOthers(r protocol.Report) {
	var others []*trace.Failure
	for _, met := range s.runner.Met() {
		if f := met.Run.Result.Failure; !s.hasReported(f.Cause) && (!r.Failed() || f.Cause != r.Outcome.Failure.Cause) {
			others = append(others, f)
		}
	}
	if len(others) > 0 {
		s.note(report.FailedOnTheWay(others))
	}
}

func (s *session) hasReported(cause string) bool {
	share := s.settings.RaceShare
	return slices.Contains(s.causes, cause) || slices.Contains(s.investigated, cause) || share != nil && slices.Contains(share.Known, cause)
}
