package triage

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/explore/loop"
	"github.com/racelab/racelab/internal/explore/runner"
	"github.com/racelab/racelab/internal/model/choice"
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

	// A long test's step limit is this many times what its first run took.
	limitGrowth = 4

	// The first run has firstSteps, so that a long test seldom has to start again.
	// One that takes over usualSteps gets a limit of its own, and no second run here.
	firstSteps = 8_000_000
	usualSteps = 500_000

	// A test that has taken this much virtual time would have met go test's own time-out.
	hangTime = 10 * time.Minute

	// plainTime bounds the run outside the simulation.
	plainTime = time.Minute
)

// ListingSeed gives the run that shows whether a test starts simulations of its own.
// Nobody hears if that fails, so screening begins with it.
const ListingSeed = 0

// screening is the first few runs of a test.
type screening struct {
	seeds       []uint64
	first, last sched.Result
	causes      map[string]int
}

// Screen returns Unsuited if the test cannot be simulated or repeated. It also
// returns the seeds that it ran. It spends about half of budget on failing runs,
// unless that is 0. Once ctx has ended, it returns runner.ErrLate rather than start long work.
func (t *Triage) Screen(ctx context.Context, base uint64, budget time.Duration) ([]uint64, error) {
	forFailures := min(cmp.Or(budget/2, screenTime), screenTime)
	s, began := screening{causes: map[string]int{}}, time.Now()
	for len(s.seeds) < minScreenRuns || len(s.seeds) < screenRuns && time.Since(began) < forFailures {
		seed, runBegan := t.seed(base, len(s.seeds)), time.Now()
		if t.probed != nil {
			began, runBegan = began.Add(-t.probed.took), runBegan.Add(-t.probed.took)
		}
		result, err := t.run(&s, seed)
		if err != nil {
			return nil, err
		}
		t.note(&s, seed, result)
		isRepeat, isLate := len(s.seeds) > 1, budget > 0 && time.Since(began) > budget/2
		switch f := result.Failure; {
		case result.Unavailable && !t.failure.Run.Result.Unavailable:
			return s.seeds, nil // the earlier failure is still to be looked into
		case result.Unavailable:
			return nil, unsuited(report.NeedsRealWorld, f)
		case isRepeat && result.Discarded && s.first.Discarded:
			return nil, Unsuited{Why: t.test.WhySkipped(), Itself: true}
		case f == nil && (isRepeat || result.Steps > usualSteps || isLate && !result.Discarded):
			if t.failure == nil && !result.Discarded {
				t.pass, t.passTook = &result, time.Since(runBegan)
			}
			return s.seeds, nil
		case f != nil && (f.Kind == trace.Leak || f.Kind == trace.Race):
			return s.seeds, nil // the user asked for these, and a plain run need not show them
		}
		if result.Costly || isRepeat && s.first.Failure != nil && result.Failure.Limit.Steps > 0 {
			break
		}
	}
	err := t.judgeFailures(ctx, &s)
	if errors.Is(err, errHasCompany) {
		t.runner.ForgetFailures()
		t.failure, t.usual, t.hadCompany = nil, "", true
		return t.Screen(ctx, base, budget)
	}
	return s.seeds, err
}

// seed returns that of a screening's nth run.
func (t *Triage) seed(base uint64, n int) uint64 {
	if n == 0 && t.test.LinksSim() {
		return ListingSeed
	}
	return choice.Mix(^base + uint64(n))
}

func (t *Triage) note(s *screening, seed uint64, result sched.Result) {
	if len(s.seeds) == 0 {
		s.first = result
	}
	if result.Failure != nil && t.failure == nil {
		t.failure = &loop.Finding{HasSeed: true, Seed: seed, History: s.seeds, Run: runner.Recording{Result: result}}
		if !mayBeLong(result) {
			t.suspect(result.Failure)
		}
	}
	s.seeds, s.last = append(s.seeds, seed), result
	t.hadChoice, t.luck = t.hadChoice || result.HadChoice, t.luck|t.seen.Luck
	if result.Failure == nil {
		t.steps = max(t.steps, result.Steps)
		return
	}
	cause := result.Failure.Cause
	if s.causes[cause]++; s.causes[cause] > s.causes[t.usual] {
		t.usual = cause
	}
}

