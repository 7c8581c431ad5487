package tasks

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
	"github.com/racelab/racelab/internal/engine/nodes"
	"github.com/racelab/racelab/internal/engine/site"
	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/model/trace"
)

// Task is a goroutine of the world. Later runs reuse its memory.
type Task struct {
	rt.Task // first, so that the runtime's pointer converts to ours

	ID    int // creation order, from 0 for the body; trace.World for the root and the invariants
	Key   choice.Key
	Entry *site.Site  // of the go statement; never nil
	Node  *nodes.Node // nil outside nodes

	Globals *globals.Process // nil unless globals are fresh

	state State
	place

	// What the hook remembers between the task's calls.
	NoPoint     bool   // the next operation is not a point
	Granted     bool   // the next lock operation is granted already
	AtPoint     bool   // its latest operation was a scheduling point, rather than library code's
	Indivisible uint16 // calls under way inside which the library has no points

	// The step that the task takes when it next runs. After OpResume, Site and
	// Addr are still those of the step before. Addr is 0 or a live object's
	// address; it differs between processes, so only equality means anything.
	Op     trace.Op
	Site   *site.Site // never nil
	Addr   uintptr
	Points uint32
	Atomic uint8 // for an atomic operation, one of package rt's kinds

	seed     uint64 // of its random numbers since its last point, apart from plain accesses
	LastWork int    // the run's work when it last took a step
	Poll     fairness.Poll
	Locks    locks.Client

	// Most steps touch nothing from here on.
	asked    [choice.NumKinds]uint32 // questions since the point askedAt
	askedAt  uint32
	Chans    []uintptr // of a select
	Parent   *Task     // nil for the body
	Selects  uint32
	children uint32
	home     *nodes.Life // of its node, when it started
	name     string      // if the engine started it
	parkedOn string
	Group    *sync.WaitGroup // that it last waited for
	Call     faults.Call
	DiskCall uint32 // its Points at its last call on a simulated disk

	background   bool
	InGlobalOnce bool       // the goroutine that it is starting is in the background
	Once         *sync.Once // the last long-lived one whose function it called
}

// State says where a task is.
type State uint8

const (
	Runnable State = iota // in the queue
	Running               // it holds the token
	Visiting              // stopped at a point while the root works; it goes on next
	Blocked               // in the runtime, on a channel for instance
	Parked                // in the engine, until that wakes it
	Held                  // it could run, but its node is paused
	Done
)

// Of returns the task that the runtime knows.
func Of(t *rt.Task) *Task { return (*Task)(unsafe.Pointer(t)) }

// State returns where the task is.
func (t *Task) State() State { return t.state }

// Runnable reports whether the task is in the queue.
func (t *Task) Runnable() bool { return t.state == Runnable }

// Waiting reports whether the task needs something to wake it.
func (t *Task) Waiting() bool { return t.state == Blocked || t.state == Parked }

// Parked reports whether that is the engine, rather than the runtime.
func (t *Task) Parked() bool { return t.state == Parked }

// Done reports whether the task has exited or was killed.
func (t *Task) Done() bool { return t.state == Done }

// IsChecker reports whether the task evaluates invariants.
func (t *Task) IsChecker() bool { return t.Locks.ID == trace.World }

// InBackground reports whether the task is no leak: init or a long-lived Once started it, or an ancestor.
func (t *Task) InBackground() bool { return t.background }

// Home returns the life of its node in which the task started, or nil.
func (t *Task) Home() *nodes.Life { return t.home }

// Life returns the process that a task which is not done belongs to.
func (t *Task) Life() *nodes.Life { return t.Node.OwnLife() }

// Awaits reports whether a Blocked task waits for a timer, and for a channel that was made outside the world.
func (t *Task) Awaits() (timer, foreign bool) {
	if t.state == Blocked {
		_, timer, foreign = rt.Waiting(&t.Task)
	}
	return timer, foreign
}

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
	return choice.Position{Kind: kind, Asker: t.Key, Point: t.Points, Nth: *t.questions(kind)}
}

// Asked counts a question of a kind.
func (t *Task) Asked(kind choice.Kind) { *t.questions(kind)++ }

func (t *Task) questions(kind choice.Kind) *uint32 {
	if t.askedAt != t.Points {
		t.asked, t.askedAt = [choice.NumKinds]uint32{}, t.Points
	}
	return &t.asked[kind]
}

// NumberQuestionsFrom sets that count, and returns what it was.
func (t *Task) NumberQuestionsFrom(kind choice.Kind, n uint32) (former uint32) {
	count := t.questions(kind)
	former, *count = *count, n
	return former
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
	if t.state == Parked {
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

// NumberChildrenFrom sets how many goroutines the task counts as having started, which decides their keys.
func (t *Task) NumberChildrenFrom(n uint32) { t.children = n }

// AimAt returns the address of an operation's object, as the hook gets it. A select has none, and its channels go in Chans.
func (t *Task) AimAt(op trace.Op, p unsafe.Pointer, n uintptr) uintptr {
	if !op.Is(trace.Selects) {
		t.Atomic = uint8(n)
		return rt.Address(p)
	}
	t.Chans = t.Chans[:0]
	for _, c := range unsafe.Slice((*[2]uintptr)(p), n) { // the runtime's scase: channel, element
		t.Chans = append(t.Chans, c[0])
	}
	return 0
}

// Arrive puts t before an operation.
func (t *Task) Arrive(op trace.Op, at *site.Site, addr uintptr) {
	t.Op, t.Site, t.Addr = op, at, addr
	t.Points++
}

// Reseed keeps a random draw that only a process's first run makes from shifting later steps' draws.
func (t *Task) Reseed() {
	t.seed += 1 << 32
	t.Noise = t.seed
}
