package explore

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"time"

	"github.com/racelab/racelab/internal/explore/child"
	"github.com/racelab/racelab/internal/explore/events"
	"github.com/racelab/racelab/internal/explore/loop"
	"github.com/racelab/racelab/internal/explore/runner"
	"github.com/racelab/racelab/internal/explore/settings"
	"github.com/racelab/racelab/internal/model/protocol"
	"github.com/racelab/racelab/internal/model/trace"
	"github.com/racelab/racelab/internal/present/report"
	"github.com/racelab/racelab/internal/search/mutate"
	"github.com/racelab/racelab/internal/search/shrink"
)

const (
	// Unless the test sets a limit, shrinking gets the time of about so many runs, within these bounds.
	shrinkRuns    = 400
	leastShrink   = 5 * time.Second
	longestShrink = 2 * time.Minute

	// spreadAbove is the cost of a run that is worth starting a process for.
	spreadAbove = 20 * time.Millisecond
)

// shrinkIfRepeated returns nil unless the repeat failed alike, cheaply and by itself.
func (s *session) shrinkIfRepeated(f loop.Finding, repeat runner.Recording) (*protocol.Outcome, error) {
	if repeat.Cause() != f.Run.Cause() || repeat.Result.Costly || repeat.Result.Unavailable {
		return nil, nil
	}
	return shrinking{s.runner, &s.settings, s.children, s.checkEvents()}.outcome(s.cutoff.Shrink, repeat)
}

// investigateLater is for a failure that a process's first run had, and that no repeat can have since lazy
// set-up has changed the steps. The same bug in a later run can be shrunk, so it looks for one. It may return nil.
func (s *session) investigateLater(f loop.Finding) (*protocol.Outcome, error) {
	const runs = 100
	if s.settings.NoShrink || !f.HasSeed || f.Number == 0 || len(f.History) > 0 || f.Run.Result.Costly || f.Run.Result.Unavailable || s.runner.Identity().FreshGlobals {
		return nil, nil
	}
	goal := shrink.Goal{Failure: f.Failure(), Enough: trace.Same, Runs: runs, Time: longestShrink}
	found, _, err := loop.Hunt{Goal: goal, Base: s.settings.Base, SeedsOnly: true}.Run(s.cutoff.Shrink, s.runner)
	i := slices.IndexFunc(found, func(later loop.Finding) bool { return later.Run.Cause() == f.Run.Cause() })
	if i < 0 || err != nil {
		return nil, err
	}
	found[i].History = append([]uint64{f.Seed, f.Seed}, found[i].History...)
	return s.investigate(found[i])
}

// shrinking is what it takes to shrink a run.
type shrinking struct {
	runner   *runner.Runner
	settings *settings.Settings
	children *child.Launcher // may be nil
	events   events.Sink
}

// outcome returns that of a failing run, shrunk as far as the settings and ctx allow.
func (s shrinking) outcome(ctx context.Context, failing runner.Recording) (*protocol.Outcome, error) {
	o := s.runner.Outcome(failing)
	if !s.settings.NoShrink {
		budget := cmp.Or(s.settings.ShrinkTime, min(max(shrinkRuns*failing.Took, leastShrink), longestShrink))
		limited, stop := context.WithTimeoutCause(ctx, budget, report.TimeRanOut(budget))
		defer stop()
		cut := false
		if limited.Err() == nil {
			shrunk, err := s.runner.Shrink(limited, failing, s.aids(limited, failing))
			if err != nil {
				return nil, err
			}
			if shrunk.Cause() == failing.Cause() {
				cut = limited.Err() != nil
				more, stop := context.WithTimeout(ctx, budget/2)
				defer stop()
				marked, step, err := s.runner.MarkCertain(more, shrunk)
				if err != nil {
					return nil, err
				}
				o = s.runner.Outcome(marked)
				o.Shrunk, o.CertainAfter = true, step
			}
		}
		if o.ShrinkCut = cut || !o.Shrunk && limited.Err() != nil; o.ShrinkCut {
			o.Notes = append(o.Notes, report.ShrinkingCut(context.Cause(limited)))
		}
	}
	o.PreemptionsWas, o.FaultsWas = failing.Script.Preemptions(), failing.Script.Faults()
	return o, nil
}

func (s shrinking) aids(ctx context.Context, failing runner.Recording) (aids shrink.Aids) {
	if s.children != nil && failing.Took > spreadAbove {
		aids.Processes = cmp.Or(s.settings.Workers, runtime.GOMAXPROCS(0)) - 1
		aids.CauseElsewhere = func(o mutate.Outline) string { return s.children.CauseOf(ctx, o) }
	}
	if s.settings.Mode == protocol.ModeShrink {
		aids.Improved = func(best shrink.Attempt) {
			s.events.Emit(protocol.Event{Type: protocol.Shrinking, Text: report.ShrunkSoFar(best.Script, best.Steps)})
		}
	}
	return aids
}
