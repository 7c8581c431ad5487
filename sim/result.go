package sim

import (
	"errors"
	"time"

	"github.com/racelab/racelab/internal/model/protocol"
	"github.com/racelab/racelab/internal/model/seedfile"
	"github.com/racelab/racelab/internal/model/trace"
	"github.com/racelab/racelab/internal/present/report"
)

// Report is what an exploration found.
type Report struct {
	Runs      int            // schedules explored, shrinking aside
	Failure   *Failure       // nil if all passed
	Discarded int            // of those runs, how many were skipped
	Reached   map[string]int // how many runs hit each probe.Sometimes, probe.Fault and PanicIn
	Exhausted bool           // an Exhaustive exploration tried every schedule, within the bounds that Summary states
	Elapsed   time.Duration  // real time spent on the runs
	Distinct  int            // schedules that differed; an estimate above 8,192
	Summary   string         // what a pass covered and what was off, in one line; empty after a failure
	Notes     []string       // what else is worth knowing, such as state that outlives a run
}

// Run is what one run did.
type Run struct {
	Hash    string   // covers every step and choice, and no message text
	Failure *Failure // nil if it passed
	Steps   int
	Elapsed time.Duration // virtual time
}

// Kind is a class of failure.
type Kind string

// The kinds of failure.
const (
	Assertion      = Kind(trace.Assertion)      // through T, rapid, probe.Always or an invariant
	Panic          = Kind(trace.Panic)          // also sync's fatal errors, a stack overflow and os.Exit
	Deadlock       = Kind(trace.Deadlock)       // the body can never go on
	Leak           = Kind(trace.Leak)           // a goroutine outlived the body
	Livelock       = Kind(trace.Livelock)       // the run reached its step or time limit
	Race           = Kind(trace.Race)           // under go test -race
	Nondeterminism = Kind(trace.Nondeterminism) // the seed does not decide the run
	Unreached      = Kind(trace.Unreached)      // see MustReach
)

func (k Kind) String() string { return string(k) }

// Failure describes a run that went wrong.
type Failure struct {
	Kind    Kind
	Message string

	// Seed is for Replay. It is the seed that found the failure, or the path of a
	// seed file where no seed alone gives it.
	Seed string

	Preemptions int    // after shrinking
	Faults      int    // injected faults, after shrinking
	Report      string // the message, the inputs and the steps that matter

	outcome *protocol.Outcome
}

func failureOf(o *protocol.Outcome) *Failure {
	if o == nil || o.Failure == nil {
		return nil
	}
	f := &Failure{
		Kind: Kind(o.Failure.Kind), Message: o.Failure.Message, Seed: o.Seed, outcome: o,
		Preemptions: o.Script.Preemptions(), Faults: o.Script.Faults(), Report: report.Story(o),
	}
	if o.SeedFile != "" && !o.SeedReplays {
		f.Seed = o.SeedFile
	}
	return f
}

// Save writes the shrunk run as a seed file.
func (f *Failure) Save(path string) error {
	if f.outcome == nil || f.outcome.Hash == "" || f.Kind == Nondeterminism {
		return errors.New("sim: no single run stands for this failure, so it has no seed file")
	}
	return seedfile.Write(path, f.outcome)
}
