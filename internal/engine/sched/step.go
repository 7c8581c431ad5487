package sched

import (
	"runtime"
	"unsafe"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/engine/points"
	"github.com/racelab/racelab/internal/engine/site"
	"github.com/racelab/racelab/internal/engine/tasks"
	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/model/trace"
)

// Point is a scheduling point at the program's nearest frame. The caller is not inside Enter.
func (w *World) Point(op trace.Op, object unsafe.Pointer) {
	rt.Enter()
	if !w.tasks.InRoot() {
		frame := rt.Frame()
		w.point(w.Running(), op, site.OrNowhere(site.Of(frame, site.AnyLibrary)), rt.Address(object), frame)
	}
	rt.Leave()
}

// point is a step. It lets the root and then the other tasks go first, and returns when t is to perform op.
func (w *World) point(t *Task, op trace.Op, at *site.Site, addr uintptr, frame unsafe.Pointer) {
	if !w.log.Traces(t) {
		w.untracedPoint(t, op, addr)
		return
	}
	if rt.AnyWoken() {
		w.admit(t, site.Nowhere)
	}
	others := len(w.tasks.Runnable())
	if others > 0 {
		w.log.SawChoice()
	}
	var due points.Due
	calm := w.gate.Calm() && op.Is(trace.Routine) && !w.shared.Due && w.gate.IsUsual(at) && (others == 0 || w.gate.PassPoll(t, op, at, addr))
	if calm {
		dog.Progress()
		t.Arrive(op, at, addr)
		w.gate.Visit(at)
		w.gate.Book(t)
		w.gate.NoteProgress(op, w.shared.Wrote)
		w.shared.Wrote = false
	} else {
		due = w.arrive(t, op, at, addr, others, frame)
	}

	next := t
	switch {
	case op == trace.OpSleep: // about to block anyway
	case due&points.Yield != 0:
		if w.tasks.Next() != nil {
			w.log.Tell(func(o Observer) { o.Switched(t) })
			next = w.pick(t, true)
		}
	case calm || !w.gate.Forcing():
		if next = w.log.Preempt(t); next != t {
			w.gate.Switched()
			w.log.Switched(t, choice.Preempt, next)
		}
	}
	if next != t { // in this frame, since the processor mispredicts each return that follows a switch
		w.dispatch(next)
		w.tasks.Requeue(t)
		rt.Switch(&next.Task)
	}
	if op != trace.OpResume {
		t.LastWork, t.AtPoint = w.gate.Work(), true
		if w.log.Step(t); w.extras {
			w.log.Tell(func(o Observer) { o.Step(t) })
			w.breakIfAsked()
		}
	}
	if interest := w.log.Interest(); interest != nil && !w.extras {
		if !w.gate.Dull(at) && op.Is(trace.Routine) && !interest.WhenAlone(at) {
			w.gate.CallDull(at)
		}
		if !w.gate.Calm() && w.wanted == 0 && !w.offers.afterOutward && len(w.invariants.all) == 0 {
			w.gate.BeginCountdown()
		}
	}
}

// arrive is what a point needs unless the countdown lasts: fairness, faults, and the root.
func (w *World) arrive(t *Task, op trace.Op, at *site.Site, addr uintptr, others int, frame unsafe.Pointer) points.Due {
	w.gate.EndCalm()
	if op != trace.OpSpin && !op.Is(trace.Accesses) {
		dog.Progress()
	}
	t.Arrive(op, at, addr)
	due := w.gate.Account(t, others, w.log.Hash())

	w.wanted |= request(due &^ points.Yield)
	if w.extras {
		w.extraWork(t, frame)
	} else if len(w.offers.all) > 0 {
		w.offerFaults(t)
	}
	if w.shared.Due {
		w.wanted |= w.offerDue(t)
	}
	if w.wanted != 0 {
		w.switchToRoot(tasks.Visiting)
	}
	return due
}

// midStatementPoint is a point at which invariants are not checked, nor while t is preempted there:
// they would see half of what a statement does.
func (w *World) midStatementPoint(t *Task, op trace.Op, at *site.Site, addr uintptr, frame unsafe.Pointer) {
	wanted := w.wanted
	w.wanted = 0
	w.point(t, op, at, addr, frame)
	w.wanted |= wanted
}

// untracedPoint only keeps count, and stops a goroutine that has run on for too long.
func (w *World) untracedPoint(t *Task, op trace.Op, addr uintptr) {
	if t.IsChecker() {
		w.invariants.beforeOperation(t, op, addr)
	}
	w.gate.Refill()
	if w.grace--; w.grace < 0 {
		w.switchToRoot(tasks.Blocked)
	}
}

