package runner

import (
	"context"
	"slices"

	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/engine/verdict"
	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/model/trace"
	"github.com/racelab/racelab/internal/search/mutate"
	"github.com/racelab/racelab/internal/search/shrink"
)

// This file lends the runner to package shrink.

// A hang's tries run this many times as long as it took to begin, and this much
// more, so that a goroutine which is only slow has time to go on.
const (
	hangFactor = 4
	hangSlack  = 20_000
)

// Shrink records the simplest run that it finds with the same cause. Should
// that run not fail again, it returns one with another cause.
func (r *Runner) Shrink(ctx context.Context, failing Recording, aids shrink.Aids) (best Recording, err error) {
	defer catchMisuse(&err)
	if r.isolated {
		return r.RecordScript(shrink.Plainly(ctx, shrinkRunner{r}, failing.attempt()).Script)
	}
	if script, ok := r.shrinkHang(ctx, failing, aids); ok {
		if best, err = r.recordShrunk(script, failing); err != nil || best.Cause() == failing.Cause() {
			return best, err
		}
	}
	return r.recordShrunk(r.simplest(ctx, failing.attempt(), aids), failing)
}

// MarkCertain records a long failing run again, with a note at the step after which its failure is certain.
// It returns that step, or 0 and the run as it was.
func (r *Runner) MarkCertain(ctx context.Context, failing Recording) (marked Recording, step int, err error) {
	defer catchMisuse(&err)
	if r.isolated || failing.Result.Steps < shrink.LongRun || failing.Result.AtLimit || len(failing.Script.Choices) == 0 {
		return failing, 0, nil
	}
	r.shrinking = true
	step = shrink.CertainAfter(ctx, shrinkRunner{r}, failing.attempt())
	if r.shrinking = false; step == 0 {
		return failing, 0, nil
	}
	marked, err = r.RecordMarked(failing.Script, step)
	if err != nil || marked.Result.Hash != failing.Result.Hash {
		return failing, 0, err
	}
	return marked, step, nil
}

// RecordMarked is RecordScript, with the note that the failure is certain after a step.
func (r *Runner) RecordMarked(script choice.Script, step int) (Recording, error) {
	r.certain = step
	defer func() { r.certain = 0 }()
	return r.RecordScript(script)
}

// recordShrunk makes sure that an endless run has not been shrunk to one that is only long.
func (r *Runner) recordShrunk(script choice.Script, failing Recording) (Recording, error) {
	if !r.patience.passedShort && failing.Result.AtLimit && len(script.Choices) != len(failing.Script.Choices) {
		limit := r.id.MaxSteps
		delete(r.patience.settled, failing.Cause())
		defer r.Trust(failing.Cause(), failing.Result.Failure.Outlasted)
		defer r.AllowSteps(limit)
	}
	return r.RecordScript(script)
}

// shrinkHang shrinks under a step limit that is just past the start of a hang, if that shows it too.
func (r *Runner) shrinkHang(ctx context.Context, failing Recording, aids shrink.Aids) (_ choice.Script, ok bool) {
	began, hung := failing.Result.Failure.HangStep(failing.Trace)
	limit := hangFactor*began + hangSlack
	if !hung || 2*limit > failing.Result.Steps {
		return choice.Script{}, false
	}
	r.hangLimit = limit
	defer func() { r.hangLimit = 0 }()
	short := shrinkRunner{r}.Script(failing.Script)
	if !short.Failure.SameCause(failing.Result.Failure) {
		return choice.Script{}, false
	}
	aids.Processes = 0 // they would keep the full limit
	return r.simplest(ctx, short, aids), true
}

// simplest tries runs that cut corners, so its result has to be run again.
func (r *Runner) simplest(ctx context.Context, failing shrink.Attempt, aids shrink.Aids) choice.Script {
	r.shrinking, r.config.Hasty = true, true
	defer func() { r.shrinking, r.config.Hasty = false, false }()
	best := shrink.Shrink(ctx, shrinkRunner{r}, failing, aids).Script
	return shrinkRunner{r}.stopAtRace(best, failing.Failure.Cause)
}

