package sched

import (
	"slices"
	"unsafe"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/engine/finalizers"
	"github.com/racelab/racelab/internal/engine/objects"
	"github.com/racelab/racelab/internal/engine/site"
	"github.com/racelab/racelab/internal/engine/tasks"
	"github.com/racelab/racelab/internal/model/trace"
)

// This file decides when the program's finalizers and cleanups run.

const (
	collectionFault = "an early collection"

	// Each collection is a real one, so a run gets only so many as faults, and so many rounds to end a wait.
	mostCollectionFaults, mostLastCollections = 2, 8
)

type collector struct {
	table        finalizers.Table
	offering     bool
	faults, last int
}

// finalize takes over a call of the program's about a finalizer or a cleanup, and reports whether it has.
func (w *World) finalize(t *Task, f *rt.Finalizer, frame unsafe.Pointer) bool {
	c := &w.collector
	switch image := w.globals.image; {
	case f.Func == nil && f.Cleanup == nil:
		c.table.Remove(f.Object, f.ID)
		return true
	case site.Of(frame, site.Direct) == nil:
		return false
	case f.Packed: // whether its neighbours live depends on the process
		w.judge.Used(trace.Finalizers)
		return true
	case !w.log.Traces(t) || image != nil && image.Holds(uintptr(f.Object)):
		return true
	}
	if c.table.Crowded() {
		w.collect()
	}
	if !c.table.Add(*f, t.Life()) {
		w.failHere(trace.Panic, trace.FatalError, "runtime.SetFinalizer: finalizer already set")
	}
	if w.gate.TouchedAny(); !c.offering {
		c.offering = true
		w.AtSteps(func(*Task) {
			if c.table.Any() && w.OfferCollection() {
				w.collect()
			}
		})
		w.gate.EndCalm()
	}
	return true
}

// OfferCollection asks whether the collector runs now, unbidden. The caller is inside Enter.
func (w *World) OfferCollection() bool {
	if w.collector.faults == mostCollectionFaults || w.OfferFault(collectionFault, 1) == 0 {
		return false
	}
	w.collector.faults++
	w.FaultHappened(collectionFault)
	w.NoteFault(collectionFault)
	return true
}

// collectOnRequest is runtime.GC. Its point ends the caller's last step, whose object observers may hold.
func (w *World) collectOnRequest(t *Task, frame unsafe.Pointer) {
	if w.collector.table.Any() && w.log.Traces(t) {
		w.point(t, trace.OpCall, site.OrNowhere(site.Of(frame, site.AnyLibrary)), 0, nil)
		w.collect()
	}
}

// collectAtLast reports whether a finalizer may yet end what looks like a leak or a deadlock. Go collects every two minutes.
func (w *World) collectAtLast() bool {
	c := &w.collector
	if !c.table.Any() || c.last == mostLastCollections || w.log.Closed() {
		return false
	}
	c.last++
	return w.collect() > 0
}

// CollectAlso runs the collector, which looks at some more finalizers this once. It returns when those
// that are due have run in the caller's process. restore is called as soon as each has its object back.
func (w *World) CollectAlso(more []*finalizers.Entry, restore func()) {
	waiter, left := w.Running(), 0
	for _, e := range more {
		run := e.Run
		e.Life, e.Run = waiter.Life(), func(object unsafe.Pointer) {
			run(object)
			w.Enter()
			left--
			w.Wake(waiter)
			w.Leave()
		}
	}
	due := w.findDue(more)
	restore()
	for _, e := range due {
		if slices.Contains(more, e) {
			left++
		}
	}
	for w.startFinalizers(due); left > 0; {
		w.Park("the collector")
	}
}

func (w *World) collect() int {
	due := w.findDue(nil)
	w.startFinalizers(due)
	return len(due)
}

// findDue first has the engine let go of the program's objects, some of which only a recorded run holds.
func (w *World) findDue(more []*finalizers.Entry) []*finalizers.Entry {
	w.log.Note(&w.tasks.Root, site.Nowhere, trace.Step{Op: trace.OpLog, Text: "the collector runs"})
	w.gate.TouchedAny()
	objects.WeakenAll()
	rt.DropStoppedTimers()
	if image := w.globals.image; image != nil {
		image.DropStaleValues()
	}
	for _, t := range w.tasks.All() {
		if t.Poll.Forget(); t.State() != tasks.Blocked {
			t.Group = nil
		}
		if rt.RaceEnabled && !t.Done() { // a finalizer comes after every use of its object
			rt.Release(&t.Task, nil)
		}
	}
	return w.collector.table.Collect(more)
}

// startFinalizers gives each process one goroutine for them, as Go does.
func (w *World) startFinalizers(due []*finalizers.Entry) {
	for len(due) > 0 {
		life := due[0].Life
		var own []*finalizers.Entry
		due = slices.DeleteFunc(due, func(e *finalizers.Entry) bool {
			if e.Life == life {
				own = append(own, e)
			}
			return e.Life == life
		})
		w.spawn(&w.tasks.Root, life, "finalizers", func() {
			rt.RaceAcquire(nil)
			for _, e := range own {
				run, object := e.Run, e.Object
				e.Run, e.Object = nil, nil // what the object leads to may be due next
				run(object)
			}
		})
	}
}
