package sched

import (
	"time"
	"unsafe"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/engine/site"
	"github.com/racelab/racelab/internal/model/trace"
)

// View is all that a Strategy or an Observer sees of the world.
type View struct{ w *World }

// Runnable returns the tasks that could run, apart from the one that does.
func (v View) Runnable() []*Task { return v.w.queue.runnable }

// Default returns the runnable task that has waited longest.
func (v View) Default() *Task { return v.w.queue.head }

// Running returns the task that holds the token.
func (v View) Running() *Task { return v.w.running }

// Tasks returns every goroutine of the run, by ID.
func (v View) Tasks() []*Task { return v.w.tasks }

// Steps returns how many steps the run has taken.
func (v View) Steps() int { return v.w.steps }

// Now returns the virtual time since the run began.
func (v View) Now() time.Duration { return v.w.Now() }

// Expect says that a task is likely to run soon. It only warms the cache.
func (v View) Expect(id int) { v.w.queue.prefetch(id) }

// ForgoPreemption asks, from Strategy.Begin, for a run without calls of Point or
// Ready, and of Pick only where there is a choice. A run with stalls refuses.
func (v View) ForgoPreemption() bool {
	w := v.w
	w.noPreempt = w.cfg.Stalls == 0
	w.straight = w.noPreempt && !w.extras && w.cfg.Break == 0
	return w.noPreempt
}

// Listener hears how far a run gets. Its methods are on the hot path, and must not block.
type Listener interface {
	// Hit announces the nth time that a condition holds, or that a fault fires.
	Hit(name uint64, nth int)

	// Scored announces a call of probe.Maximize.
	Scored(name uint64, value int64)

	// Accessed comes before each of the run's first plain accesses in the user's code, whether or not it is a point.
	// One to the goroutine's own stack has the address 0.
	Accessed(at *site.Site, op trace.Op, addr uintptr)
}

// Listen, called from Strategy.Begin, has l hear of the run. That changes none of its steps.
func (v View) Listen(l Listener) {
	v.w.listener = l
	if !rt.RaceEnabled {
		v.w.accesses.unheard, v.w.accesses.hookAll = mostHeardAccesses, true
		v.w.shared.Locals = mostHeardAccesses
	}
}

// TrackLibrary has the world append to list, for the rest of the run, each
// lock, channel or atomic that library code uses between points.
func (v View) TrackLibrary(list *[]unsafe.Pointer) { v.w.effects.objects = list }

// Unseen changes whenever a step touches shared state that neither its Op nor
// TrackLibrary names.
func (v View) Unseen() uint64 {
	w := v.w
	// Without access points any step may have. Invariants, stalls and a lifelike clock can tell any two orders apart.
	if w.shared.Copied || w.accesses.left == 0 || len(w.Invariants.all) > 0 || w.Clock.stallBudget > 0 || w.cfg.Lifelike || w.meter.Forcing() {
		w.shared.Copied = false
		w.effects.unnamed++
	}
	return w.effects.unnamed
}

// effects tells exhaustive search what steps did besides their Op. That search
// is sound only if each change to state that two tasks share shows here.
type effects struct {
	objects *[]unsafe.Pointer // nil unless the strategy wants to know
	unnamed uint64            // counts the changes that have no object
}

// add notes an operation that is not a point.
func (e *effects) add(op trace.Op, object unsafe.Pointer) {
	switch {
	case e.objects == nil:
	case !op.Is(trace.HasObject):
		e.unnamed++
	case rt.Address(object) != 0:
		*e.objects = append(*e.objects, object)
	}
}
