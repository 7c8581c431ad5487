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
	Reached   map[string]int // how many runs hit each probe.Sometimes, probe.Fault, PanicIn and fault of simdisk or Chaos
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

	// ShrunkSeed is for Replay too, and gives the run that the fields below describe.
	// It is the text of a seed file, or "" where no single run stands for the failure.
	ShrunkSeed string

	Preemptions int    // after shrinking
	Faults      int    // injected faults, after shrinking
	Report      string // the message, the inputs and the steps that matter

	outcome *protocol.Outcome
}

// Step is one line of a failure's report. Its wording may change between releases.
type Step struct {
	Number    int           // as simrun counts; a log, a fault or a message has that of the step before
	Time      time.Duration // virtual, since the run began
	Goroutine string        // "" for what the simulation itself did
	Node      string
	File      string // the program's line, also for a step in the standard library
	Line      int
	Op        string // such as "lock", "atomic add", "log" or "fault"
	Text      string // a log line, a fault's name, or the function that was called
	Variable  string // such as "s.mu", where the source tells
	Value     string // "2" or "2 -> 1", where the run tells
	Object    int    // the same for steps on one variable, lock or channel; 0 for none
	Waits     bool   // the goroutine blocked here
	Preempted bool   // it was preempted after this step
	Forced    bool   // the scheduler ended its turn after this step, for fairness
}

// Steps returns the steps that the report shows and the faults that it lists, in order.
func (f *Failure) Steps() []Step {
	if f.outcome == nil {
		return nil
	}
	var steps []Step
	for _, s := range report.Steps(f.outcome) {
		steps = append(steps, Step(s))
	}
	return steps
}

func failureOf(o *protocol.Outcome) *Failure {
	if o == nil || o.Failure == nil {
		return nil
	}
	f := &Failure{
		Kind: Kind(o.Failure.Kind), Message: o.Failure.Message, Seed: o.Seed, outcome: o,
		Preemptions: o.Script.Preemptions(), Faults: o.Script.Faults(), Report: report.Story(o),
		ShrunkSeed: seedfile.Text(o),
	}
	if o.SeedFile != "" && !o.SeedReplays {
		f.Seed = o.SeedFile
	}
	return f
}

// Save writes the shrunk run as a seed file.
func (f *Failure) Save(path string) error {
	if f.outcome == nil || !f.outcome.IsOneRun() {
		return errors.New("sim: no single run stands for this failure, so it has no seed file")
	}
	return seedfile.Write(path, f.outcome)
}
