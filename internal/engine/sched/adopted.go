package sched

import "github.com/racelab/racelab/internal/model/trace"

// This file has what only adopted tests need.

// StandBack is Settle without a point before it, so a lone other goroutine gives the run no choice.
func (w *World) StandBack() { w.join(&w.waiters.settlers) }

// FailAt is Fail for an assertion that a test framework has kept to itself until now.
func (w *World) FailAt(at trace.Site, message string) {
	f := Assertion(message)
	f.Site = at
	w.assertionFailed(f)
}
