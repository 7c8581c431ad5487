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

// Test is an ordinary test, or a subtest of one, that runs as a simulation.
type Test interface {
	Asked() protocol.Unit
	Earlier() []string // the top-level tests that go test runs before it
	LinksSim() bool    // so it may start simulations of its own

	Follow(selection func() protocol.Selection) // which each run asks as it begins
	Watch(Watch)                                // in the runs that follow
	Seen() Sighting                             // in the last run
	WhySkipped() string                         // by the test itself, in the last run

	RunPlainly(ctx context.Context, company []string) report.PlainRun // once, outside the simulation
}

// Unsuited is the error that skips an adopted test.
type Unsuited struct {
	Why    string
	Itself bool // the test chose that
}

func (u Unsuited) Error() string { return u.Why }

func unsuited(reason report.SkipReason, f *trace.Failure) error {
	return Unsuited{Why: report.Skipped(reason, f)}
}

// Triage judges one adopted test. A nil Triage, for any other test, dismisses nothing.
type Triage struct {
	test      Test
	runner    *runner.Runner
	suspect   func(*trace.Failure) // hears of the first screened failure at once
	hasFailed bool                 // a failure was the test's own, and no skip may hide it

	// What screening has shown.
	probed     *probe        // its first run, if Divide has performed that
	hadCompany bool          // it was begun again, with other tests that this one relies on
	seen       Sighting      // in its last run
	luck       protocol.Luck // of any run
	pass       *sched.Result // its last run, if that passed and none failed
	passTook   time.Duration // in real time
	failure    *loop.Finding // its first run that failed
	steps      int           // of the longest run that passed
	hadChoice  bool          // some run could have gone another way
	doubt      string        // "" unless every run failed, and a plain one did not
	usual      string        // the cause of most of those failures
}

// New returns the triage of a test.
func New(test Test, r *runner.Runner, suspect func(*trace.Failure)) *Triage {
	return &Triage{test: test, runner: r, suspect: suspect}
}

// HasFailed takes the place of screening, for a test whose saved seed still fails. The search keeps that seed's company.
func (t *Triage) HasFailed(saved *protocol.Outcome) {
	t.hasFailed, t.hadChoice = true, true
	if s := t.runner.Identity().Selection; s.With == "" && saved.With != "" {
		s.With = saved.With
		t.runner.Select(s)
		t.runner.ForgetFailures() // Divide's run had none
	}
}

// MayHaveOneSchedule reports whether no run so far has had a choice, walked a map or drawn a random number.
func (t *Triage) MayHaveOneSchedule() bool { return t != nil && !t.hadChoice && t.luck == 0 }

// VariesOnlyByLuck reports whether its runs differ, though their schedules do not.
func (t *Triage) VariesOnlyByLuck() bool { return t != nil && !t.hadChoice && t.luck != 0 }

// IsParallel reports whether the test has called Parallel.
func (t *Triage) IsParallel() bool { return t != nil && t.seen.Parallel }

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
