package sched

import (
	"time"
	"unsafe"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/engine/site"
	"github.com/racelab/racelab/internal/engine/timers"
	"github.com/racelab/racelab/internal/model/trace"
)

// body takes the test's function through its phases.
type body struct {
	phase phase
	task  *Task // runs the function, then the cleanups

	left site.Stack // where the function was when it ended without returning

	// Two stacks. No cleanup runs while firstCleanups has any.
	firstCleanups []func()
	cleanups      []func()

	// What the other goroutines have left while draining.
	drainUntil    int64
	drainAdvances int
	clockStops    bool // they get no time, except for what devices have under way
}

type phase uint8

const (
	inBody phase = iota
	inCleanups
	cleanedUp // the root has yet to notice
	draining  // the remaining goroutines get a bounded time to finish
)

// What goroutines get, after the body and its cleanups, before they are leaks.
const (
	drainTime     = 10 * time.Minute
	drainAdvances = 10_000 // of the clock, which a fast ticker would otherwise make for minutes

	// Where leaks are no failure, draining only looks for a last panic, and is kept short.
	allowedLeakAdvances = 100
	allowedLeakSteps    = 100_000
)

func (w *World) startBody() { w.body.task = w.spawn(&w.tasks.Root, nil, "main", runBody) }

// bodyExited is called when the task has ended before its cleanups did. A failure
// or a skip would have ended the run first, so in the body that is a bare Goexit.
func (w *World) bodyExited() {
	if w.body.phase == inBody {
		w.fail(failureAt(w.body.left, trace.Panic, trace.BodyExited))
		return
	}
	w.resumeCleanups()
}

// resumeCleanups goes on in a new goroutine, after the last one called Goexit or was killed.
func (w *World) resumeCleanups() {
	rt.Acquire(nil)
	w.body.task = w.spawn(&w.tasks.Root, nil, "cleanup", runCleanups)
}

// runBody and runCleanups are not methods, which a go statement would have to allocate.
func runBody() {
	returned := false
	defer func() {
		if !returned && !world.log.Closed() {
			rt.Enter()
			world.body.left = site.Here()
			rt.Leave()
		}
	}()
	world.boot()
	world.cfg.Body()
	returned = true
	runCleanups()
}

func runCleanups() {
	w := &world
	for f := w.nextCleanup(); f != nil; f = w.nextCleanup() {
		rt.RaceAcquire(unsafe.Pointer(&w.body))
		f()
	}
}

func (w *World) nextCleanup() (f func()) {
	w.returnPoint()
	w.Enter()
	w.body.phase = inCleanups
	switch {
	case len(w.body.firstCleanups) > 0:
		f = pop(&w.body.firstCleanups)
	case len(w.body.cleanups) > 0:
		f = pop(&w.body.cleanups)
	}
	if f == nil {
		w.body.phase = cleanedUp
	}
	w.Leave()
	return f
}

func pop(stack *[]func()) func() {
	last := len(*stack) - 1
	f := (*stack)[last]
	(*stack)[last] = nil
	*stack = (*stack)[:last]
	return f
}

func (b *body) hasCleanups() bool { return len(b.cleanups)+len(b.firstCleanups) > 0 }

// Cleanup registers f to run after the body, last first, even if the run fails.
func (w *World) Cleanup(f func()) { w.register(&w.body.cleanups, f) }

// OnReturn is Cleanup for what must come before every cleanup.
func (w *World) OnReturn(f func()) { w.register(&w.body.firstCleanups, f) }

func (w *World) register(stack *[]func(), f func()) {
	rt.RaceRelease(unsafe.Pointer(&w.body))
	w.Enter()
	*stack = append(*stack, f)
	w.Leave()
}

// StopClockAtEnd gives the goroutines that outlive the cleanups no time to finish, as synctest does.
func (w *World) StopClockAtEnd() {
	rt.Enter()
	w.body.clockStops = true
	rt.Leave()
}

// BodyReturned reports whether the body has returned or was stopped.
func (w *World) BodyReturned() bool { return w.body.phase != inBody }

// BodyFinished reports whether its cleanups have too, or the run has failed.
func (w *World) BodyFinished() bool { return w.log.Closed() || w.body.phase >= cleanedUp }

func (w *World) beginDraining() {
	w.body.phase = draining
	w.allowDraining()
	if w.cfg.AllowLeaks {
		w.body.drainAdvances = allowedLeakAdvances
		w.gate.AllowOnly(allowedLeakSteps)
	}
	w.stopNodes()
	w.killChecker()
	w.invariants.retire()
	w.noteWhetherOrderMatters()
	w.admitForRoot()
}

func (w *World) allowDraining() {
	w.body.drainUntil, w.body.drainAdvances = rt.Time()+int64(drainTime), drainAdvances
}

// nextHorizon returns how far the clock may go in its next advance, and counts that.
func (w *World) nextHorizon() int64 {
	if w.body.phase != draining {
		return timers.Forever
	}
	w.body.drainAdvances--
	if w.body.drainAdvances < 0 {
		return 0
	}
	if !w.body.clockStops {
		return w.body.drainUntil
	}
	if e := w.Clock.NextEvent(); e != nil && e.When() <= w.body.drainUntil { // such as a packet in flight
		return e.When()
	}
	return rt.Time()
}

// returnPoint comes between the body, or a cleanup, and what ends with it: the
// context, the nodes and the invariants. Other goroutines get their time afterwards anyway.
func (w *World) returnPoint() {
	if len(w.Nodes())+len(w.invariants.all) == 0 && !w.body.hasCleanups() {
		return
	}
	rt.Enter()
	t := w.Running()
	w.admit(t, site.Nowhere)
	if w.tasks.Next() != nil {
		w.point(t, trace.OpReturn, site.Nowhere, 0, nil)
	}
	rt.Leave()
}
