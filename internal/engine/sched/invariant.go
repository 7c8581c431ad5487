package sched

import (
	"fmt"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/model/trace"
)

// checker evaluates invariants between steps, on a goroutine outside the trace.
// If that goroutine blocks it is killed, and a new one takes the next invariant.
type checker struct {
	invariants []invariant
	next       int
	task       *Task // &self, while it has a goroutine
	self       Task
}

type invariant struct {
	name string
	cond func() bool
	site *Site
}

// Invariant has cond checked between all later steps, until the cleanups have run.
func (w *World) Invariant(name string, cond func() bool) {
	rt.Enter()
	w.checker.invariants = append(w.checker.invariants, invariant{name, cond, callSite()})
	w.chores = true
	rt.Leave()
}

func (c *checker) reset() { empty(&c.invariants) }

func (c *checker) kill() {
	if t := c.task; t != nil {
		c.task = nil
		world.leaveLockQueue(t)
		if rt.Kill(&t.Task) {
			rt.ForgetWaiter(t.group)
		}
		t.state = done
		world.releaseLocks(func(holder *Task) bool { return holder == t })
	}
}

func (w *World) checkInvariants() {
	c, shared := &w.checker, *w.shared
	w.chores = true // so that Park comes back here
	for c.next = 0; c.next < len(c.invariants) && !w.over; {
		if c.task == nil {
			c.self = Task{ID: trace.World, Site: nowhere}
			rt.Bind(&c.self.Task, w.start(evaluateInvariants))
			c.task = &c.self
		}
		t := c.task
		t.state, w.running, w.grace = running, t, stepsAfterFailure
		why := rt.Switch(&t.Task)
		w.running = &w.root
		w.admit(&w.root, nowhere)
		switch {
		case why == rt.Abandoned:
			w.failStuck(t, w.watch.stack(), w.watch.computing)
		case why == rt.Exited:
			c.task = nil
		case t.state != visiting:
			c.kill()
		}
	}
	w.shared.Wrote, w.shared.ReadClock = shared.Wrote, shared.ReadClock
	w.shared.Countdown, w.shared.Readings = shared.Countdown, shared.Readings
}

func evaluateInvariants() {
	w := &world
	c := &w.checker
	rt.Blind()
	for {
		for c.next < len(c.invariants) {
			inv := c.invariants[c.next]
			c.next++
			if !inv.cond() {
				rt.Enter()
				w.fail(&trace.Failure{Kind: trace.Assertion, Site: inv.site.Site, Message: fmt.Sprintf("invariant does not hold: %s", inv.name)})
				w.stop()
			}
		}
		rt.Enter()
		c.task.state = visiting
		rt.Switch(&w.root.Task)
		rt.Leave()
	}
}
