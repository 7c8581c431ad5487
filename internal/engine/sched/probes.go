package sched

import (
	"slices"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/model/choice"
	probehook "github.com/racelab/racelab/internal/model/hook"
	"github.com/racelab/racelab/internal/model/trace"
)

func init() { probehook.Engine = prober{} }

// condition is a probe.Sometimes, a probe.Fault or a PanicIn, by name.
type condition struct {
	name    string
	hash    uint64
	run     uint64 // the last in which it was seen
	hits    int    // in that run
	stopped bool
}

type probes struct {
	byName  map[string]*condition
	seen    []*condition // in this run
	run     uint64
	stopped bool
}

func (p *probes) begin() {
	if len(p.byName) > 10_000 { // names made from data must not pile up
		p.byName = nil
	}
	p.run++
	p.seen, p.stopped = p.seen[:0], false
}

func (w *World) condition(name string) *condition {
	p := &w.probes
	c := p.byName[name]
	if c == nil {
		if p.byName == nil {
			p.byName = map[string]*condition{}
		}
		c = &condition{name: name, hash: choice.HashString(name)}
		p.byName[name] = c
	}
	if c.run != p.run {
		c.run, c.hits, c.stopped = p.run, 0, slices.Contains(w.cfg.NoFaults, name)
		p.seen = append(p.seen, c)
	}
	return c
}

// CountConditions adds the last run to counts: 1 for each condition that it reached, 0 for each that it missed.
func CountConditions(counts map[string]int) {
	for _, c := range world.probes.seen {
		counts[c.name] += min(c.hits, 1)
	}
}

// fault asks whether the named fault happens now.
func (w *World) fault(name string, site func() *Site) bool {
	c, t := w.condition(name), w.running
	w.unseen++
	if c.stopped || w.probes.stopped || w.ask(t, choice.Fault, c.hash, name, 2, 0) == 0 {
		return false
	}
	if c.hits++; w.rec != nil {
		w.annotate(t, trace.OpFault, site(), name)
	}
	return true
}

// StopFaults turns off the named faults, or all of them, for the rest of the run.
func (w *World) StopFaults(names ...string) {
	rt.Enter()
	w.unseen++
	w.probes.stopped = w.probes.stopped || len(names) == 0
	for _, name := range names {
		w.condition(name).stopped = true
	}
	rt.Leave()
}

// Faults returns how often the named fault has happened in this run.
func (w *World) Faults(name string) int {
	rt.Enter()
	defer rt.Leave()
	w.unseen++
	return w.condition(name).hits
}

// prober is the engine's side of package probe.
type prober struct{}

func (prober) Fault(name string) (fires bool) {
	if rt.Inside() {
		rt.Enter()
		fires = world.fault(name, callSite)
		rt.Leave()
	}
	return fires
}

func (prober) Sometimes(name string, cond bool) {
	if rt.Inside() && !world.over {
		rt.Enter()
		if c := world.condition(name); cond {
			c.hits++
		}
		rt.Leave()
	}
}

func (prober) Always(name string, cond bool) {
	if !cond && rt.Inside() {
		world.Fail("probe.Always does not hold: " + name)
	}
}
