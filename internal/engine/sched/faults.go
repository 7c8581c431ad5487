package sched

import (
	"unsafe"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/engine/faults"
	"github.com/racelab/racelab/internal/engine/site"
	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/model/trace"
)

// Faults injects the faults that the program's probes and sim.PanicIn allow.
type Faults struct {
	w          *World
	conditions faults.Conditions
	atSteps    []func(*Task)
}

// Stop turns off the named faults, or all of them, for the rest of the run.
func (f *Faults) Stop(names ...string) {
	f.w.Enter()
	f.conditions.Stop(names)
	f.w.Leave()
}

// Count returns how often the named fault has happened in this run.
func (f *Faults) Count(name string) int {
	f.w.Enter()
	defer f.w.Leave()
	return f.conditions.Named(name).Hits
}

// fires asks whether the named fault happens now. Finding its site is slow, so that waits until it does.
func (f *Faults) fires(name string, at func() *site.Site) bool {
	w := f.w
	c := f.conditions.Named(name)
	w.effects.unnamed++
	if !f.conditions.MayFire(c) || w.ask(w.running, choice.Fault, c.Hash, name, 2, 0) == 0 {
		return false
	}
	f.hit(c)
	if w.observed {
		w.note(w.running, at(), trace.Step{Op: trace.OpFault, Text: name})
	}
	return true
}

// offerThrow may make t panic in place of op.
func (f *Faults) offerThrow(t *Task, op trace.Op, at *site.Site, frame unsafe.Pointer) {
	// A throw in place of an unlock, or once a goroutine has started, could not happen in Go.
	if frame == nil || f.w.over || op.Is(trace.Releases) {
		return
	}
	throw := t.call.Update(f.w.cfg.Throws, at, frame)
	if throw != nil && f.fires(throw.Pattern, func() *site.Site { return at }) {
		value := t.call.Abort()
		rt.Leave()
		panic(value)
	}
}

const poolFault = "sync.Pool drops an item"

// dropsPooled asks whether the Get that t stands at finds its item gone. A
// dependency's pools are busy and well tried, so most runs spare them the choices.
func (f *Faults) dropsPooled(t *Task) bool {
	w := f.w
	if w.rules < choice.SecondRules || !t.Site.Own && !w.cfg.Points.Has(choice.LibraryPoints) {
		return false
	}
	if w.Choose(choice.Fault, poolFault, 2, 0) == 0 {
		return false
	}
	w.NoteFault(poolFault)
	return true
}
