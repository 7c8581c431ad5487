// Package triage tells an adopted test's failures from the simulation's. Such a
// test never promised to suit a simulation. Where it does not, that is a skip
// with a reason, and not a failure.
package triage

import (
	"time"

	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/explore/runner"
	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/model/protocol"
	"github.com/racelab/racelab/internal/model/trace"
	"github.com/racelab/racelab/internal/present/report"
)

const (
	// A test that fails this many schedules in a row, or for this long, is taken to fail them all.
	screenRuns = 64
	screenTime = 4 * time.Second

	// minScreenRuns includes a second run, the first that can meet an earlier one's state.
	minScreenRuns = 2

	// Failures after a first pass are put down to state only if there were more
	// runs than this. Fewer may be bad luck with the schedules.
	luckRuns = 4

	// longRunSteps is the steps of a passing run beyond which reaching the step
	// limit is no sign of a livelock: contention alone can multiply them that much.
	longRunSteps = 50_000
)

// Test is an ordinary test that runs as a simulation.
type Test interface {
	PassesPlainly() bool // outside the simulation
	WhySkipped() string  // by the test itself, in the last run
}

// Unsuited is the error that skips an adopted test.
type Unsuited struct{ Why string }

func (u Unsuited) Error() string { return u.Why }

func unsuited(reason report.SkipReason, f *trace.Failure) error {
	return Unsuited{report.Skipped(reason, f, 0)}
}

// Triage judges one adopted test. A nil Triage, for any other test, dismisses nothing.
type Triage struct {
	test      Test
	isLong    bool // a run passed after more than longRunSteps
	hasFailed bool // a failure was the test's own, and no skip may hide it
}

// New returns the triage of a test, which may have failed already.
func New(test Test, hasFailed bool) *Triage { return &Triage{test: test, hasFailed: hasFailed} }

// Screen returns Unsuited if the test's verdict does not depend on the schedule,
// but on being simulated or repeated. It also returns the seeds that it ran.
func (t *Triage) Screen(r *runner.Runner, base uint64) (seeds []uint64, err error) {
	var first, last sched.Result
	began := time.Now()
	for len(seeds) < minScreenRuns || len(seeds) < screenRuns && time.Since(began) < screenTime {
		seed := choice.Mix(^base + uint64(len(seeds)))
		last, err = r.RunSeed(seed, false)
		if err != nil {
			return nil, err
		}
		seeds = append(seeds, seed)
		isRepeat := len(seeds) > 1
		if !isRepeat {
			first = last
		}
		t.isLong = t.isLong || last.Failure == nil && last.Steps > longRunSteps
		switch {
		case t.tooLong(last.Failure):
			return nil, unsuited(report.TooLong, last.Failure)
		case last.Unavailable:
			return nil, unsuited(report.NeedsRealWorld, last.Failure)
		case isRepeat && last.Discarded && first.Discarded:
			return nil, Unsuited{t.test.WhySkipped()}
		case isRepeat && last.Failure == nil:
			return seeds, nil
		case last.Failure != nil && (last.Failure.Kind == trace.Leak || last.Failure.Kind == trace.Race):
			return seeds, nil // the user asked for these, and a plain run need not show them
		}
		if last.Costly {
			break
		}
	}
	switch {
	case first.Failure == nil && len(seeds) > luckRuns:
		return nil, unsuited(report.PassesOnce, last.Failure)
	case first.Failure != nil && t.test.PassesPlainly():
		return nil, Unsuited{report.Skipped(report.FailsOnlyInside, first.Failure, len(seeds))}
	}
	return seeds, nil
}

func (t *Triage) tooLong(f *trace.Failure) bool {
	return t.isLong && f != nil && f.Kind == trace.Livelock
}

// DismissFound reports whether a failure, as the search found it, only means that
// the test is too long. The error is then Unsuited, unless the test has really failed already.
func (t *Triage) DismissFound(f *trace.Failure) (bool, error) {
	if t == nil || !t.tooLong(f) {
		return false, nil
	}
	return true, t.skipUnlessFailed(report.TooLong, f)
}

// DismissConfirmed is DismissFound for all that shows only once a failure has been repeated.
func (t *Triage) DismissConfirmed(o *protocol.Outcome, repeat sched.Result) (bool, error) {
	if t == nil {
		return false, nil
	}
	kind := o.Failure.Kind
	afterOthers := o.Prelude.WarmUps > 0 || len(o.Prelude.Seeds) > 0
	switch {
	case repeat.Unavailable:
		return true, t.skipUnlessFailed(report.NeedsRealWorld, o.Failure)
	case kind == trace.Nondeterminism, !repeat.Costly && !o.FileReplays && !o.Unconfirmed:
		return true, t.skipUnlessFailed(report.DoesNotRepeat, o.Failure)
	case afterOthers && (kind == trace.Deadlock || kind == trace.Livelock):
		return true, t.skipUnlessFailed(report.WaitsForEarlierRun, o.Failure)
	}
	t.hasFailed = true
	return false, nil
}

func (t *Triage) skipUnlessFailed(reason report.SkipReason, f *trace.Failure) error {
	if t.hasFailed {
		return nil
	}
	return unsuited(reason, f)
}
