// Package faults keeps track of what a run may inject and should reach:
// probe.Fault points, probe.Sometimes conditions, sim.PanicIn patterns and the faults of devices.
package faults

import (
	"slices"

	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/model/trace"
)

// Condition is one of those, by name.
type Condition struct {
	Hash uint64
	Hits int // in this run

	name    string
	run     uint64 // the last in which it was seen
	stopped bool

	isFault, ofChaos bool // in this run; see trace.Condition
}

// mostNames keeps names that are made from data from piling up over the runs.
const mostNames = 10_000

// Conditions holds those of a process. It keeps them between runs, so that a run allocates nothing.
type Conditions struct {
	byName     map[string]*Condition
	seen       []*Condition // in this run
	run        uint64
	off        []string // from the start of this run
	allStopped bool
}

// BeginRun forgets the last run's hits. The named faults stay off in the next.
func (cs *Conditions) BeginRun(off []string) {
	if len(cs.byName) > mostNames {
		cs.byName = nil
	}
	*cs = Conditions{byName: cs.byName, seen: cs.seen[:0], run: cs.run + 1, off: off}
}

// Named returns a condition, and notes that this run has come to it.
func (cs *Conditions) Named(name string) *Condition {
	c := cs.byName[name]
	if c == nil {
		if cs.byName == nil {
			cs.byName = map[string]*Condition{}
		}
		c = &Condition{name: name, Hash: choice.HashString(name)}
		cs.byName[name] = c
	}
	if c.run != cs.run {
		c.run = cs.run
		c.Hits, c.isFault, c.ofChaos = 0, false, false
		c.stopped = slices.Contains(cs.off, name)
		cs.seen = append(cs.seen, c)
	}
	return c
}

// OfChaos is Named for a kind of fault that Chaos may cause.
func (cs *Conditions) OfChaos(name string) *Condition {
	c := cs.Named(name)
	c.ofChaos = true
	return c
}

// MayFire reports whether a fault that the run has come to is still on.
func (cs *Conditions) MayFire(c *Condition) bool {
	c.isFault = true
	return !c.stopped && !cs.allStopped
}

// IsOff reports whether a fault that the run has come to was turned off by its name.
func (cs *Conditions) IsOff(name string) bool {
	c := cs.byName[name]
	if stopped := c != nil && c.run == cs.run && c.stopped; !stopped && !slices.Contains(cs.off, name) {
		return false
	}
	return !cs.MayFire(cs.Named(name))
}

// Stop turns off the named faults, or all of them, for the rest of the run.
func (cs *Conditions) Stop(names []string) {
	cs.allStopped = cs.allStopped || len(names) == 0
	for _, name := range names {
		cs.Named(name).stopped = true
	}
}

// Count adds the last run to counts.
func (cs *Conditions) Count(counts trace.Conditions) {
	for _, c := range cs.seen {
		counts.Add(c.name, trace.Condition{Runs: min(c.Hits, 1), IsFault: c.isFault, OfChaos: c.ofChaos})
	}
}