// extraWork is what most runs do not need at a point.
func (w *World) extraWork(t *Task, frame unsafe.Pointer) {
	if rt.RaceEnabled && w.stopsAtRace() {
		w.stop()
	}
	w.log.Tell(func(o Observer) { o.Arrived(t) })
	if len(w.cfg.Throws) > 0 {
		w.offerThrow(t, t.Op, t.Site, frame)
	}
	w.offerFaults(t)
	if w.Clock.Lifelike() && !t.Site.InLibrary && !t.Op.Is(trace.Accesses) {
		w.Clock.SpendStep()
	}
	if w.Clock.Stalls() {
		w.wanted |= w.offerStall(t)
	}
}

// started follows a go statement. The point comes after it, so that the child can go first.
func (w *World) started(t *Task, at *site.Site) {
	w.admit(t, site.OrNowhere(at))
	if at == nil || !w.log.Traces(t) {
		return
	}
	t.Op, t.Site, t.Addr = trace.OpGo, at, 0
	w.step(t)
	w.breakIfAsked()
	w.point(t, trace.OpResume, at, 0, nil)
}

func (w *World) step(t *Task) {
	t.LastWork = w.gate.Work()
	w.log.Step(t)
	w.log.Tell(func(o Observer) { o.Step(t) })
}

func (w *World) breakIfAsked() {
	if w.log.Steps() == w.cfg.Break {
		runtime.Breakpoint()
	}
}

// pick chooses among the runnable tasks, once last cannot or should not go on.
func (w *World) pick(last *Task, yielded bool) *Task {
	next := w.log.Pick(&w.tasks, last, yielded, !w.gate.Forcing())
	if next != w.tasks.Next() {
		w.gate.Switched()
	}
	return next
}

// dispatch gives the token to a runnable task. The switch to it must follow.
func (w *World) dispatch(t *Task) {
	w.tasks.Dispatch(t)
	w.nodes.SwitchTo(t.Node)
	w.enterProcess(t.Globals)
	if w.gate.BeginTurn(t) {
		w.step(t)
	}
}

func (w *World) switchToRoot(why tasks.State) {
	w.tasks.Suspend(why)
	rt.Switch(&w.tasks.Root.Task)
}

// needsRoot reports whether the token cannot go straight from a task that waits to the next.
func (w *World) needsRoot() bool { return w.tasks.Next() == nil || w.wanted != 0 || w.log.Closed() }

// onBlocked is called by the runtime when the running task has to wait, and returns who goes next.
func onBlocked() *rt.Task {
	w := &world
	t := w.Running()
	if rt.AnyWoken() {
		w.admit(t, site.Nowhere)
	}
	if w.needsRoot() || w.Observed() || w.gate.AtLimit() {
		return &w.tasks.Root.Task
	}
	w.tasks.Suspend(tasks.Blocked)
	t.Op = trace.OpResume
	next := w.pick(t, false)
	w.dispatch(next)
	return &next.Task
}

// onExited is the same for a task that ends.
func onExited() *rt.Task {
	w := &world
	t := w.Running()
	if !w.log.Traces(t) || t == w.body.task || w.Observed() {
		return &w.tasks.Root.Task
	}
	if w.admit(t, site.Nowhere); w.needsRoot() {
		return &w.tasks.Root.Task
	}
	w.tasks.Retire(w.tasks.TakeBack())
	next := w.pick(t, false)
	w.dispatch(next)
	return &next.Task
}

// Park blocks the running task until Wake. The caller is inside Enter.
func (w *World) Park(what string) {
	t, next := w.Running(), &w.tasks.Root
	w.admit(t, site.Nowhere)
	if w.tasks.Park(what); !w.needsRoot() {
		w.suspended(t)
		next = w.pick(t, false)
		w.dispatch(next)
	}
	rt.Switch(&next.Task)
}

// Wake makes a parked task runnable. It does nothing to any other. The caller is inside Enter.
func (w *World) Wake(t *Task) {
	if t.Parked() {
		w.ready(t)
	}
}

// suspended notes that t has had to wait.
func (w *World) suspended(t *Task) {
	w.log.Tell(func(o Observer) { o.Blocked(t) })
	t.Op = trace.OpResume
	if w.gate.AtLimit() && !w.log.Closed() {
		w.wanted |= endRun
	}
}
