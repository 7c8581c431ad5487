package sched

import (
	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/engine/site"
	"github.com/racelab/racelab/internal/model/choice"
	probehook "github.com/racelab/racelab/internal/model/hook"
	"github.com/racelab/racelab/internal/model/trace"
)

func init() { rt.OfferProbes(probehook.Probes(probes{})) }

// probes is the engine's side of package probe.
type probes struct{}

func (probes) Fault(name string) (fires bool) {
	if w := Current(); w != nil {
		rt.Enter()
		fires = w.fires(name, site.CallSite)
		rt.Leave()
	}
	return fires
}

func (probes) Sometimes(name string, cond bool) {
	if w := Current(); w != nil && !w.log.Closed() {
		rt.Enter()
		if c := w.conditions.Named(name); cond {
			w.hit(c)
		}
		rt.Leave()
	}
}

func (probes) Always(name string, cond bool) {
	if w := Current(); w != nil && !cond {
		f := Assertion(name)
		f.Reason = trace.ProbeFalse
		w.assertionFailed(f)
	}
}

func (probes) Maximize(name string, value int64) {
	if w := Current(); w != nil && w.log.Listener() != nil {
		rt.Enter()
		w.log.Listener().Scored(choice.HashString(name), value)
		rt.Leave()
	}
}
