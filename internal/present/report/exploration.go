package report

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/racelab/racelab/internal/model/protocol"
)

// This file words what an exploration as a whole came to.

// OneProcess is the note for workers that could not be started.
const OneProcess = "worker processes did not come to this simulation, so it ran in one process"

// Unreached is the message for the conditions that no run hit.
func Unreached(names []string, stats protocol.Stats) string {
	items := make([]string, len(names))
	for i, name := range names {
		items[i] = strconv.Quote(name)
		if _, seen := stats.Conditions[name]; !seen {
			items[i] += " (no run came to a probe of that name)"
		}
	}
	return fmt.Sprintf("not reached in %s: %s", Count(stats.Runs, "run"), strings.Join(items, ", ")) + Covered(protocol.Stats{Coverage: protocol.Coverage{Cut: stats.Cut}})
}

// AllDiscarded is the error for an exploration that tested nothing.
func AllDiscarded(runs int) string {
	return fmt.Sprintf("all %s were skipped or discarded, so nothing was tested: loosen the generators' filters, or skip the test outside the simulation", Count(runs, "run"))
}

// UnmatchedPattern is the error for a pattern of sim.PanicIn that did nothing.
func UnmatchedPattern(pattern string, runs int) string {
	return fmt.Sprintf("sim.PanicIn(%q) matched no function that reached a scheduling point or shared memory in %s: a pattern is a regular expression, or text with *, for names such as pkg.(*Type).method",
		pattern, Count(runs, "run"))
}

// WorkerDied is the message for a run that ended its process, given how that ended and what it printed.
func WorkerDied(state, printed string) string {
	return fmt.Sprintf("the process ended or hung during this run (%s)\n%s", state, strings.TrimSpace(printed))
}

// CrashNote is what the runtime prints, followed by the seed, if the process crashes during a run.
func CrashNote(id protocol.Identity, ownFlags []string) string {
	return fmt.Sprintf("racelab: the process crashed during a run of %s. To repeat it: %s", id.Test, crashCommand(id, ownFlags))
}

// CrashNoteInSearch is CrashNote for a run that has no seed. The base follows it.
const CrashNoteInSearch = "racelab: the process crashed during a run that the search had derived from earlier ones. To repeat the search, add -sim.workers=1 -sim.base="

// CrashNoteInRapid is CrashNote where the inputs are rapid's, so that the seed alone repeats nothing.
func CrashNoteInRapid(test string) string {
	return "racelab: the process crashed during a run of " + test + ", whose schedule had the seed "
}

// NotSaved is the note for a seed file that could not be written.
func NotSaved(err error) string { return "the seed file could not be saved: " + err.Error() }

// SavedElsewhere is the note for a seed file that is too long to print instead.
func SavedElsewhere(path string) string { return "it is too long to print, so it is in " + Quote(path) }

// TooLongToPrint is the note for one that no folder would take.
const TooLongToPrint = "it is too long to print; run the test where it can write, or shrink it further"

// WorkerReplaced is the note for a worker that died in runs that passed when they were repeated.
func WorkerReplaced(state string) string {
	return "a worker process ended (" + state + "), and its runs passed in another: it hung, ran out of memory, or was killed from outside"
}

// Interrupted is printed with the failure that a signal would otherwise have lost.
func Interrupted(o *protocol.Outcome) string {
	return "racelab: interrupted; " + Line(o.Test) + " had failed:\n" + indent(Failure(o), "    ")
}
