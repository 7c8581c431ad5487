package report

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/racelab/racelab/internal/model/protocol"
	"github.com/racelab/racelab/internal/model/trace"
)

// This file words what came of repeating a run.

// Notes on a failure that a fresh process did not simply repeat.
const (
	NotConfirmed     = "this failure was not seen again in a fresh process, so it may depend on what other tests, or earlier parts of this one, leave behind"
	ConfirmedHere    = "a fresh process did not come to this simulation, so the failure was confirmed in this process only"
	DeathNotRepeated = "this seed alone did not end a fresh process. The worker may have been killed from outside or run out of memory, or the end needs what earlier runs leave behind"
	FirstRunOnly     = "this failure shows only in the first run of a process, so it was not shrunk. " + stateAdvice
)

const (
	needsPrelude = "this failure depends on state from earlier runs: it needs "
	stateAdvice  = "Look for a global, a sync.Once or a cache that outlives a run; a goroutine that a global Once starts ends with its run. sim.FreshGlobals() gives each run its own globals."
	likelyCauses = `likely causes: something real (a file, the process id, /dev/urandom, cgo); a generator or a time taken before the body;
ordering by address or goroutine id; or a goroutine outside the simulation that shares memory with it`
)

// NotConfirmedInTime is the note for a failure that was not tried in a fresh process.
func NotConfirmedInTime(why error) string {
	return "this failure was not confirmed in a fresh process, because " + why.Error()
}

// RepeatUnexplained is the note for a seed that gave two runs, with no time left to find out why.
func RepeatUnexplained(seed uint64, why error) string {
	return fmt.Sprintf("seed %s took different steps the second time; that was not looked into, because %v", protocol.Hex(seed), why)
}

// NeedsPrelude is the note for a failure that shows only after other runs. The
// traces are of its script alone, if that is known, and after those runs.
func NeedsPrelude(p protocol.Prelude, alone, after *trace.Trace) string {
	what := "a warm-up run"
	if len(p.Seeds) > 0 {
		what = Count(len(p.Seeds), "earlier run")
	}
	text := needsPrelude + what + " first, as the seed file says. " + stateAdvice
	if alone == nil {
		return text
	}
	if difference := FirstDifference(alone, after); difference != "" {
		text += "\nAlone, and after that, " + difference
	}
	return text
}

// IsNeedsPrelude reports whether NeedsPrelude wrote a note.
func IsNeedsPrelude(note string) bool { return strings.HasPrefix(note, needsPrelude) }

// OnlyStepsNeedWarmUp takes its place for a failure that a process's first run can have too.
const OnlyStepsNeedWarmUp = "the seed file asks for a warm-up run only because a first run takes other steps; the failure comes in a first run too"

// KeepsState is the note for a seed whose second run differs, but alike in every process.
func KeepsState(seed uint64) string {
	return fmt.Sprintf("runs depend on state that earlier runs leave behind: seed %s took different steps the second time. %s", protocol.Hex(seed), stateAdvice)
}

// RunsDiffer is the message for a seed that gave both traces. If one of its runs failed, failure says how.
func RunsDiffer(seed uint64, a, b *trace.Trace, failure *trace.Failure) string {
	difference := cmp.Or(FirstDifference(a, b), "they differ in a part of the trace that was not kept")
	text := fmt.Sprintf("seed %s gave different runs: %s\n%s", protocol.Hex(seed), difference, likelyCauses)
	if failure != nil {
		text += "\none run failed: " + Verdict(failure)
	}
	return text
}

// RunsDifferedOnce is for a difference that did not come back when the runs were recorded.
func RunsDifferedOnce(seed uint64) string {
	return fmt.Sprintf("seed %s gave different runs in two fresh processes, though not when they were recorded\n%s", protocol.Hex(seed), likelyCauses)
}

// FailedOnce is the message for a failure that its seed never gave again.
func FailedOnce(seed uint64, failure *trace.Failure) string {
	return fmt.Sprintf("seed %s failed once, and not when it was run again: %s\n%s", protocol.Hex(seed), Verdict(failure), likelyCauses)
}

// SearchDiverged is the message for a test that did not repeat itself under exhaustive search.
func SearchDiverged(err error) string { return err.Error() + "\n" + likelyCauses }

// WithSeed adds the seed to the message of a failure for which no command will be printed.
func WithSeed(message string, seed uint64) string {
	return message + "\nits seed is " + protocol.Hex(seed)
}

// MetOnTheWay is the message for a failure whose run is not known.
func MetOnTheWay(f *trace.Failure) string {
	return "a run near a saved seed failed, and cannot be repeated; a longer search may find it again: " + Verdict(f)
}

// FailedOnTheWay is the note for failures of runs that were performed for another's sake.
func FailedOnTheWay(others []*trace.Failure) string {
	const mostNamed = 3
	var lines []string
	for _, f := range others[:min(len(others), mostNamed)] {
		lines = append(lines, Glimpse(f))
	}
	if rest := len(others) - len(lines); rest > 0 {
		lines = append(lines, fmt.Sprint("and ", rest, " more"))
	}
	return "other runs on the way failed differently: " + strings.Join(lines, "; ")
}
