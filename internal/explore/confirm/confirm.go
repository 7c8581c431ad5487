// Package confirm repeats a finding in fresh processes, so that a report prints
// only commands that were seen to work. Where a run does not repeat, it tells
// state that outlives a run from true nondeterminism.
package confirm

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/racelab/racelab/internal/build/startup"
	"github.com/racelab/racelab/internal/explore/child"
	"github.com/racelab/racelab/internal/explore/loop"
	"github.com/racelab/racelab/internal/explore/runner"
	"github.com/racelab/racelab/internal/model/protocol"
	"github.com/racelab/racelab/internal/model/trace"
	"github.com/racelab/racelab/internal/present/report"
)

// Confirmer confirms the findings of one simulation.
type Confirmer struct {
	Runner   *runner.Runner
	Children *child.Launcher
	Limit    context.Context   // once it ends, no more is tried
	Silence  time.Duration     // after which a process is taken to hang
	Note     func(text string) // takes what is worth telling even if nothing fails
}

var oneWarmUp = protocol.Prelude{WarmUps: 1}

// Failure returns the outcome to report for a failing run. repeat is that run's
// second try in this process. shrunk is the outcome of that, or nil if it was not fit to shrink.
func (c Confirmer) Failure(f loop.Finding, repeat runner.Recording, shrunk *protocol.Outcome) (*protocol.Outcome, error) {
	o, err := c.failure(f, repeat, shrunk)
	if err != nil || !c.isOver() || o != nil && (o.FileReplays || o.SeedReplays) {
		return o, err
	}
	// What the tries came to means nothing, since their processes were stopped.
	if o = shrunk; o == nil {
		o = c.Runner.Outcome(f.Run)
	}
	if o.Trace == nil && repeat.Cause() == f.Run.Cause() {
		o = c.Runner.Outcome(repeat)
	}
	o.Unconfirmed = true
	o.Notes = slices.DeleteFunc(o.Notes, func(note string) bool { return note == report.NotConfirmed })
	o.Notes = append(o.Notes, report.NotConfirmedInTime(context.Cause(c.Limit)))
	return o, nil
}

// bareSeed asks for the run that -sim.seed would give.
func bareSeed(seed uint64) child.Question {
	q := child.Question{Seed: seed, Bare: true}
	if startup.Own().Seed != "" {
		q.StartUp = startup.Fixed
	}
	return q
}

func (c Confirmer) isOver() bool { return c.Limit.Err() != nil }

// failure returns nil if the limit ends before it knows anything.
func (c Confirmer) failure(f loop.Finding, repeat runner.Recording, shrunk *protocol.Outcome) (*protocol.Outcome, error) {
	switch {
	case !f.HasSeed:
		return c.seedless(f, repeat, shrunk), nil
	case repeat.Result.Costly || repeat.Result.Unavailable:
		return c.costly(f, repeat), nil
	case shrunk != nil:
		confirmed, err := c.alone(shrunk, f.Seed)
		if confirmed || err != nil {
			return shrunk, err
		}
	}
	if o := c.afterHistory(f, shrunk != nil); o != nil {
		return o, nil
	}
	if c.isOver() {
		return nil, nil
	}
	return c.unconfirmed(f, repeat, shrunk)
}

// seedless confirms a run that only its script decides.
func (c Confirmer) seedless(f loop.Finding, repeat runner.Recording, shrunk *protocol.Outcome) *protocol.Outcome {
	o := shrunk
	switch {
	case o != nil:
	case repeat.Result.Unavailable:
		o = c.Runner.Outcome(repeat)
	default:
		o = c.Runner.Outcome(f.Run)
	}
	confirmed := repeat.Result.Costly || c.script(o, protocol.Prelude{}) || c.script(o, oneWarmUp)
	if !confirmed {
		o.Notes = append(o.Notes, report.NotConfirmed)
	}
	return o
}

// costly tries a run in just one fresh process, since that takes seconds or depends on the real world.
func (c Confirmer) costly(f loop.Finding, repeat runner.Recording) *protocol.Outcome {
	o := c.Runner.Outcome(repeat)
	question := bareSeed(f.Seed)
	switch {
	case f.Run.Cause() == loop.CauseCrash:
		o.SeedReplays = c.Children.Dies(question, c.Silence)
		if !o.SeedReplays {
			o.Notes = append(o.Notes, report.DeathNotRepeated)
		}
	case repeat.Trace == nil:
		o.Failure.Message = report.WithSeed(o.Failure.Message, f.Seed)
	case o.Adopted && repeat.Result.Unavailable: // it will be skipped, with no command
	default:
		fresh := c.Children.Ask(question)
		o.SeedReplays = fresh.FailsLike(o.Failure)
		if !o.SeedReplays && fresh != nil {
			o.Notes = append(o.Notes, report.NotConfirmed)
		}
	}
	return o
}