func atStepLimit(f *trace.Failure) bool {
	return f != nil && f.Kind == trace.Livelock && f.Limit.Steps > 0
}

// mayBeLong reports whether a run was still at work when it reached the step limit.
func mayBeLong(r sched.Result) bool {
	return atStepLimit(r.Failure) && !r.Stagnant && r.Elapsed < hangTime
}

// run runs a seed. The first leaves the step limit well above what it took.
func (t *Triage) run(s *screening, seed uint64) (sched.Result, error) {
	if first := t.probed; first != nil {
		t.probed = nil
		return first.result, nil
	}
	defer func() { t.seen = t.test.Seen() }()
	if len(s.seeds) > 0 {
		return t.runner.RunSeed(seed, false)
	}
	t.runner.AllowSteps(firstSteps)
	result, err := t.runner.RunSeed(seed, false)
	switch {
	case result.Limit > firstSteps: // the runner has found that it needs that
	case !result.AtLimit && result.Steps > usualSteps:
		t.runner.AllowSteps(limitGrowth * result.Steps)
	default:
		t.runner.AllowSteps(0)
	}
	return result, err
}

// judgeFailures follows a screening whose runs failed, except perhaps the first.
func (t *Triage) judgeFailures(ctx context.Context, s *screening) error {
	if s.first.Failure == nil {
		return t.judgeLonePass(s)
	}
	awaitsOutsider := s.last.Awaited != nil && len(t.runner.LeftOut()) > 0
	isCertain := needsNoSecondOpinion(s.first) && needsNoSecondOpinion(s.last)
	if isCertain && !awaitsOutsider && t.seen.Unanswered == "" {
		return t.seekCompany(ctx, s)
	}
	plain := t.runPlainly(ctx, nil)
	switch {
	case plain.Ended && !plain.Passed:
		return t.seekCompany(ctx, s)
	case !plain.Ended && ctx.Err() != nil && (isCertain || mayBeLong(s.last)):
		return runner.ErrLate
	case !plain.Ended && isCertain: // it hangs there too
	case plain.Passed && t.seen.Unanswered != "":
		return Unsuited{Why: report.NeedsServer(t.seen.Unanswered)}
	case plain.Passed && awaitsOutsider:
		return Unsuited{Why: report.NeedsOutsiders(t.runner.LeftOut())}
	case plain.Passed && mayBeLong(s.last):
		return unsuited(report.TooLong, s.last.Failure)
	default:
		t.doubt = report.Inconclusive(len(s.seeds), plain)
	}
	return nil
}

func (t *Triage) runPlainly(ctx context.Context, others []string) report.PlainRun {
	bounded, stop := context.WithTimeout(ctx, plainTime)
	defer stop()
	return t.test.RunPlainly(bounded, append(strings.Fields(t.runner.Identity().With), others...))
}

// judgeLonePass skips a test whose first run left something behind that failed the rest.
func (t *Triage) judgeLonePass(s *screening) error {
	if len(s.seeds) <= luckRuns {
		return nil
	}
	if t.runner.Identity().FreshGlobals {
		if !t.runner.Features().Has(trace.UnseenFiles) {
			return nil
		}
		if again, err := t.runner.RunSeed(s.seeds[0], false); err != nil || again.Failure == nil {
			return err
		}
	}
	return unsuited(report.PassesOnce, s.last.Failure)
}

// needsNoSecondOpinion reports whether a failure is a hang or a panic that owes nothing to what a world lacks.
func needsNoSecondOpinion(r sched.Result) bool {
	if r.Features.Has(trace.Finalizers) || r.Features.Has(trace.WeakPointers) || r.Features.Has(trace.UnseenFiles) {
		return false
	}
	f := r.Failure
	return f.Kind == trace.Deadlock || f.Kind == trace.Panic || atStepLimit(f) && !mayBeLong(r)
}
