package sched

import (
	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/engine/locks"
	"github.com/racelab/racelab/internal/engine/site"
	"github.com/racelab/racelab/internal/model/trace"
)

// Invariants evaluates the test's invariants between steps, on a goroutine outside
// the trace. If that goroutine blocks it is killed, and a new one takes the next invariant.
type Invariants struct {
	w         *World
	all       []invariant
	next      int   // the first that is still to be evaluated after this step
	task      *Task // &evaluator while that has a goroutine, and else nil
	evaluator Task
}

type invariant struct {
	name string
	cond func() bool
	site *site.Site
}

// Add has cond checked between all later steps, until the cleanups have run.
func (in *Invariants) Add(name string, cond func() bool) {
	rt.Enter()
	in.all = append(in.all, invariant{name, cond, site.CallSite()})
	in.w.rootWanted = true
	rt.Leave()
}

func (in *Invariants) kill() {
	t := in.task
	if t == nil {
		return
	}
	in.task = nil
	in.w.locks.StopWaiting(&t.locks)
	t.destroy()
	t.state = done
	in.w.locks.Release(func(holder *locks.Client) bool { return holder == &t.locks })
}

// check evaluates each invariant once, and leaves no mark on what fairness counts.
func (in *Invariants) check() {
	w := in.w
	before := *w.shared
	for in.next = 0; in.next < len(in.all) && !w.over; {
		if in.task == nil {
			in.evaluator = Task{ID: trace.World, Site: site.Nowhere, locks: locks.Client{ID: trace.World}}
			rt.Bind(&in.evaluator.Task, w.newGoroutine(in.evaluate))
			in.task = &in.evaluator
		}
		t := in.task
		t.state = running
		w.running = t
		w.grace = stepsAfterFailure
		why := rt.Switch(&t.Task)
		w.running = &w.root
		w.admit(&w.root, site.Nowhere)
		switch {
		case why == rt.Abandoned:
			w.Verdict.abandoned(t)
		case why == rt.Exited:
			in.task = nil
		case t.state != visiting:
			in.kill()
		}
	}
	w.shared.Wrote, w.shared.ReadClock = before.Wrote, before.ReadClock
	w.shared.Countdown, w.shared.Readings = before.Countdown, before.Readings
}

func (in *Invariants) evaluate() {
	w := in.w
	rt.Blind()
	for {
		for in.next < len(in.all) {
			inv := in.all[in.next]
			in.next++
			if !inv.cond() {
				rt.Enter()
				w.Verdict.fail(&trace.Failure{Kind: trace.Assertion, Reason: trace.InvariantFalse, Detail: inv.name, Site: inv.site.Site})
				w.Verdict.stop()
			}
		}
		rt.Enter()
		in.task.state = visiting
		rt.Switch(&w.root.Task)
		rt.Leave()
	}
}