// alone tries the outcome's script and the seed, each in a fresh process, and notes in o what works.
func (c Confirmer) alone(o *protocol.Outcome, seed uint64) (bool, error) {
	var bySeed *child.Answer
	var wg sync.WaitGroup
	wg.Go(func() { bySeed = c.Children.Ask(bareSeed(seed)) })
	byScript := c.Children.Ask(child.Question{Script: &o.Script, Known: o.Hash})
	wg.Wait()
	if byScript == nil && c.isOver() {
		return false, nil
	}
	if byScript == nil {
		o.Notes = append(o.Notes, report.ConfirmedHere)
		return c.inThisProcess(o, seed)
	}
	o.SeedReplays = bySeed.FailsLike(o.Failure)
	return c.accept(o, byScript, protocol.Prelude{}) || c.script(o, oneWarmUp), nil
}

func (c Confirmer) inThisProcess(o *protocol.Outcome, seed uint64) (bool, error) {
	byScript, err := c.Runner.RecordScript(o.Script)
	if err != nil || byScript.Cause() != o.Failure.Cause {
		return false, err
	}
	bySeed, err := c.Runner.RecordSeed(seed)
	return bySeed.Cause() == o.Failure.Cause, err
}

// script tries the outcome's script after a prelude, in a fresh process.
func (c Confirmer) script(o *protocol.Outcome, prelude protocol.Prelude) bool {
	question := child.Question{Script: &o.Script, Prelude: prelude}
	if prelude.WarmUps == 0 { // those are explained by the trace
		question.Known = o.Hash
	}
	return c.accept(o, c.Children.Ask(question), prelude)
}

// accept takes a fresh process's run for the outcome's if it fails alike, since that is what a replay will show.
func (c Confirmer) accept(o *protocol.Outcome, fresh *child.Answer, prelude protocol.Prelude) bool {
	if !fresh.FailsLike(o.Failure) {
		return false
	}
	if prelude.WarmUps > 0 {
		o.Notes = append(o.Notes, c.explainPrelude(prelude, fresh.Outcome))
	}
	o.Prelude = prelude
	o.FileReplays = true
	if fresh.Outcome.Hash != o.Hash {
		o.Script = fresh.Outcome.Script
		o.Hash, o.CertainAfter = fresh.Outcome.Hash, 0
		o.Failure = fresh.Outcome.Failure
		o.Trace = fresh.Outcome.Trace
	}
	return true
}

func (c Confirmer) explainPrelude(prelude protocol.Prelude, failing *protocol.Outcome) string {
	alone := c.Children.Ask(child.Question{Script: &failing.Script})
	if alone == nil {
		return report.NeedsPrelude(prelude, nil, failing.Trace)
	}
	return report.NeedsPrelude(prelude, alone.Outcome.Trace, failing.Trace)
}

// afterHistory looks for the earlier runs that a failure needs. It returns nil if none bring it back.
func (c Confirmer) afterHistory(f loop.Finding, recursHere bool) *protocol.Outcome {
	for _, prelude := range preludes(f.History) {
		fresh := c.Children.Ask(child.Question{Seed: f.Seed, Prelude: prelude})
		if fresh == nil {
			return nil
		}
		o := fresh.Outcome
		confirmed := fresh.FailsLike(f.Failure()) && c.script(o, prelude)
		if !confirmed {
			continue
		}
		o.PreemptionsWas, o.FaultsWas = o.Script.Preemptions(), o.Script.Faults()
		o.SeedReplays = len(prelude.Seeds) == 0 && startup.Own().Repeats && o.MaxSteps == 0
		switch {
		case len(prelude.Seeds) > 0:
			o.Notes = append(o.Notes, c.explainPrelude(prelude, o))
		case !recursHere:
			o.Notes = append(o.Notes, report.FirstRunOnly)
		}
		return o
	}
	return nil
}

// preludes returns what to try before a seed, shortest first: nothing, the run
// before it, and all runs before it, unless some of those were not kept.
func preludes(history []uint64) []protocol.Prelude {
	all := []protocol.Prelude{{}}
	n := len(history)
	if n > 0 {
		all = append(all, protocol.Prelude{Seeds: []uint64{history[n-1]}})
	}
	if n > 1 && n < loop.MaxHistory {
		all = append(all, protocol.Prelude{Seeds: slices.Clone(history)})
	}
	return all
}

// unconfirmed returns the outcome for a failure that no fresh process gave.
func (c Confirmer) unconfirmed(f loop.Finding, repeat runner.Recording, shrunk *protocol.Outcome) (*protocol.Outcome, error) {
	o, err := c.Determinism(f)
	if o != nil || err != nil {
		return o, err
	}
	if shrunk != nil {
		shrunk.Notes = append(shrunk.Notes, report.NotConfirmed)
		return shrunk, nil
	}
	o = c.Runner.OutcomeOfMany(trace.Nondeterminism, report.FailedOnce(f.Seed, f.Failure()))
	o.Script, o.Hash = repeat.Script, protocol.Hex(repeat.Result.Hash)
	return o, nil
}
