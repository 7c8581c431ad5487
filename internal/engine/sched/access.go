package sched

import (
	"unsafe"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/engine/site"
	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/model/trace"
)

// This file handles plain memory accesses, and loops that have no points of their own.

const (
	mostAccessPoints  = 200_000 // per run; later accesses are not points
	mostHeardAccesses = 100_000 // by a Listener; fewer than can be points, so that it has stopped when they do
	accessesPerSpin   = 1 << 19 // about a millisecond of them
	readingsPerSpin   = 1 << 10 // of the clock

	nilPage = 1 << 16 // a lower address is a nil pointer's field, and no object
)

// accessBudget decides which plain accesses the hook hears of: each, while they
// are points or may throw, and otherwise one after a long stretch.
type accessBudget struct {
	left    int  // that may yet be points
	unheard int  // that a Listener may yet hear of
	hookAll bool // left > 0, unheard > 0 or there are throws, and the run is not over
	stretch int  // accesses since the last point, counted here only while hookAll
}

func newAccessBudget(cfg *Config) (b accessBudget) {
	if cfg.Points.Has(choice.AccessPoints) && !rt.RaceEnabled { // the detector reports what those points would show
		b.left = mostAccessPoints
	}
	b.hookAll = b.left > 0 || len(cfg.Throws) > 0
	return b
}

// refill starts a new stretch.
func (b *accessBudget) refill(shared *rt.State) {
	shared.Countdown, shared.Readings = accessesPerSpin, readingsPerSpin
	b.stretch = 0
	if b.hookAll {
		shared.Countdown = 0
	}
}

// access is called for the plain access that ends the countdown.
func (w *World) access(t *Task, op trace.Op, addr uintptr, frame unsafe.Pointer) {
	at := site.Of(site.Caller(frame), site.Direct)
	if w.accesses.hookAll {
		w.shared.Countdown = 0
		w.accesses.stretch++
		if w.accesses.unheard > 0 && w.tellListener(op, at, addr) {
			return
		}
		if w.accesses.stretch <= accessesPerSpin {
			w.accessPoint(t, op, at, addr, frame)
			return
		}
	}
	if at != nil { // else the next access in the program's code takes its place
		w.spin(t, at, w.meter.SpinWeight(w.shared.Wrote), frame)
	}
}

// tellListener reports whether the listener is the only one to care about the access.
func (w *World) tellListener(op trace.Op, at *site.Site, addr uintptr) bool {
	b := &w.accesses
	if at != nil && addr >= nilPage && w.running != w.Invariants.task {
		w.listener.Accessed(at, op, addr)
	}
	b.unheard--
	if b.left > 0 || len(w.cfg.Throws) > 0 {
		return false
	}
	if b.unheard == 0 { // the stretch goes on as if nobody had listened
		b.hookAll, w.shared.Countdown = false, accessesPerSpin-b.stretch
	}
	return true
}

func (w *World) accessPoint(t *Task, op trace.Op, at *site.Site, addr uintptr, frame unsafe.Pointer) {
	throws := len(w.cfg.Throws) > 0
	switch {
	case at == nil || addr < nilPage || t == w.Invariants.task:
	case w.accesses.left == 0:
		w.Faults.offerThrow(t, op, at, frame)
	case w.live > 1 || throws || w.Clock.stallBudget > 0:
		w.accesses.left--
		w.accesses.hookAll = w.accesses.left > 0 || throws
		w.midStatementPoint(t, op, at, addr, frame)
	default:
		w.effects.unnamed++
	}
}

// spin is a point in a loop that has none of its own. It counts as many idle steps.
func (w *World) spin(t *Task, at *site.Site, weight int, frame unsafe.Pointer) {
	if dog.Alarmed() && t != w.Invariants.task {
		w.Verdict.stuck(t, site.Here(), true)
	}
	w.meter.Spun(weight)
	w.point(t, trace.OpSpin, at, 0, frame)
}
