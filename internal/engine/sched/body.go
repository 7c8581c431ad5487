package sched

import (
	"time"
	"unsafe"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/engine/site"
	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/model/trace"
)

// Body takes the test's function through its phases.
type Body struct {
	w     *World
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

func (b *Body) start() { b.task = b.w.spawn(&b.w.root, nil, "main", runBody) }

// exited is called when the task has ended before its cleanups did. A failure
// or a skip would have ended the run first, so in the body that is a bare Goexit.
func (b *Body) exited() {
	if b.phase == inBody && b.w.rules >= choice.SecondRules {
		b.w.Verdict.fail(failureAt(b.left, trace.Panic, trace.BodyExited))
		return
	}
	b.resumeCleanups()
}

// resumeCleanups goes on in a new goroutine, after the last one called Goexit or was killed.
func (b *Body) resumeCleanups() {
	rt.Acquire(nil)
	b.task = b.w.spawn(&b.w.root, nil, "cleanup", runCleanups)
}

// runBody and runCleanups are not methods, which a go statement would have to allocate.
func runBody() {
	returned := false
	defer func() {
		if !returned && !world.over {
			rt.Enter()
			world.Body.left = site.Here()
			rt.Leave()
		}
	}()
	world.globals.boot()
	world.cfg.Body()
	returned = true
	runCleanups()
}

func runCleanups() {
	b := &world.Body
	for f := b.nextCleanup(); f != nil; f = b.nextCleanup() {
		rt.RaceAcquire(unsafe.Pointer(b))
		f()
	}
}

func (b *Body) nextCleanup() (f func()) {
	b.returnPoint()
	b.w.Enter()
	b.phase = inCleanups
	switch {
	case len(b.firstCleanups) > 0:
		f = pop(&b.firstCleanups)
	case len(b.cleanups) > 0:
		f = pop(&b.cleanups)
	}
	if f == nil {
		b.phase = cleanedUp
	}
	b.w.Leave()
	return f
}

func pop(stack *[]func()) func() {
	last := len(*stack) - 1
	f := (*stack)[last]
	(*stack)[last] = nil
	*stack = (*stack)[:last]
	return f
}

func (b *Body) hasCleanups() bool { return len(b.cleanups)+len(b.firstCleanups) > 0 }

// Cleanup registers f to run after the body, last first, even if the run fails.
func (b *Body) Cleanup(f func()) { b.register(&b.cleanups, f) }

// OnReturn is Cleanup for what must come before every cleanup.
func (b *Body) OnReturn(f func()) { b.register(&b.firstCleanups, f) }

func (b *Body) register(stack *[]func(), f func()) {
	rt.RaceRelease(unsafe.Pointer(b))
	b.w.Enter()
	*stack = append(*stack, f)
	b.w.Leave()
}

// StopClockAtEnd gives the goroutines that outlive the cleanups no time to finish, as synctest does.
func (b *Body) StopClockAtEnd() {
	rt.Enter()
	b.clockStops = true
	rt.Leave()
}

// Returned reports whether the body has returned or was stopped.
func (b *Body) Returned() bool { return b.phase != inBody }

// Finished reports whether its cleanups have too, or the run has failed.
func (b *Body) Finished() bool { return b.w.over || b.phase >= cleanedUp }

func (b *Body) beginDraining() {
	w := b.w
	b.phase = draining
	b.drainUntil = rt.Time() + int64(drainTime)
	b.drainAdvances = drainAdvances
	if w.cfg.AllowLeaks {
		b.drainAdvances = allowedLeakAdvances
		w.meter.AllowOnly(allowedLeakSteps)
	}
	w.Nodes.stopAll()
	w.Invariants.kill()
	w.Invariants.retire()
	w.admit(&w.root, site.Nowhere)
}

// nextHorizon returns how far the clock may go in its next advance, and counts that.
func (b *Body) nextHorizon() int64 {
	if b.phase != draining {
		return forever
	}
	b.drainAdvances--
	if b.drainAdvances < 0 {
		return 0
	}
	if !b.clockStops {
		return b.drainUntil
	}
	if e := b.w.Clock.events.Next(); e != nil && e.When() <= b.drainUntil { // such as a packet in flight
		return e.When()
	}
	return rt.Time()
}

// returnPoint comes between the body, or a cleanup, and what ends with it: the
// context, the nodes and the invariants. Other goroutines get their time afterwards anyway.
func (b *Body) returnPoint() {
	w := b.w
	if w.rules < choice.SecondRules || len(w.Nodes.all)+len(w.Invariants.all) == 0 && !b.hasCleanups() {
		return
	}
	rt.Enter()
	t := w.running
	w.admit(t, site.Nowhere)
	if w.queue.head != nil {
		w.point(t, trace.OpReturn, site.Nowhere, 0, nil)
	}
	rt.Leave()
}
