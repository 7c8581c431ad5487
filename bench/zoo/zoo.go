// Package zoo is a collection of small concurrent programs, each with one
// planted bug and a fixed twin, on which the search and the shrinker are measured.
//
// The programs are ordinary Go and import nothing of the simulator, so they also
// run under testing/synctest and in a plain loop. A fixed twin has no data race,
// and is correct however late its goroutines run.
package zoo

import (
	"slices"
	"time"
)

// T is how a program reports a wrong result, from any goroutine. Other bugs
// show as a panic, a deadlock or a leaked goroutine.
type T interface {
	Errorf(format string, args ...any)
}

// Kind is the sort of mistake.
type Kind string

const (
	LockOrder       Kind = "lock order"
	RWMutexReentry  Kind = "RWMutex re-entry"
	ChannelWithLock Kind = "channel with lock"
	LostSignal      Kind = "lost signal"
	WaitGroupMisuse Kind = "WaitGroup misuse"
	DoubleClose     Kind = "double close"
	SelectRace      Kind = "select race"
	TimerReset      Kind = "timer reset"
	TimeoutRace     Kind = "timeout racing work"
	ContextLeak     Kind = "context leak"
	ABA             Kind = "ABA"
	CheckThenAct    Kind = "check-then-act"
	PlainMemory     Kind = "plain memory"
)

// Symptom is how a bug shows, in the words of sim.Kind.
type Symptom string

const (
	Assertion Symptom = "assertion"
	Panic     Symptom = "panic"
	Deadlock  Symptom = "deadlock"
	Leak      Symptom = "leak"
)

// Burial is the unrelated work that hides a bug.
type Burial string

const (
	InSteps Burial = "10,000 steps"
	InCrowd Burial = "100 goroutines"
)

// Bug is a program and what is known about it.
type Bug struct {
	Name    string
	Kind    Kind
	Symptom Symptom
	Rarely  Symptom // another way in which the same mistake shows, if there is one

	// Depth is how many orderings between steps of different goroutines it
	// takes to force the failure.
	Depth int

	// Preemptions is the fewest in any failing schedule. A preemption is a
	// switch away from a goroutine that could have gone on; which goroutine
	// runs after one blocks or exits is free.
	Preemptions int

	// Stalls is how much time must be able to pass while goroutines could run
	// (see clock.Stalls). It is zero for most.
	Stalls time.Duration

	Buried Burial // empty for most

	// Program runs the buggy version, or its fixed twin.
	Program func(t T, fixed bool)
}

// All returns every bug, in a fixed order.
func All() []Bug {
	return slices.Concat(lockBugs, signalBugs, waitGroupBugs, channelBugs, timerBugs,
		contextBugs, lockFreeBugs, checkThenActBugs, memoryBugs, buriedBugs, crowdBugs)
}

// tick is the unit of time. It is short because a plain loop really waits.
const tick = time.Millisecond
