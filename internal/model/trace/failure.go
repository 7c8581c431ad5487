package trace

import "time"

// Kind is a class of failure.
type Kind string

const (
	Assertion      Kind = "assertion"
	Panic          Kind = "panic"
	Deadlock       Kind = "deadlock"
	Leak           Kind = "leak"
	Livelock       Kind = "livelock"
	Race           Kind = "race"
	Nondeterminism Kind = "nondeterminism"
	Unreached      Kind = "unreached"
)

// Reason says exactly how a run failed, and so which fields of its Failure are set.
type Reason string

const (
	Asserted        Reason = "asserted"          // Detail is the test's own text
	ProbeFalse      Reason = "probe false"       // Detail names a probe.Always
	InvariantFalse  Reason = "invariant false"   // Detail names it
	Panicked        Reason = "panicked"          // Detail is the value
	FatalError      Reason = "fatal error"       // Detail is the runtime's text
	Exited          Reason = "exited"            // Detail is the code given to os.Exit
	BodyExited      Reason = "body exited"       // it called runtime.Goexit
	StackOverflow   Reason = "stack overflow"    // Culprit
	Computing       Reason = "computing"         // Culprit reached no scheduling point within Limit.Real
	WaitingOutside  Reason = "waiting outside"   // Culprit waited on the real world for Limit.Real
	WokenOutside    Reason = "woken outside"     // Waker, and Culprit if it is known
	StartedProcess  Reason = "started process"   // the program tried to
	SharedTimer     Reason = "shared timer"      // it reset a timer that a goroutine outside waits on
	Refused         Reason = "refused"           // Detail says what the test needs
	DataRace        Reason = "data race"         // Detail describes both accesses, if the detector's report could be read
	AllBlocked      Reason = "all blocked"       // Waits
	LockCycle       Reason = "lock cycle"        // Waits, while timers keep the clock moving
	BlockedAtLimit  Reason = "blocked at limit"  // Waits, while timers kept the clock moving up to Limit
	SpinningAtLimit Reason = "spinning at limit" // Waits and Limit
	LeakedGoroutine Reason = "leaked goroutine"  // Waits
	LeakedIterator  Reason = "leaked iterator"   // the iter.Pull at Site
)

// Failure is the verdict on a run that went wrong. The engine gives it as data,
// and package report words its Message.
type Failure struct {
	Kind    Kind
	Message string // complete in itself; may span lines
	Site    Site   // where it happened, if anywhere
	Stack   []Site `json:",omitempty"` // of a panic or a stuck goroutine, without engine frames

	// Cause is equal for two runs that failed in the same way. It holds no
	// message text, which may contain addresses.
	Cause string

	Reason    Reason     `json:",omitempty"` // empty in a failure that no single run gave
	Detail    string     `json:",omitempty"`
	Culprit   *Culprit   `json:",omitempty"`
	Limit     Limit      `json:",omitzero"`
	Accesses  []Site     `json:",omitempty"` // the lines to blame for a race
	Waker     []Site     `json:",omitempty"` // a stack outside the world
	Waits     []Wait     `json:",omitempty"` // the most telling first
	Unlisted  int        `json:",omitempty"` // goroutines that Waits leaves out
	Outsiders []Outsider `json:",omitempty"` // who a deadlock may be a wait for
	Later     []Failure  `json:",omitempty"` // further assertions of the goroutine that failed

	// What may have made a false alarm of it.
	Spin     Spin   `json:",omitzero"`
	CutShort string `json:",omitempty"` // names an invariant that had to be stopped inside a channel wait

	Outlasted int `json:",omitempty"` // a higher step limit, under which the run went no better
}

// Spin is the first time that a run's clock moved although goroutines could run.
type Spin struct {
	Site  Site
	Step  int
	Steps int           // since all were last blocked
	Moved time.Duration // by this move and all later ones
}

// Limit is the bound that a run reached. One field is set.
type Limit struct {
	Steps         int
	Virtual, Real time.Duration
}

// Culprit is the goroutine that a failure is about. An invariant's has the index World.
type Culprit struct {
	Goroutine int
	Name      string
}

// RealWorld is what a goroutine is said to wait for in a real file's read or write.
const RealWorld = "the real world (a file, pipe or socket)"

// Wait describes a goroutine that never finished.
type Wait struct {
	Goroutine int
	Name      string
	For       string // "lock", "chan receive", ...; or, unless it is Blocked, "spinning", "paused", ...
	Blocked   bool
	Site      Site
	Alike     int      `json:",omitempty"` // further goroutines from the same go statement that wait for the same
	Library   Site     `json:",omitzero"`  // where it waits inside a library that Site called
	Started   Site     `json:",omitzero"`  // its go statement
	Holders   []Holder `json:",omitempty"`
}

// Holder is a goroutine that holds what another waits for.
type Holder struct {
	Goroutine int
	Name      string
	Since     Site
	Queued    bool `json:",omitempty"` // it is a writer that itself waits for the readers
	Ended     bool `json:",omitempty"`
}

// SetNames names the goroutines in f, given the names of the run's.
func (f *Failure) SetNames(names []string) {
	name := func(goroutine int) string {
		if goroutine == World {
			return "an invariant"
		}
		return names[goroutine]
	}
	if f.Culprit != nil {
		f.Culprit.Name = name(f.Culprit.Goroutine)
	}
	for i, wait := range f.Waits {
		f.Waits[i].Name = name(wait.Goroutine)
		for j, holder := range wait.Holders {
			wait.Holders[j].Name = name(holder.Goroutine)
		}
	}
}
