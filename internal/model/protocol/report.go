package protocol

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/model/trace"
)

// Report is what a simulation came to.
type Report struct {
	Stats
	Outcome *Outcome      // a failing run, or the replayed one; else nil
	Steps   int           // of a replayed run
	Virtual time.Duration // of a replayed run
	Notes   []string      // worth telling even if nothing failed
	Summary string        // what a passing exploration covered, in one line
}

// Failed reports whether a run failed.
func (r Report) Failed() bool { return r.Outcome != nil && r.Outcome.Failure != nil }

// NewNotes returns the notes that the failure's own report does not give.
func (r Report) NewNotes() []string {
	return slices.DeleteFunc(slices.Clone(r.Notes), func(note string) bool {
		return r.Failed() && slices.Contains(r.Outcome.Notes, note)
	})
}

// IsOneRun reports whether a seed file can stand for o.
func (o *Outcome) IsOneRun() bool {
	return o.Hash != "" && (o.Failure == nil || o.Failure.Kind != trace.Nondeterminism)
}

// IsOlder reports whether o was read from a seed file whose choices meant something else than they would today.
func (o *Outcome) IsOlder() bool { return o.Rules != 0 && o.Rules < choice.CurrentRules }

// SameCall reports whether both name the same simulation of the same test.
func (id Identity) SameCall(other Identity) bool {
	return id.Test == other.Test && id.Call == other.Call
}

// HasRaceDetector reports whether the build is one with -race.
func (id Identity) HasRaceDetector() bool { return strings.HasPrefix(id.BuildMode, "race") }

// Hex writes a seed or a hash as events and outcomes hold it.
func Hex(n uint64) string { return fmt.Sprintf("%016x", n) }

// Needs tell apart the failures that share a Failure.Cause: the lines that race, or else the names of faults.
type Needs []string

// DifferFrom reports whether both are known, and have nothing in common.
func (n Needs) DifferFrom(other Needs) bool {
	return len(n) > 0 && len(other) > 0 && !slices.ContainsFunc(n, func(need string) bool { return slices.Contains(other, need) })
}

// Hits says how many of some runs failed in one way.
type Hits struct{ Failed, Runs int }
