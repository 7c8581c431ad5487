package report

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/racelab/racelab/internal/model/trace"
)

// This file words the guesses that a verdict rests on, and the invariants that gave none.

// doubts says what the engine had to guess in a failing run, and how to make it guess otherwise.
func doubts(f *trace.Failure) string {
	if f == nil {
		return ""
	}
	var notes []string
	add := func(format string, args ...any) {
		notes = append(notes, "note:     "+Line(fmt.Sprintf(format, args...)))
	}
	if s := f.Spin; s.Step > 0 && f.Kind != trace.Livelock {
		doubt := "If it was working, raise sim.MaxSteps; a loop gets a quarter of it"
		if f.Outlasted > 0 {
			doubt = "Given " + Count(f.Outlasted/4, "step") + ", it did not end either"
		}
		add("from step %d on, the clock moved by %v although goroutines could run: the loop at %s seemed to be waiting, after %s without blocking. %s",
			s.Step, s.Moved, s.Site, Count(s.Steps, "step"), doubt)
	}
	if f.Outlasted > 0 && f.Limit.Steps > 0 && f.Reason != trace.LockCycle {
		add("given %s, the run did not end either. A limit that sim.MaxSteps sets is final, and spares that wait", Count(f.Outlasted, "step"))
	}
	if f.Reason == trace.LockCycle && f.Limit.Steps > 0 {
		add("the locks stayed taken for %s. If another goroutine would unlock one later, raise sim.MaxSteps", Count(f.Limit.Steps, "step"))
	}
	if f.CutShort != "" {
		add("a check of the invariant %q was stopped while it waited on a channel. If it had joined a queue of waiters, it is still in that queue: use a call that does not wait", f.CutShort)
	}
	return strings.Join(notes, "\n")
}

// UncheckedInvariants is the error for invariants of which no check came to an end.
func UncheckedInvariants(names []string, runs int) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = strconv.Quote(name)
	}
	return fmt.Sprintf("invariant %s never completed in %s, so it checked nothing: each check would have blocked, or took too many steps. "+
		"No other goroutine runs during a check, so read the state directly, or assert from a goroutine of the test", strings.Join(quoted, ", "), Count(runs, "run"))
}
