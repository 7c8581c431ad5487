package explore

import (
	"cmp"
	"context"
	"runtime"
	"time"

	"github.com/racelab/racelab/internal/explore/child"
	"github.com/racelab/racelab/internal/explore/events"
	"github.com/racelab/racelab/internal/explore/loop"
	"github.com/racelab/racelab/internal/explore/runner"
	"github.com/racelab/racelab/internal/explore/settings"
	"github.com/racelab/racelab/internal/model/protocol"
	"github.com/racelab/racelab/internal/present/report"
	"github.com/racelab/racelab/internal/search/mutate"
	"github.com/racelab/racelab/internal/search/shrink"
)

const (
	// Unless the test sets a limit, shrinking gets the time of about so many runs, within these bounds.
	shrinkRuns    = 400
	leastShrink   = 5 * time.Second
	longestShrink = 40 * time.Second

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
		if limited.Err() == nil {
			shrunk, err := s.runner.Shrink(limited, failing, s.aids(limited, failing))
			if err != nil {
				return nil, err
			}
			if shrunk.Cause() == failing.Cause() {
				o = s.runner.Outcome(shrunk)
				o.Shrunk = true
			}
		}
		if o.ShrinkCut = limited.Err() != nil; o.ShrinkCut {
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
