package sched

import (
	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/engine/locks"
	"github.com/racelab/racelab/internal/engine/site"
	"github.com/racelab/racelab/internal/model/trace"
)

// Invariants evaluates the test's invariants between steps, on a goroutine outside
// the trace. If that goroutine blocks it is given up, and a new one takes the next invariant.
type Invariants struct {
	w         *World
	all       []invariant
	next      int   // the first that is still to be evaluated after this step
	task      *Task // &evaluator while that has a goroutine, and else nil
	evaluator Task
	retired   []invariant // all, once they are no longer evaluated; they have no cond

	// Of the check in progress.
	runnable  int      // the tasks that were when it began
	locked    bool     // it has asked for a lock
	undo      []func() // each puts back a channel that it has used
	unwinding bool     // it has been given up, and runs its defers

	cutShort string // the last invariant that was given up where it may have joined a queue
}

type invariant struct {
	name string
	cond func() bool
	site *site.Site

	begun, completed bool // by some check
}

// Add has cond checked between all later steps, until the cleanups have run.
func (in *Invariants) Add(name string, cond func() bool) {
	rt.Enter()
	in.all = append(in.all, invariant{name: name, cond: cond, site: site.CallSite()})
	in.w.rootWanted = true
	rt.Leave()
}

func (in *Invariants) retire() {
	for i := range in.all {
		in.all[i].cond = nil
	}
	in.retired = append(in.retired, in.all...)
	in.all, in.undo = nil, nil
}

func (in *Invariants) report(checked map[string]bool) {
	for _, inv := range in.retired {
		if inv.begun {
			checked[inv.name] = checked[inv.name] || inv.completed
		}
	}
}

func (in *Invariants) kill() {
	t := in.task
	if t == nil {
		return
	}
	in.task = nil
	in.w.globals.enter(t.process)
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
			in.evaluator = Task{ID: trace.World, Site: site.Nowhere, locks: locks.Client{ID: trace.World}, process: w.root.process}
			rt.Bind(&in.evaluator.Task, w.newGoroutine(in.evaluate))
			in.task = &in.evaluator
		}
		if in.resume() {
			in.giveUp()
		}
		w.admit(&w.root, site.Nowhere)
	}
	w.shared.Wrote, w.shared.ReadClock = before.Wrote, before.ReadClock
	w.shared.Countdown, w.shared.Readings = before.Countdown, before.Readings
}

// resume runs the evaluator, and reports whether it has had to wait.
func (in *Invariants) resume() (waits bool) {
	w, t := in.w, in.task
	t.state = running
	w.running = t
	w.globals.enter(t.process)
	w.grace = stepsAfterFailure
	why := rt.Switch(&t.Task)
	w.running = &w.root
	switch why {
	case rt.Abandoned:
		w.Verdict.abandoned(t)
	case rt.Exited:
		in.task = nil
	case rt.Overflowed:
		in.kill()
	default:
		return t.state != visiting
	}
	return false
}

func (in *Invariants) evaluate() {
	w := in.w
	rt.Blind()
	for {
		for in.next < len(in.all) {
			i := in.next
			inv := in.all[i]
			in.next++
			in.beginCheck(i)
			holds := inv.cond()
			in.all[i].completed = true
			if !holds {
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
