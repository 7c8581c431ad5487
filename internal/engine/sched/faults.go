package sched

import (
	"iter"
	"slices"
	"unsafe"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/engine/faults"
	"github.com/racelab/racelab/internal/engine/site"
	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/model/trace"
)

// This file injects the faults that have names: those of probes, of sim.PanicIn and of devices.

// StopFaults turns off the named ones, or all of them, for the rest of the run.
func (w *World) StopFaults(names ...string) {
	w.Enter()
	w.conditions.Stop(names)
	w.Leave()
}

// FaultCount returns how often the named fault has happened in this run.
func (w *World) FaultCount(name string) int {
	w.Enter()
	defer w.Leave()
	return w.conditions.Named(name).Hits
}

// OfferFault returns which of n forms the named fault takes now, from 1, or 0 if it does not happen. The caller is inside Enter.
func (w *World) OfferFault(name string, n uint64) uint64 {
	c := w.conditions.Named(name)
	if !w.conditions.MayFire(c) {
		return 0
	}
	return w.log.Ask(w.Running(), choice.Fault, Label{Text: name, Hash: c.Hash}, n+1, 0)
}

// FaultIsOff is for what a fault that the test asked for may bring with it, such as a power
// loss's lost writes. Only its own name turns that off. The caller is inside Enter.
func (w *World) FaultIsOff(name string) bool { return w.conditions.IsOff(name) }

// FaultHappened counts the named fault. The caller is inside Enter.
func (w *World) FaultHappened(name string) {
	if !w.log.Closed() {
		w.hit(w.conditions.Named(name))
	}
}

// ChaosFault returns the count of a kind of fault that Chaos may cause. Feedback does not hear of it. The caller is inside Enter.
func (w *World) ChaosFault(name string) *faults.Condition { return w.conditions.OfChaos(name) }

// hit counts a condition that holds, or a fault that fires.
func (w *World) hit(c *faults.Condition) {
	c.Hits++
	if l := w.log.Listener(); l != nil {
		l.Hit(c.Hash, c.Hits)
	}
}

// Salt is a number that the run's noise decides, for what varies between runs and is no choice.
func (w *World) Salt() uint64 { return choice.Mix(w.cfg.Noise + choice.Golden) }

// LocksOf yields the locks that t holds, other than for reading. The caller is inside Enter.
func (w *World) LocksOf(t *Task) iter.Seq[unsafe.Pointer] { return w.locks.HeldBy(&t.Locks) }

// offers are of the faults that may strike at any step.
type offers struct {
	all          []*func(*Task)
	afterOutward bool // the last step that had them acted on a node or a device
}

// AtSteps has offer called, until stop is, when a task is about to take a step other than
// a plain access. It may park the task, or crash or pause its node. Both callers are inside Enter.
//
// A replay has it called at every such step. A search has it called at each trace.Outward step and the
// next, and otherwise at a sample of each line's visits. So a call that injects nothing must not
// change which questions later ones ask.
func (w *World) AtSteps(offer func(*Task)) (stop func()) {
	o := &w.offers
	o.all = append(o.all, &offer)
	w.gate.BeginOffers()
	return func() { // in a new list, since a paused task may be half-way through this one
		o.all = slices.DeleteFunc(slices.Clone(o.all), func(other *func(*Task)) bool { return other == &offer })
		if len(o.all) == 0 {
			o.afterOutward = false
			w.gate.EndOffers()
		}
	}
}

// Thin is that of choices.Log, for an offer.
func (w *World) Thin(odds float64) (factor float64) { return w.log.Thin(odds) }

// firstOffer numbers the questions of offers apart, so that leaving them out moves no others.
const firstOffer = 100

func (w *World) offerFaults(t *Task) {
	o, op := &w.offers, t.Op
	switch {
	case len(o.all) == 0 || t.Site.InLibrary || op.Is(trace.Accesses|trace.Resumes):
		return
	case !op.Is(trace.Outward) && !o.afterOutward && w.log.Interest() != nil && !w.gate.Samples(t.Site):
		return
	}
	o.afterOutward = op.Is(trace.Outward)
	asked := t.NumberQuestionsFrom(choice.Fault, firstOffer)
	for _, offer := range o.all {
		(*offer)(t)
		t.Op = op // a pause has made it OpResume
	}
	t.NumberQuestionsFrom(choice.Fault, asked)
}

// fires asks whether the named fault happens now. Finding its site is slow, so that waits until it does.
func (w *World) fires(name string, at func() *site.Site) bool {
	w.gate.TouchedAny()
	if w.OfferFault(name, 1) == 0 {
		return false
	}
	w.FaultHappened(name)
	if w.Observed() {
		w.log.Note(w.Running(), at(), trace.Step{Op: trace.OpFault, Text: name})
	}
	return true
}

// offerThrow may make t panic in place of op.
func (w *World) offerThrow(t *Task, op trace.Op, at *site.Site, frame unsafe.Pointer) {
	// A throw in place of an unlock, or once a goroutine has started, could not happen in Go.
	if frame == nil || w.log.Closed() || op.Is(trace.Releases) {
		return
	}
	throw := t.Call.Update(w.cfg.Throws, at, frame)
	if throw != nil && w.fires(throw.Pattern, func() *site.Site { return at }) {
		value := t.Call.Abort()
		rt.Leave()
		panic(value)
	}
}

const poolFault = "sync.Pool drops an item"

// dropsPooled asks whether the Get that t stands at finds its item gone.
func (w *World) dropsPooled(t *Task) bool {
	if !w.gate.MayDropPooled(t) || w.Choose(choice.Fault, poolFault, 2, 0) == 0 {
		return false
	}
	w.NoteFault(poolFault)
	return true
}
