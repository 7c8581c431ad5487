package report

import (
	"strings"

	"github.com/racelab/racelab/internal/model/trace"
)

// SkipReason is a way in which an ordinary test does not suit a simulation.
type SkipReason uint8

const (
	NeedsRealWorld SkipReason = iota + 1
	TooLong
	PassesOnce
	FailsOnlyInside
	DoesNotRepeat
	WaitsForEarlierRun
)

// Skipped says why an adopted test is skipped, given the failure that showed it
// and, for FailsOnlyInside, the runs that were tried.
func Skipped(reason SkipReason, f *trace.Failure, runs int) string {
	var why string
	switch reason {
	case NeedsRealWorld:
		why = "it needs the real world"
	case TooLong:
		why = "it is too long to simulate"
	case PassesOnce:
		why = "it passes only once in a process, so it keeps state between runs"
	case FailsOnlyInside:
		why = "it passes outside the simulation and fails every schedule tried inside (" + Count(runs, "run") + "), so it depends on something real or is too long"
	case DoesNotRepeat:
		why = "its runs do not repeat, so it depends on something real"
	case WaitsForEarlierRun:
		why = "it waits for something that ended with an earlier run"
	}
	// The failure's kind would mislead, as it is no verdict.
	line, _, _ := strings.Cut(f.Message, "\n")
	if f.Site.File != "" {
		line = f.Site.String() + ": " + line
	}
	return why + ": " + line
}
