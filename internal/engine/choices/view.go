package choices

import (
	"time"
	"unsafe"

	"github.com/racelab/racelab/internal/engine/points"
	"github.com/racelab/racelab/internal/engine/site"
	"github.com/racelab/racelab/internal/engine/tasks"
	"github.com/racelab/racelab/internal/engine/timers"
	"github.com/racelab/racelab/internal/model/trace"
)

// View is all that a Strategy or an Observer sees of the world.
type View struct {
	tasks *tasks.Table
	gate  *points.Gate
	log   *Log
}

// NewView returns the view of these parts.
func NewView(ts *tasks.Table, gate *points.Gate, log *Log) View { return View{ts, gate, log} }

// Runnable returns the tasks that could run, apart from the one that does.
func (v View) Runnable() []*tasks.Task { return v.tasks.Runnable() }

// Default returns the runnable task that has waited longest.
func (v View) Default() *tasks.Task { return v.tasks.Next() }

// Running returns the task that holds the token.
func (v View) Running() *tasks.Task { return v.tasks.Running() }

// Tasks returns every goroutine of the run, by ID.
func (v View) Tasks() []*tasks.Task { return v.tasks.All() }

// Steps returns how many steps the run has taken.
func (v View) Steps() int { return v.log.steps }

// Now returns the virtual time since the run began.
func (v View) Now() time.Duration { return timers.Now() }

// Listener hears how far a run gets. Its methods are on the hot path, and must not block.
type Listener interface {
	// Hit announces the nth time that a condition holds, or that a fault fires.
	Hit(name uint64, nth int)

	// Scored announces a call of probe.Maximize.
	Scored(name uint64, value int64)

	// Accessed comes before a plain access in the user's code, whether or not it is a point, within a budget.
	// One to the goroutine's own stack has the address 0.
	Accessed(at *site.Site, op trace.Op, addr uintptr)

	// Compared comes before the user's code compares two numbers or strings, after View.HearCompares and within a budget.
	Compared()
}

// Listen, called from Strategy.Begin, has l hear of the run. That changes none of its steps.
func (v View) Listen(l Listener) {
	v.log.listener = l
	v.gate.HearAccesses()
}

// HearCompares has the listener told of those, for the rest of the run.
func (v View) HearCompares() { v.gate.HearCompares() }

// TrackLibrary has the world append to list, for the rest of the run, each
// lock, channel or atomic that library code uses between points.
func (v View) TrackLibrary(list *[]unsafe.Pointer) { v.gate.TrackObjects(list) }

// Unseen changes whenever a step touches shared state that neither its Op nor
// TrackLibrary names.
func (v View) Unseen() uint64 { return v.gate.Unseen() }
