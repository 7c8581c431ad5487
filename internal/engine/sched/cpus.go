package sched

import (
	"unsafe"

	"github.com/racelab/racelab/internal/engine/site"
)

// This file decides how many CPUs a process sees.

const cpuFault = "few CPUs"

// usualCPUs is also the most that a process sees, so that nothing which was sized elsewhere is too small.
const usualCPUs = 4

type cpus struct{ count, procs int }

// cpusOf returns those of the running task's process. Only the program's own call can have the seed decide.
func (w *World) cpusOf(t *Task, byProgram bool) *cpus {
	// A Once may run in a process's first run alone, and what it sizes stays.
	if !byProgram || t.Indivisible > 0 && w.globals.image == nil || !w.log.Traces(t) {
		return &cpus{usualCPUs, usualCPUs}
	}
	c := w.cpus[t.Life()]
	if c == nil {
		count := usualCPUs
		if few := int(w.OfferFault(cpuFault, usualCPUs-1)); few > 0 {
			count = few
			w.FaultHappened(cpuFault)
			w.NoteFault("%s: the process has %d", cpuFault, few)
		}
		if c = (&cpus{count, count}); w.cpus == nil {
			w.cpus = map[*Life]*cpus{}
		}
		w.cpus[t.Life()] = c
	}
	return c
}

// CPUs returns what runtime.NumCPU and GOMAXPROCS give in the caller's process. The caller is inside Enter.
func (w *World) CPUs() (count, procs int) {
	c := w.cpusOf(w.Running(), true)
	return c.count, c.procs
}

// serveCPUs is runtime.NumCPU, or else runtime.GOMAXPROCS(n).
func (w *World) serveCPUs(t *Task, isProcs bool, n int, frame unsafe.Pointer) int {
	w.gate.TouchedAny()
	c := w.cpusOf(t, site.Of(frame, site.Direct) != nil)
	if !isProcs {
		return c.count
	}
	former := c.procs
	if n > 0 {
		c.procs = n
	}
	return former
}
