package sched

import (
	"runtime"
	"unsafe"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/engine/fairness"
	"github.com/racelab/racelab/internal/engine/site"
	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/model/trace"
)

// Point is a scheduling point at the program's nearest frame. The caller is not inside Enter.
func (w *World) Point(op trace.Op, object unsafe.Pointer) {
	rt.Enter()
	if t := w.running; t != &w.root {
		frame := rt.Frame()
		w.point(t, op, site.OrNowhere(site.Of(frame, site.AnyLibrary)), rt.Address(object), frame)
	}
	rt.Leave()
}

// point lets the strategy preempt t before it performs op.
func (w *World) point(t *Task, op trace.Op, at *site.Site, addr uintptr, frame unsafe.Pointer) {
	if w.untraced(t) {
		w.Invariants.beforeOperation(t, op, addr)
		w.untracedPoint(t)
		return
	}
	if rt.AnyWoken() {
		w.admit(t, site.Nowhere)
	}
	if w.queue.head != nil {
		w.Verdict.result.HadChoice = true
	}
	t.arrive(op, at, addr)
	yield := w.account(t, op)
	if w.extras {
		w.extraWork(t, frame)
	}
	if w.shared.Due {
		w.Clock.offerDue(t)
	}
	if w.rootWanted {
		t.state = visiting
		rt.Switch(&w.root.Task)
	}
	switch {
	case op == trace.OpSleep: // about to block anyway
	case yield:
		if w.queue.head != nil {
			for _, o := range w.observers {
				o.Switched(t)
			}
			w.handOver(t, w.pick(t, true))
		}
	case !w.noPreempt && !w.meter.Forcing():
		if next := w.cfg.Strategy.Point(t); next != t {
			w.meter.Switched()
			tellSwitch(w.observers, t, choice.Preempt, next)
			w.handOver(t, next)
		}
	}
	if op != trace.OpResume {
		w.count(t)
		if w.observed {
			tellStep(w.observers, t)
		}
		t.atPoint = true
		if w.steps == w.cfg.Break {
			runtime.Breakpoint()
		}
	}
}

// midStatementPoint is a point at which invariants are not checked, unless t is preempted there.
func (w *World) midStatementPoint(t *Task, op trace.Op, at *site.Site, addr uintptr, frame unsafe.Pointer) {
	wanted := w.rootWanted
	w.rootWanted = false
	w.point(t, op, at, addr, frame)
	w.rootWanted = w.rootWanted || wanted
}

// straightPoint is what point comes to for a send or a receive when there is
// nothing to decide or to observe. The golden hashes hold the two together.
func (w *World) straightPoint(t *Task, op trace.Op, at *site.Site, addr uintptr) {
	if rt.AnyWoken() {
		w.admit(t, site.Nowhere)
	}
	t.arrive(op, at, addr)
	t.reseed()
	t.poll.Changed()
	w.shared.Wrote = false
	w.accesses.refill(w.shared)
	w.meter.Point()
	w.meter.Progressed()
	dog.Progress()
	w.count(t)
	t.atPoint = true
}

// untracedPoint only keeps count, and stops a goroutine that has run on for too long.
func (w *World) untracedPoint(t *Task) {
	w.accesses.refill(w.shared)
	w.grace--
	if w.grace < 0 {
		t.state = blocked
		rt.Switch(&w.root.Task)
	}
}

// account books the point that t has reached, and reports whether t should yield.
func (w *World) account(t *Task, op trace.Op) (yield bool) {
	if op.Is(trace.Free) || t.Site.InLibrary {
		return w.accountFree(t, op)
	}
	wrote := w.shared.Wrote
	w.shared.Wrote = false
	if op.Is(trace.Accesses) {
		if wrote {
			w.meter.Progressed()
		}
		return t.repeats(wrote || !op.Is(trace.Reads), fairness.AccessPatience)
	}
	t.reseed()
	w.accesses.refill(w.shared)
	w.meter.Point()
	if op != trace.OpSpin {
		dog.Progress()
	}
	if wrote || !op.Is(trace.Idles) {
		w.meter.Progressed()
	} else if w.meter.Idled(len(w.queue.runnable)) {
		w.rootWanted, w.spinning = true, true
	} else if op == trace.OpYield {
		w.meter.Yielded()
	}
	yield = t.repeats(wrote || !op.Is(trace.Polls), fairness.OperationPatience) || op == trace.OpYield || op == trace.OpSpin
	if w.meter.AtLimit() {
		w.rootWanted = true
	} else if w.meter.TooBusy() && w.meter.Spinning(t.Site, len(w.queue.runnable)) {
		w.rootWanted, w.spinning = true, true
	}
	return yield || w.meter.TurnMayBeUp() && w.turnIsUp()
}

