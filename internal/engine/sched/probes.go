package sched

import (
	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/engine/faults"
	"github.com/racelab/racelab/internal/engine/site"
	"github.com/racelab/racelab/internal/model/choice"
	probehook "github.com/racelab/racelab/internal/model/hook"
	"github.com/racelab/racelab/internal/model/trace"
)

func init() { rt.OfferProbes(probehook.Probes(probes{&world})) }

// probes is the engine's side of package probe.
type probes struct{ w *World }

func (p probes) Fault(name string) (fires bool) {
	if rt.Inside() {
		rt.Enter()
		fires = p.w.Faults.fires(name, site.CallSite)
		rt.Leave()
	}
	return fires
}

func (p probes) Sometimes(name string, cond bool) {
	if rt.Inside() && !p.w.over {
		rt.Enter()
		c := p.w.Faults.conditions.Named(name)
		if cond {
			p.w.Faults.hit(c)
		}
		rt.Leave()
	}
}

func (p probes) Always(name string, cond bool) {
	if !cond && rt.Inside() {
		p.w.Verdict.assertionFailed(trace.ProbeFalse, name)
	}
}

func (p probes) Maximize(name string, value int64) {
	if rt.Inside() && p.w.listener != nil {
		rt.Enter()
		p.w.listener.Scored(choice.HashString(name), value)
		rt.Leave()
	}
}

// hit counts a condition that holds, or a fault that fires.
func (f *Faults) hit(c *faults.Condition) {
	c.Hits++
	if l := f.w.listener; l != nil {
		l.Hit(c.Hash, c.Hits)
	}
}
