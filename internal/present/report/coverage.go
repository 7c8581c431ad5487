package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/racelab/racelab/internal/model/protocol"
)

// This file words what a pass covered.

// RaceDetector is its name in protocol.Coverage.Off.
const RaceDetector = "race detector"

// Clauses of protocol.Coverage.Scope.
const (
	NoiseHeldFixed = "map order and random numbers held fixed"
	FewFirings     = "each fault fired at most 3 times"
	FewAnswers     = "3 values tried of each latency or other wide choice"
)

// FlagsAreRapids is the note for flags that do not reach CheckRapid.
const FlagsAreRapids = "-sim.runs, -sim.time, -sim.shard and -sim.seed do not apply to sim.CheckRapid: use sim.Runs, -rapid.checks and -rapid.seed"

const (
	maxValuesWidth = 200 // of the draws in a summary, which is one line
	maxClauses     = 8   // a test of many simulations may have one for each
)

// Passed sums up a sampled exploration without a failure.
func Passed(s protocol.Stats) string {
	return Count(s.Runs, "run") + " passed, from " + bases(s.Bases) + ": " + Distinct(s) + discarded(s) + Covered(s)
}

// PassedExhaustively sums up an exhaustive one.
func PassedExhaustively(s protocol.Stats) string {
	text := "all " + Count(s.Runs, "schedule") + " pass"
	if !s.Exhausted {
		text = "the first " + Count(s.Runs, "schedule") + " pass, but there are more"
	}
	text += ", from " + bases(s.Bases) + discarded(s) + Covered(s)
	return text
}

// NotExhausted is the note for an exhaustive search that ran out of runs or time.
const NotExhausted = "to finish the exhaustive search, raise sim.Runs, lower the bound, or make the test smaller"

// PassedInRapid sums up the samples of a property under rapid.Check.
func PassedInRapid(s protocol.Stats, inputs int, exhaustive bool) string {
	text := Count(s.Runs, "run") + " passed, for " + Count(inputs, "input") + " from rapid: " + Distinct(s) + discarded(s)
	if exhaustive && s.Cut == "" {
		text += "; every schedule of each tried"
	}
	return text + Covered(s)
}

// NotExhaustedInRapid is the error for an exhaustive search of one input that did not finish.
func NotExhaustedInRapid(runs int) string {
	return "this input has more schedules than the " + Number(runs) + " that sim.Exhaustive tried: " + NotExhausted
}

// Distinct counts the schedules that differ.
func Distinct(s protocol.Stats) string {
	if s.Estimated {
		return "about " + Count(s.Distinct, "distinct schedule")
	}
	return Count(s.Distinct, "distinct schedule")
}

func discarded(s protocol.Stats) string {
	if s.Discarded == 0 {
		return ""
	}
	return ", " + Number(s.Discarded) + " discarded"
}

// Bases returns ", from base ...", or nothing if none is known.
func Bases(c protocol.Coverage) string {
	if len(c.Bases) == 0 {
		return ""
	}
	return ", from " + bases(c.Bases)
}

func bases(all []string) string {
	if len(all) == 1 {
		return "base " + all[0]
	}
	return Count(len(all), "base")
}

// Covered returns the clauses that limit a pass, each after a semicolon.
func Covered(s protocol.Stats) string {
	clauses := slices.Clone(s.Scope)
	if len(clauses) > maxClauses {
		clauses = append(clauses[:maxClauses], Count(len(clauses)-maxClauses, "more limit"))
	}
	if s.Cut != "" {
		clauses = append(clauses, "the search ended early, because "+s.Cut)
	}
	if never := slices.DeleteFunc(slices.Clone(s.Chaos), func(kind string) bool { return s.Conditions[kind] > 0 }); len(never) > 0 {
		clauses = append(clauses, "never struck: "+strings.Join(never, ", "))
	}
	if len(s.Off) > 0 {
		clauses = append(clauses, "off: "+strings.Join(s.Off, ", "))
	}
	if len(clauses) == 0 {
		return ""
	}
	return "; " + Line(strings.Join(clauses, "; "))
}

// UnmetFault is the note for a name in sim.WithoutFaults that no run came to.
func UnmetFault(name string) string {
	return fmt.Sprintf("sim.WithoutFaults(%q) turned nothing off, since no run came to a fault of that name: check its spelling", name)
}

// ChaosStaysOn is the note for one that names a fault of Chaos.
func ChaosStaysOn(name string) string {
	return fmt.Sprintf("sim.WithoutFaults(%q) does not limit Chaos: name the kinds that it may cause with simnet.Only", name)
}

// InputsHeldFixed is the clause for an exhaustive search of the one input that has these values.
func InputsHeldFixed(values []string) string {
	text := "for one input only: rapid's draws could not all be listed, and were held fixed"
	if len(values) == 0 {
		return text
	}
	return text + " at " + clip(Line(strings.Join(values, ", ")), maxValuesWidth)
}

// AllInputs is the clause for one that listed every input.
func AllInputs(n int) string { return "for every input that rapid can draw (" + Number(n) + ")" }

// SomeInputs is the clause for one whose list proved incomplete.
func SomeInputs(n int) string {
	return "for " + Count(n, "input") + " only: what the test draws depends on the schedule"
}

// EmptyShard is the warning for a shard that has none of the runs.
func EmptyShard(shard protocol.Shard, runs, batch int) string {
	return fmt.Sprintf("no run was made: shards take %d runs at a time, so shard %d/%d has none of the %s; ask for more than %s, or use fewer shards",
		batch, shard.Index, shard.Count, Count(runs, "run"), Number(shard.Index*batch))
}

// CorpusIsStale says why the runs that a search kept are of no more use.
const CorpusIsStale = "the code has changed so much that none of its runs goes as it did"

// Growth says how much the search has reached, and whether that is still growing. It is "" if nothing was measured.
func Growth(s protocol.Stats) string {
	const leastQuiet = 10_000 // runs; finds take some thousands to come round
	switch {
	case s.Features == 0:
		return ""
	case s.Runs-s.LastGrowth > max(s.LastGrowth, leastQuiet):
		return fmt.Sprintf("coverage %s, which stopped growing at run %s", Number(s.Features), Number(s.LastGrowth))
	}
	return fmt.Sprintf("coverage %s, last raised in run %s", Number(s.Features), Number(s.LastGrowth))
}