func (w *World) turnIsUp() bool { return w.queue.head != nil && w.meter.TurnIsUp(w.hash) }

// repeats reports whether t has looked at one object too often with nothing changed.
func (t *Task) repeats(changed bool, patience uint16) bool {
	if changed {
		t.poll.Changed()
		return false
	}
	return t.poll.Repeats(t.Site, t.Object(), patience)
}

// extraWork is what most runs do not need at a point.
func (w *World) extraWork(t *Task, frame unsafe.Pointer) {
	if rt.RaceEnabled && w.Verdict.stopsAtRace() {
		w.Verdict.stop()
	}
	for _, o := range w.observers {
		o.Arrived(t)
	}
	if len(w.cfg.Throws) > 0 {
		w.Faults.offerThrow(t, t.Op, t.Site, frame)
	}
	if len(w.Faults.atSteps) > 0 {
		w.Faults.offerAtStep(t)
	}
	if w.Clock.life.on && !t.Site.InLibrary && !t.Op.Is(trace.Accesses) {
		w.Clock.spendStep()
	}
	if w.Clock.stallBudget > 0 {
		w.Clock.offerStall(t)
	}
}

// started follows a go statement. The point comes after it, so that the child can go first.
func (w *World) started(t *Task, at *site.Site) {
	w.admit(t, site.OrNowhere(at))
	if at == nil || w.untraced(t) {
		return
	}
	t.Op, t.Site, t.Addr = trace.OpGo, at, 0
	w.count(t)
	tellStep(w.observers, t)
	if w.steps == w.cfg.Break {
		runtime.Breakpoint()
	}
	w.point(t, trace.OpResume, at, 0, nil)
}

// count makes the operation that t is about to perform a step of the run.
func (w *World) count(t *Task) {
	w.steps++
	t.lastWork = w.meter.Work()
	w.Mix(t.Site.Hash + uint64(t.Key)<<8 + uint64(t.Op))
}

// pick chooses among the runnable tasks, once last cannot or should not go on.
func (w *World) pick(last *Task, yielded bool) *Task {
	next := w.queue.head
	if len(w.queue.runnable) > 1 {
		w.Verdict.result.HadChoice = true
	}
	if (!w.noPreempt || len(w.queue.runnable) > 1) && !w.meter.Forcing() {
		if chosen := w.cfg.Strategy.Pick(last, yielded); chosen != nil && chosen != next {
			next = chosen
			w.meter.Switched()
			tellSwitch(w.observers, last, choice.Pick, next)
		}
	}
	last.asked[choice.Pick]++
	return next
}

// dispatch gives the token to a runnable task. The switch to it must follow.
func (w *World) dispatch(t *Task) {
	if w.live > Crowd {
		w.queue.prefetchSwitch(w.running, t)
	}
	w.queue.remove(t)
	t.state = running
	w.running = t
	if t.Node != w.Nodes.variables.node {
		w.Nodes.variables.switchTo(t.Node)
	}
	w.globals.enter(t.process)
	w.meter.BeginTurn()
	w.accesses.refill(w.shared)
	if t.Op.Is(trace.Resumes) {
		w.meter.Resumed()
		w.count(t)
		if w.observed {
			tellStep(w.observers, t)
		}
	}
}

// handOver switches from a task that stays runnable.
func (w *World) handOver(from, to *Task) {
	w.dispatch(to)
	w.queue.push(from)
	rt.Switch(&to.Task)
}
