package report

import (
	"fmt"
	"strings"
	"time"

	"github.com/racelab/racelab/internal/model/trace"
)

// SkipReason is a way in which an ordinary test does not suit a simulation.
type SkipReason uint8

const (
	NeedsRealWorld SkipReason = iota + 1
	TooLong
	PassesOnce
	WaitsForEarlierRun
)

// Skipped says why an adopted test is skipped, given the failure that showed it.
func Skipped(reason SkipReason, f *trace.Failure) string {
	var why string
	switch reason {
	case NeedsRealWorld:
		why = "it needs the real world"
	case TooLong:
		return "it is too long to simulate: it passes outside the simulation, and was still at work at " + f.Site.String() + " when its steps ran out"
	case PassesOnce:
		why = "it passes only once in a process, so it keeps state between runs"
	case WaitsForEarlierRun:
		why = "it waits for something that ended with an earlier run"
	}
	return why + ": " + Glimpse(f)
}

// Glimpse is one line on a failure that is no verdict. Its kind would mislead.
func Glimpse(f *trace.Failure) string {
	line, _, _ := strings.Cut(f.Message, "\n")
	if f.Site.File != "" {
		return f.Site.String() + ": " + line
	}
	return line
}

// PlainRun is what came of an adopted test outside the simulation.
type PlainRun struct {
	Ended, Passed bool
	Took          time.Duration
}

// DoesNotRepeat says why a failure that no other process gave is inconclusive.
const DoesNotRepeat = "a run failed, but the test's runs do not repeat, so it depends on something real"

// Inconclusive says why a failure of so many schedules may not be the test's own.
func Inconclusive(schedules int, plain PlainRun) string {
	verb := "had not ended after"
	if plain.Passed {
		verb = "passed in"
	}
	return fmt.Sprintf("each of the first %s failed, but a plain run %s %v. Either the test depends on something that a simulation replaces, or a real machine seldom takes these schedules",
		Count(schedules, "schedule"), verb, plain.Took.Round(time.Millisecond))
}

// Clauses of protocol.Coverage.Scope, for a search of an adopted test that ends early.
const (
	OneSchedule = "it has only one schedule"
	Saturated   = "no new schedule was turning up"
)