// stopAtRace makes a run that goes past its race end there, so that its last steps are the race's.
func (s shrinkRunner) stopAtRace(script choice.Script, cause string) choice.Script {
	i := slices.IndexFunc(script.Choices, func(c choice.Choice) bool { return c.Label == verdict.RaceQuestion })
	if i < 0 {
		return script
	}
	sooner := script
	sooner.Choices = slices.Clone(script.Choices)
	for answer := range script.Choices[i].Answer {
		sooner.Choices[i].Answer = answer
		if f := s.Fails(sooner, nil); f != nil && f.Cause == cause {
			return sooner
		}
	}
	return script
}

// CauseOf runs an outline, and returns the cause of its failure, or "".
func (r *Runner) CauseOf(o mutate.Outline) (string, error) {
	result, err := r.try(o.Inputs, o.Strategy(), false)
	return Recording{Result: result}.Cause(), err
}

// FailuresNear looks around a script for a goal. It returns the first run of each cause, without a trace.
func (r *Runner) FailuresNear(ctx context.Context, script choice.Script, goal shrink.Goal) (found []Recording, tried int, err error) {
	defer catchMisuse(&err)
	attempts, tried := shrink.Near(ctx, shrinkRunner{r}, script, goal)
	for _, a := range attempts {
		found = append(found, Recording{Result: sched.Result{Failure: a.Failure, Steps: a.Steps}, Script: a.Script})
	}
	return found, tried, nil
}

// Readings is shrink.Readings.
func (r *Runner) Readings(script choice.Script) (_ []choice.Script, err error) {
	defer catchMisuse(&err)
	return shrink.Readings(shrinkRunner{r}, script), nil
}

// RecordFit records a run that follows a script by what its choices meant; see mutate.Fit. Its warm-ups do so too.
func (r *Runner) RecordFit(script choice.Script, variant, warmUps int) (rec Recording, err error) {
	for i := 0; i <= warmUps && err == nil; i++ {
		var result sched.Result
		result, err = r.runScript(script, mutate.NewFit(script.Choices, variant), i == warmUps)
		rec = r.Recording(result)
	}
	return rec, err
}

// PassNear returns the trace of the passing run that is most like a failing one, or nil.
func (r *Runner) PassNear(ctx context.Context, failing Recording) (passing *trace.Trace, err error) {
	defer catchMisuse(&err)
	near := shrink.NearestPassing(ctx, shrinkRunner{r}, failing.attempt())
	if near == nil {
		return nil, nil
	}
	return near.Trace, nil
}

func (rec Recording) attempt() shrink.Attempt {
	return shrink.Attempt{
		Script: rec.Script, Spans: rec.Spans, Trace: rec.Trace,
		Failure: rec.Result.Failure, Discarded: rec.Result.Discarded, Steps: rec.Result.Steps,
	}
}

// shrinkRunner is a shrink.Runner. That has no errors, so a misuse leaves the
// shrinker by a panic, which goes no further than this file.
type shrinkRunner struct{ runner *Runner }

type misuse struct{ err error }

func catchMisuse(err *error) {
	switch p := recover().(type) {
	case nil:
	case misuse:
		*err = p.err
	default:
		panic(p)
	}
}

func (s shrinkRunner) run(script choice.Script, st sched.Strategy, record bool) sched.Result {
	result, err := s.runner.try(script, st, record)
	if err != nil {
		panic(misuse{err})
	}
	return result
}

func (s shrinkRunner) Script(script choice.Script) shrink.Attempt { return s.With(script, nil) }

func (s shrinkRunner) With(script choice.Script, st sched.Strategy) shrink.Attempt {
	return s.runner.Recording(s.run(script, st, true)).attempt()
}

func (s shrinkRunner) Fails(script choice.Script, st sched.Strategy) *trace.Failure {
	return s.run(script, st, false).Failure
}

func (r *Runner) try(script choice.Script, st sched.Strategy, record bool) (sched.Result, error) {
	r.trying = true
	defer func() { r.trying = false }()
	return r.runScript(script, st, record)
}
