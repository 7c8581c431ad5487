// Package triage tells an adopted test's failures from the simulation's. Such a
// test never promised to suit a simulation. Where it cannot, that is a skip with
// a reason. Where that is in doubt, its failure is reported and called inconclusive.
package triage

import (
	"context"
	"time"

	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/explore/loop"
	"github.com/racelab/racelab/internal/explore/runner"
	"github.com/racelab/racelab/internal/model/protocol"
	"github.com/racelab/racelab/internal/model/trace"
	"github.com/racelab/racelab/internal/present/report"
)

// Test is an ordinary test that runs as a simulation.
type Test interface {
	RunPlainly(ctx context.Context) report.PlainRun // once, outside the simulation
	WhySkipped() string                             // by the test itself, in the last run
	LinksSim() bool                                 // so it may start simulations of its own
}

// Unsuited is the error that skips an adopted test.
type Unsuited struct{ Why string }

func (u Unsuited) Error() string { return u.Why }

func unsuited(reason report.SkipReason, f *trace.Failure) error {
	return Unsuited{report.Skipped(reason, f)}
}

// Triage judges one adopted test. A nil Triage, for any other test, dismisses nothing.
type Triage struct {
	test      Test
	runner    *runner.Runner
	suspect   func(*trace.Failure) // hears of the first screened failure at once
	hasFailed bool                 // a failure was the test's own, and no skip may hide it

	// What screening has shown.
	pass      *sched.Result // its last run, if that passed and none failed
	passTook  time.Duration // in real time
	failure   *loop.Finding // its first run that failed
	steps     int           // of the longest run that passed
	hadChoice bool          // some run could have gone another way
	doubt     string        // "" unless every run failed, and a plain one did not
	usual     string        // the cause of most of those failures
}

// New returns the triage of a test, which may have failed already.
func New(test Test, r *runner.Runner, suspect func(*trace.Failure), hasFailed bool) *Triage {
	return &Triage{test: test, runner: r, suspect: suspect, hasFailed: hasFailed, hadChoice: hasFailed}
}

// MayHaveOneSchedule reports whether no run so far has had a choice.
func (t *Triage) MayHaveOneSchedule() bool { return t != nil && !t.hadChoice }

// Pass returns a screened run that may stand as the verdict if there is time for no other, or nil.
func (t *Triage) Pass() (pass *sched.Result, took time.Duration) {
	if t == nil {
		return nil, 0
	}
	return t.pass, t.passTook
}

// Failure returns a screened run that failed, or nil. The search may not come upon another.
func (t *Triage) Failure() *loop.Finding {
	if t == nil {
		return nil
	}
	return t.failure
}

// InDoubt reports whether the test failed every schedule that was screened, but not a plain run.
func (t *Triage) InDoubt() bool { return t != nil && t.doubt != "" }

// RunsWorth returns how many runs the test gets, of those that a short one would.
func (t *Triage) RunsWorth(usual int) int {
	const allSteps, leastRuns = 50_000_000, 4 // some seconds' worth
	return min(usual, max(allSteps/(t.steps+1), leastRuns))
}

// DismissConfirmed reports whether a failure, now that it has been repeated, is the
// simulation's. The error is then Unsuited, unless the test has really failed already.
// It marks o if that is inconclusive.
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
		o.Inconclusive = report.DoesNotRepeat
		return false, nil
	case afterOthers && (kind == trace.Deadlock || kind == trace.Livelock):
		return true, t.skipUnlessFailed(report.WaitsForEarlierRun, o.Failure)
	}
	if o.Failure.Cause == t.usual || len(o.Script.Choices) == 0 && kind != trace.Race {
		o.Inconclusive = t.doubt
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
