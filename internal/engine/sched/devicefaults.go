package sched

import (
	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/model/trace"
)

// This file lets devices inject faults that tests can name as they do a probe.Fault. Callers are inside Enter.

// Offer returns which of n forms the named fault takes now, from 1, or 0 if it does not happen.
func (f *Faults) Offer(name string, n uint64) uint64 {
	c := f.conditions.Named(name)
	if !f.conditions.MayFire(c) {
		return 0
	}
	return f.w.ask(f.w.running, choice.Fault, c.Hash, name, n+1, 0)
}

// Happened counts the named fault.
func (f *Faults) Happened(name string) {
	if !f.w.over {
		f.hit(f.conditions.Named(name))
	}
}

// Salt is a number that the run's noise decides, for what varies between runs and is no choice.
func (f *Faults) Salt() uint64 { return choice.Mix(f.w.cfg.Noise + choice.Golden) }

// AtSteps has offer called, from now on, whenever a node's task is about to take
// a step other than a plain access. It may crash or pause that node.
func (f *Faults) AtSteps(offer func(*Task)) {
	f.atSteps = append(f.atSteps, offer)
	f.w.extras = true
	f.w.straight = false
}

func (f *Faults) offerAtStep(t *Task) {
	op := t.Op
	if t.Node == nil || t.Site.InLibrary || op.Is(trace.Accesses|trace.Resumes) {
		return
	}
	for _, offer := range f.atSteps {
		offer(t)
		t.Op = op // a pause has made it OpResume
	}
}
