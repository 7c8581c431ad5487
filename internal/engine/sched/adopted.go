package sched

import (
	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/model/trace"
)

// This file serves adopted tests, which were written for go test and testing/synctest.

// Finish ends the run as a process's exit would: what is left neither runs nor leaks.
func (w *World) Finish() {
	rt.Enter()
	w.stop()
	rt.Leave()
}

// Refuse ends the run because it needs something that a world lacks.
func (w *World) Refuse(why string) {
	rt.Enter()
	w.result.Unavailable = w.result.Unavailable || !w.over
	w.failHere(trace.Nondeterminism, why, callers())
	rt.Leave()
}

// NameRunning names the caller's goroutine in traces and reports.
func (w *World) NameRunning(name string) { w.running.name = name }

// StopStalls keeps time from passing while goroutines can run, for the rest of the run.
func (w *World) StopStalls() { w.stallBudget, w.stallWanted = 0, 0 }

// Retire ends the node and its timers from outside it. Unlike Crash, it is no fault.
func (n *Node) Retire() {
	rt.Enter()
	n.stop()
	rt.Leave()
}
