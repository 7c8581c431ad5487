package explore

import (
	"errors"

	"github.com/racelab/racelab/internal/explore/loop"
	"github.com/racelab/racelab/internal/explore/runner"
	"github.com/racelab/racelab/internal/model/protocol"
)

// explore is the life of an exploration.
func (s *session) explore() (r protocol.Report, err error) {
	if err := s.takeGlobals(); err != nil {
		return r, err
	}
	wantsVerdict := s.settings.Mode != protocol.ModeHashes
	if s.settings.Mode == protocol.ModeAll {
		defer s.cutoff.Listen()()
	}
	if err := s.startTriage(); err != nil {
		return r, err
	}
	var stale []staleSeed
	if s.isCheck && wantsVerdict {
		s.auditSaved()
		r, stale, err = s.replaySaved()
		if err != nil || r.Failed() && !s.settings.AllCauses() {
			return r, err
		}
	}
	screened, err := s.screen(r, wantsVerdict)
	if err != nil {
		return r, err
	}
	err = s.searchNearStale(stale, &r)
	if err != nil || r.Failed() && !s.settings.AllCauses() {
		return r, err
	}
	search := s.newSearch(screened)
	defer search.stopOnTime()()
	defer search.openCorpus()()
	defer search.guided.Release()
	err = s.findFailures(search, &r)
	err = s.reportScreened(&r, err)
	if err == nil && wantsVerdict {
		err = s.reportOthers(&r)
	}
	if err != nil || r.Failed() {
		return r, err
	}
	return s.judge(search, r, wantsVerdict && s.settings.RaceShare == nil)
}

// errOnlyLong says that a run of an exhaustive search, which cannot be repeated at once as others are, only needed a higher step limit.
var errOnlyLong = errors.New("the step limit has been raised")

// findFailures adds a search to r, which may hold a saved seed's failure already.
func (s *session) findFailures(search *search, r *protocol.Report) error {
	search.continueFrom(*r)
	if err := s.huntBehindEndings(search, r); err != nil {
		return err
	}
	for finding, err := range search.findings() {
		if err != nil {
			return err
		}
		outcome, err := s.investigate(finding)
		if errors.Is(err, errOnlyLong) {
			search.startOver()
			return s.findFailures(search, r)
		}
		if err != nil {
			return err
		}
		s.addFailure(r, outcome)
		if r.Failed() && !s.settings.AllCauses() {
			break
		}
		if err := s.huntBehindEndings(search, r); err != nil {
			return err
		}
	}
	r.Stats = search.stats()
	return nil
}

// investigate turns a finding into the failure to report, or into nil if it proves to be none.
func (s *session) investigate(f loop.Finding) (*protocol.Outcome, error) {
	if f.Number > 0 {
		defer s.useLimit(f.MaxSteps)()
	}
	if f.Failure() == nil {
		o, err := s.confirmer().Determinism(f)
		if o != nil {
			s.save(s.annotate(o, f))
		}
		return o, err
	}
	s.runner.Trust(f.Run.Cause(), f.Failure().Outlasted)
	s.suspect(f.Failure())
	defer s.holdSignals()()
	limit := s.runner.Identity().MaxSteps
	repeat, err := s.record(f)
	if err != nil {
		return nil, err
	}
	if s.settings.Exhaustive && f.Number > 0 && s.runner.Identity().MaxSteps > limit {
		return nil, errOnlyLong
	}
	s.investigated = append(s.investigated, f.Run.Cause())
	defer s.keepDraft(f, repeat)()
	shrunk, err := s.shrinkIfRepeated(f, repeat)
	if err != nil {
		return nil, err
	}
	if shrunk == nil || !shrunk.Shrunk {
		if o, err := s.investigateLater(f); o != nil || err != nil {
			return o, err
		}
	}
	return s.conclude(f, repeat, shrunk)
}

// conclude confirms a failure and saves it. shrunk may be nil.
func (s *session) conclude(f loop.Finding, repeat runner.Recording, shrunk *protocol.Outcome) (*protocol.Outcome, error) {
	o, err := s.confirmer().Failure(f, repeat, shrunk)
	if err != nil {
		return nil, err
	}
	if dismissed, err := s.triage.DismissConfirmed(o, repeat.Result); dismissed {
		return nil, err
	}
	s.blameGlobals(o)
	s.triage.ExplainLuck(s.cutoff.Shrink, o)
	s.save(s.annotate(o, f))
	return o, nil
}
