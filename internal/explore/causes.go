package explore

import (
	"math"
	"slices"
	"time"

	"github.com/racelab/racelab/internal/explore/loop"
	"github.com/racelab/racelab/internal/machine/chaos"
	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/model/protocol"
	"github.com/racelab/racelab/internal/model/trace"
	"github.com/racelab/racelab/internal/present/depend"
	"github.com/racelab/racelab/internal/search/shrink"
)

// Two bugs can end at one assertion, and then share a Failure.Cause. This file tells them apart by
// what their shrunk runs need, and looks for the rarer in runs that cannot have the commoner.

const (
	// A run with more of these has not been shrunk to what it needs.
	mostPreemptions, mostFaults = 3, 8

	mostHunts = 8 // for each ending

	// An ending's hunts get these parts of the search's runs, and of the time that it has left.
	huntRunsDivisor, huntTimeDivisor = 2, 3
)

// An ending is a Failure.Cause, with the needs of all the runs that were reported for it.
type ending struct {
	failure *trace.Failure
	needs   protocol.Needs
	hunted  bool
}

// needsOf returns the most particular thing that a failure needs, or nil if that is not known.
func needsOf(o *protocol.Outcome) protocol.Needs {
	switch kind := o.Failure.Kind; {
	case o.Trace == nil, o.ShrinkCut, o.Inconclusive != "", o.Script.Preemptions() > mostPreemptions, o.Script.Faults() > mostFaults:
		return nil
	case kind != trace.Assertion && kind != trace.Panic && kind != trace.Deadlock && kind != trace.Leak:
		return nil // a race's cause names its lines already, and a livelock's runs take too long
	case o.Script.Preemptions() > 0:
		return depend.Contested(o.Trace)
	}
	var own, minor protocol.Needs
	gravest := chaos.NoFamily
	for _, c := range o.Script.Choices {
		switch family := chaos.FamilyOf(c.Label); {
		case c.Kind.IsFault() && family != chaos.NoFamily:
			gravest = max(gravest, family)
		case c.Kind == choice.Fault:
			own = append(own, c.Label)
		case c.Kind == choice.Chance:
			minor = append(minor, c.Label)
		}
	}
	if !slices.ContainsFunc(o.Trace.Steps, func(s trace.Step) bool { return len(s.Lost) > 0 }) {
		gravest = min(gravest, chaos.Deaths)
	}
	switch {
	case own != nil:
		return own
	case gravest != chaos.NoFamily:
		return protocol.Needs{gravest.String()}
	}
	return minor
}

// noteEnding sets o.Needs, and keeps them for the hunts.
func (s *session) noteEnding(o *protocol.Outcome) {
	o.Needs = needsOf(o)
	i := slices.IndexFunc(s.endings, func(e *ending) bool { return e.failure.Cause == o.Failure.Cause })
	if i < 0 {
		i, s.endings = len(s.endings), append(s.endings, &ending{failure: o.Failure})
	}
	e := s.endings[i]
	e.needs, e.hunted = append(e.needs, o.Needs...), e.hunted || o.Needs == nil
}

// huntBehindEndings adds to r the other causes of its failures, if it is to have all.
func (s *session) huntBehindEndings(search *search, r *protocol.Report) error {
	if !s.settings.AllCauses() || s.settings.NoShrink || s.settings.RaceShare != nil || s.runner.Isolated() {
		return nil
	}
	for i := 0; i < len(s.endings); i++ { // a hunt may add some
		if e := s.endings[i]; !e.hunted {
			e.hunted = true
			if err := s.huntBehind(e, search, r); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *session) huntBehind(e *ending, search *search, r *protocol.Report) error {
	goal := shrink.Goal{Failure: e.failure, Enough: trace.Same, Runs: s.settings.Runs / huntRunsDivisor, Time: math.MaxInt64}
	if s.settings.Time > 0 {
		goal.Time = (s.settings.Time - time.Since(s.began)) / huntTimeDivisor
	}
	for hunts := 0; hunts < mostHunts && goal.Runs > 0 && goal.Time > 0 && !search.stop.Load(); hunts++ {
		began, known := time.Now(), len(e.needs)
		stats, err := s.huntOnce(e, loop.Hunt{Goal: goal, Base: choice.Mix(s.settings.Base + uint64(hunts) + 1), WholeBatch: true}, search, r)
		if err != nil || len(e.needs) == known {
			return err
		}
		goal.Runs, goal.Time = goal.Runs-stats.Runs, goal.Time-time.Since(began)
	}
	return nil
}

// huntOnce steers away from an ending's needs. A run that ends so all the same adds to them.
func (s *session) huntOnce(e *ending, hunt loop.Hunt, search *search, r *protocol.Report) (protocol.Stats, error) {
	avoid := slices.Clone(e.needs)
	for _, need := range e.needs {
		avoid = append(avoid, chaos.Labels(need)...)
	}
	defer s.runner.Steer(nil)
	s.runner.Steer(avoid)
	findings, stats, err := hunt.Run(search.limit, s.runner)
	if err != nil {
		return stats, err
	}
	for _, found := range findings {
		cause := found.Run.Cause()
		if cause != e.failure.Cause && search.causes[cause] {
			continue
		}
		search.causes[cause] = true
		s.runner.Steer(avoid)
		o, err := s.investigateSteered(e, found)
		if err != nil {
			return stats, err
		}
		if o != nil {
			o.Base, o.Steered = "", protocol.Hits{Failed: stats.Endings[cause], Runs: stats.Runs}
		}
		s.addFailure(r, o)
	}
	return stats, nil
}

// investigateSteered ends the steering, once that has kept the shrinker from the known causes. It returns nil for one of those.
func (s *session) investigateSteered(e *ending, found loop.Finding) (*protocol.Outcome, error) {
	run, err := s.record(found)
	if err != nil || run.Cause() != found.Run.Cause() {
		return nil, err
	}
	f := loop.Finding{Run: run} // its seed gives another run without the steering
	if run.Cause() != e.failure.Cause {
		s.runner.Steer(nil)
		return s.investigate(f)
	}
	defer s.holdSignals()()
	shrunk, err := s.shrinkIfRepeated(f, run)
	if s.runner.Steer(nil); err != nil || shrunk == nil {
		return nil, err
	}
	if needs := needsOf(shrunk); !needs.DifferFrom(e.needs) {
		e.needs = append(e.needs, slices.DeleteFunc(needs, func(need string) bool { return slices.Contains(e.needs, need) })...)
		return nil, nil
	}
	return s.conclude(f, run, shrunk)
}
