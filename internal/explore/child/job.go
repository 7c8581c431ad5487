// Package child runs a simulation in another process of the test binary.
//
// A body is a closure, so the only way to run it elsewhere is to run its test
// there. The child reads a Job from standard input, runs the test up to the same
// simulation, does the job, and skips the rest. Its replies are marked lines of
// JSON on standard output.
package child

import (
	"github.com/racelab/racelab/internal/explore/loop"
	"github.com/racelab/racelab/internal/explore/runner"
	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/model/protocol"
	"github.com/racelab/racelab/internal/model/trace"
	"github.com/racelab/racelab/internal/search/mutate"
)

// replyMarker sets replies apart from what the test prints.
const replyMarker = "\x00racelab "

// Job is what a child is to do. Exactly one of Question, Errand and Work is set.
type Job struct {
	Target  protocol.Identity
	Base    uint64
	Settled map[string]int // see runner.Trust
	Earlier []Result       // what the test needs on its way to the target

	Question *Question
	Errand   *runner.Errand
	Work     *Work
}

// Question asks for one recorded run, of a seed or else a script, after a prelude.
type Question struct {
	Seed    uint64
	Script  *choice.Script
	Prelude protocol.Prelude
	Bare    bool   // begin from the default step limit, as -sim.seed does, and give only the failure
	Known   string // if the run has this hash, give only that and the failure
	StartUp string // the child's, if it is not to be this process's
	Repeats int    // if above 0, run the seed this often, and give only each run's hash
	Traced  bool   // and its trace, which takes far longer to send than the run took

	Outline *mutate.Outline // if set, run this instead, and give only the Cause
	Hunt    *loop.Hunt      // if set, search instead, and give only the Findings and the Runs
	Fit     *int            // if set, follow the script by this variant of mutate.Fit
}

// Answer is the result of a Question.
type Answer struct {
	Outcome *protocol.Outcome // of a single run
	Hashes  []uint64          // of each repeat's steps and verdict
	Traces  []*trace.Trace
	Failed  *loop.Finding // the first repeat that did
	Cause   string        // of an outline's failure

	Findings []loop.Finding
	Runs     int
}

// FailsLike reports whether there is an answer, and its run failed for the same cause.
func (a *Answer) FailsLike(f *trace.Failure) bool {
	return a != nil && a.Outcome.Failure.SameCause(f)
}

// Work makes the child a worker. Stretches of the search follow on standard input.
type Work struct {
	Mode          protocol.Mode
	AnnounceSeeds bool // before running each, so that a crash can be pinned on one
}

// Reply is one line from a child. One field is set.
type Reply struct {
	Ready    bool         `json:",omitempty"` // it has come to the target
	Alive    bool         `json:",omitempty"`
	Seed     *uint64      `json:",omitempty"` // it is about to run this
	Seedless bool         `json:",omitempty"` // with Seed: or rather a run that has none
	Answer   *Answer      `json:",omitempty"`
	Done     *runner.Done `json:",omitempty"`
	Tally    *loop.Tally  `json:",omitempty"`
	Misuse   string       `json:",omitempty"` // in place of a tally
}
