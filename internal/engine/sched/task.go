package sched

import (
	"fmt"
	"strings"
	"sync"
	"unsafe"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/engine/fairness"
	"github.com/racelab/racelab/internal/engine/faults"
	"github.com/racelab/racelab/internal/engine/globals"
	"github.com/racelab/racelab/internal/engine/locks"
	"github.com/racelab/racelab/internal/engine/site"
	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/model/trace"
)

// Task is a goroutine of the world. Later runs reuse its memory.
type Task struct {
	rt.Task // first, so that the runtime's pointer converts to ours

	ID    int // creation order, from 0 for the body; trace.World for the root and the invariants
	Key   choice.Key
	Entry *site.Site // of the go statement; never nil
	Node  *Node      // nil outside nodes

	process *globals.Process // nil unless globals are fresh

	state   state
	noPoint bool // the next operation is not a point
	granted bool // the next lock operation is granted already
	atPoint bool // it has done nothing hooked since its last point

	indivisible uint16 // calls under way inside which the library has no points

	// The step that the task takes when it next runs. After OpResume, Site and
	// Addr are still those of the step before. Addr is 0 or a live object's
	// address; it differs between processes, so only equality means anything.
	Op     trace.Op
	Site   *site.Site // never nil
	Addr   uintptr
	Points uint32
	Atomic uint8 // for an atomic operation, one of package rt's kinds

	asked    [choice.NumKinds]uint32 // questions since its last point
	reseeds  uint32                  // its points, apart from plain accesses
	seed     uint64                  // with reseeds, gives its random numbers
	lastWork int                     // the run's work when it last took a step
	poll     fairness.Poll
	locks    locks.Client

	// Most steps touch nothing from here on, so prefetching leaves it out.
	Chans    []uintptr // of a select
	Parent   *Task     // nil for the body
	selects  uint32
	children uint32
	life     int    // of its node, when it started
	name     string // if the engine started it
	parkedOn string
	group    *sync.WaitGroup // that it last waited for
	call     faults.Call
	diskCall uint32 // its Points at its last call on a simulated disk

	background   bool       // it is no leak: init or a long-lived Once started it, or an ancestor
	inGlobalOnce bool       // the goroutine that it is starting is such a one
	once         *sync.Once // the last long-lived one whose function it called
}

type state uint8

const (
	runnable state = iota // in the queue
	running               // it holds the token
	visiting              // stopped at a point while the root works; it goes on next
	blocked               // in the runtime, on a channel for instance
	parked                // in the engine, until Wake
	held                  // runnable, but its node is paused
	done
)

func taskOf(t *rt.Task) *Task { return (*Task)(unsafe.Pointer(t)) }

// Runnable reports whether the task is in View.Runnable.
func (t *Task) Runnable() bool { return t.state == runnable }

// Done reports whether the task has exited or was killed.
func (t *Task) Done() bool { return t.state == done }

// AtPoint reports whether the task's latest operation was a scheduling point, rather than library code's.
func (t *Task) AtPoint() bool { return t.atPoint }

// Object returns Addr as a pointer. Call it only while the task stands at that step.
func (t *Task) Object() unsafe.Pointer { return *(*unsafe.Pointer)(unsafe.Pointer(&t.Addr)) }

// Class returns the optional class of the point that the task stands at, or 0.
func (t *Task) Class() choice.Points {
	switch {
	case t.Op.Is(trace.Accesses):
		return choice.AccessPoints
	case t.Site.InLibrary:
		return choice.LibraryPoints
	}
	return 0
}

// Position returns where the task's next question of a kind stands.
func (t *Task) Position(kind choice.Kind) choice.Position {
	return choice.Position{Kind: kind, Asker: t.Key, Point: t.Points, Nth: t.asked[kind]}
}

// Stack returns the calls of a task that is not done.
func (t *Task) Stack() site.Stack {
	if rt.Shared().Task == &t.Task {
		return site.Here()
	}
	return site.Suspended(&t.Task)
}

// WaitsFor says what a task that cannot run waits for.
func (t *Task) WaitsFor() string {
	if t.state == parked {
		return t.parkedOn
	}
	reason, _, _ := rt.Waiting(&t.Task)
	return strings.TrimSuffix(reason, " (durable)")
}

// EntryName names the task's function before it has run.
func (t *Task) EntryName() string { return site.EntryName(rt.Entry(&t.Task), t.Entry) }

// SetName names the task in traces and reports.
func (t *Task) SetName(name string) { t.name = name }

// Names gives each task a unique name. Those that the engine did not name are called after function.
func Names(tasks []*Task, function func(*Task) string) []string {
	names, counts := make([]string, len(tasks)), map[string]int{}
	for i, t := range tasks {
		name := t.name
		if name == "" {
			name = function(t)
		}
		counts[name]++
		if t.name == "" || counts[name] > 1 {
			name = fmt.Sprintf("%s#%d", name, counts[name])
		}
		names[i] = name
	}
	return names
}

// nextChildKey derives a key from ancestry alone. It is never 0, which is the world's.
func (t *Task) nextChildKey() choice.Key {
	t.children++
	return t.Key.Child(int(t.children))
}

// arrive puts t before an operation.
func (t *Task) arrive(op trace.Op, at *site.Site, addr uintptr) {
	t.Op, t.Site, t.Addr = op, at, addr
	t.asked = [choice.NumKinds]uint32{}
	t.Points++
}

// reseed keeps a random draw that only a process's first run makes from shifting later steps' draws.
func (t *Task) reseed() {
	t.reseeds++
	t.Noise = t.seed + uint64(t.reseeds)<<32
}

// destroy frees the goroutine of a task that is not running, and runs none of its defers.
func (t *Task) destroy() {
	if rt.Kill(&t.Task) && t.group != nil {
		rt.ForgetWaiter(t.group)
	}
}
