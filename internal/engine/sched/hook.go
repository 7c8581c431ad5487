package sched

import (
	"slices"
	"sync"
	"unsafe"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/engine/points"
	"github.com/racelab/racelab/internal/engine/site"
	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/model/trace"
)

// This file hears what the running task is about to do, and finds the line that asked for it.

// hook is called by the patched runtime before each operation of the running task.
// The innermost frame is always the runtime's.
//
// At most points nothing can be decided: the countdown lasts, and the strategy has no use for the
// line. Those get only the bookkeeping of World.point here, and must leave the run as a full step would.
func hook(code uint8, p unsafe.Pointer, n uintptr, frame unsafe.Pointer) uintptr {
	w, op := &world, trace.Op(code)
	t := w.Running()
	at, known := (*site.Site)(nil), false // at is nil unless this is a point
	if op.Is(trace.Routine) && !t.NoPoint && !t.Granted {
		at, known = site.Known(site.Caller(frame), site.Route(op.Family()))
	}
	if at == nil || at == site.Hidden || rt.IsCounter(uintptr(p)) {
		if known && at == nil && !w.gate.HasInnerPoints() { // the library's own
			t.AtPoint = false
			w.gate.Passed(op, p)
			return w.applyToLock(t, op, p)
		}
		return w.hear(t, op, p, n, frame)
	}
	addr := t.AimAt(op, p, n)
	if w.gate.Calm() && w.gate.Dull(at) && !rt.AnyWoken() && !w.shared.Due && (w.tasks.Next() == nil || w.passesInContest(t, op, at, addr)) {
		dog.Progress()
		t.Arrive(op, at, addr)
		w.gate.Book(t)
		w.gate.NoteProgress(op, w.shared.Wrote)
		w.shared.Wrote, t.LastWork = false, w.gate.Work()
		w.log.Step(t)
	} else {
		t.AtPoint = false
		w.point(t, op, at, addr, frame)
	}
	if op.Is(trace.Locks) && p != nil { // applyToLock is too large to inline
		return w.locks.Apply(&t.Locks, op, p, at)
	}
	return answer(op == trace.OpPool)
}

func (w *World) applyToLock(t *Task, op trace.Op, p unsafe.Pointer) uintptr {
	if !op.Is(trace.Locks) || p == nil { // the real operation panics on nil
		return 0
	}
	return w.locks.Apply(&t.Locks, op, p, t.Site)
}

// hear takes all that is not a routine operation at a line that the hook has met lately.
func (w *World) hear(t *Task, op trace.Op, p unsafe.Pointer, n uintptr, frame unsafe.Pointer) uintptr {
	t.AtPoint = false
	switch {
	case op >= trace.NumOps:
		return w.serve(t, rt.Call(op), p, n, frame)
	case op.Is(trace.Accesses):
		w.beforeAccess(t, op, n, frame)
		return 0
	case op.Is(trace.Calls):
		w.beforeCall(t, op, site.Of(frame, site.Libraries), rt.Address(p))
		return 0
	case t.Granted:
		t.Granted = false
		return 0
	}

	// The rest is synchronisation, which is a point where the program asks for it.
	var at *site.Site
	if !t.NoPoint {
		at = site.Of(site.Caller(frame), site.Route(op.Family()))
	}
	if t.NoPoint {
		t.NoPoint = false
	} else if at == nil && w.gate.HasInnerPoints() {
		at = w.gate.InnerSite(t, op, p, site.Caller(frame))
	}
	if at == site.Hidden {
		at = nil
		if misuse := site.Misuse(frame); misuse != "" {
			w.Misuse("%s", misuse)
		}
	}

	switch {
	case op == trace.OpGo:
		w.started(t, at)
	case op == trace.OpYield:
		w.point(t, op, site.OrNowhere(at), 0, frame)
		return 1
	case at == nil:
		w.gate.Passed(op, p)
	case (op == trace.OpAdd || op == trace.OpStore) && rt.IsCounter(uintptr(p)): // -cover must not change a run
	case at.InLibrary:
		w.midStatementPoint(t, op, at, t.AimAt(op, p, n), nil)
	default:
		w.point(t, op, at, t.AimAt(op, p, n), frame)
	}

	switch {
	case op == trace.OpGroupWait:
		t.Group = (*sync.WaitGroup)(p)
	case op == trace.OpPool && at != nil:
		return 1
	}
	return w.applyToLock(t, op, p)
}

func (w *World) passesInContest(t *Task, op trace.Op, at *site.Site, addr uintptr) bool {
	w.log.SawChoice()
	return !w.log.Interest().InContest(op, at) && w.gate.PassPoll(t, op, at, addr)
}

// beforeCall handles a call such as os.Stat. The site is nil unless the program is behind it.
func (w *World) beforeCall(t *Task, op trace.Op, at *site.Site, addr uintptr) {
	if w.gate.SpendCallPoint(t, at) {
		w.midStatementPoint(t, op, at, addr, nil)
	} else if op != trace.OpOutput {
		w.gate.TouchedAny()
	}
}

// nilPage is above a nil pointer's fields, which are no objects.
const nilPage = 1 << 16

// beforeAccess handles the plain access that ends the runtime's countdown.
func (w *World) beforeAccess(t *Task, op trace.Op, addr uintptr, frame unsafe.Pointer) {
	at := site.Of(site.Caller(frame), site.Direct)
	spins, heard := w.gate.Access()
	if heard && at != nil && addr >= nilPage && !t.IsChecker() {
		w.log.Listener().Accessed(at, op, addr)
	}
	switch {
	case at == nil: // a spin waits for the next access in the program's code
	case spins:
		w.spin(t, at, w.gate.SpinWeight(w.shared.Wrote), frame)
	default:
		w.accessPoint(t, op, at, addr, frame)
	}
}

func (w *World) accessPoint(t *Task, op trace.Op, at *site.Site, addr uintptr, frame unsafe.Pointer) {
	switch {
	case addr < nilPage || t.IsChecker():
	case !w.gate.HasAccessPoints():
		if len(w.cfg.Throws) > 0 {
			w.offerThrow(t, op, at, frame)
		}
	case w.tasks.Live() > 1 || len(w.cfg.Throws) > 0 || w.Clock.Stalls():
		w.gate.SpendAccessPoint()
		w.midStatementPoint(t, op, at, addr, frame)
	default:
		w.gate.TouchedAny()
	}
}

// spin is a point in a loop that has none of its own. It counts as many idle steps.
func (w *World) spin(t *Task, at *site.Site, weight int, frame unsafe.Pointer) {
	if dog.Alarmed() && !t.IsChecker() {
		w.stuck(t, site.Here(), true)
	}
	w.gate.Spun(weight)
	w.point(t, trace.OpSpin, at, 0, frame)
}

// mapClashes has Go's words, by the kind of use that meets a write.
var mapClashes = [...]string{
	rt.MapRead:  "concurrent map read and map write",
	rt.MapWrite: "concurrent map writes",
	rt.MapRange: "concurrent map iteration and map write",
	rt.MapClone: "concurrent map clone and map write",
}

// beforeMapUse makes a map that is used during a write fatal, as it is in Go. In a
// run with plain-memory points, a write has a point in its middle. Nothing
// orders it with what another goroutine does then, so each such meeting is a data race.
func (w *World) beforeMapUse(t *Task, kind, addr uintptr, frame unsafe.Pointer) {
	if addr == 0 || !w.log.Traces(t) {
		return
	}
	switch at := site.Of(frame, site.MapUses); {
	case !w.gate.WatchesMapAt(t, at):
	case kind == rt.MapWrite:
		w.gate.BeginMapWrite(t)
		w.accessPoint(t, trace.OpMapWrite, at, addr, nil)
		w.gate.EndMapWrite(t)
	default:
		w.accessPoint(t, trace.OpMapRead, at, addr, nil)
	}
	clashes := func(writer *Task) bool {
		return writer.Addr == addr && !writer.Done() && !w.globals.apart(writer, t, addr)
	}
	if slices.ContainsFunc(w.gate.MapWriters(), clashes) {
		w.failHere(trace.Panic, trace.FatalError, mapClashes[kind])
	}
}

// serve answers the calls that are not operations.
func (w *World) serve(t *Task, call rt.Call, p unsafe.Pointer, n uintptr, frame unsafe.Pointer) uintptr {
	switch call {
	case rt.CallNoPoint:
		t.NoPoint = true
	case rt.CallGranted:
		t.Granted = true
	case rt.CallIndivisible, rt.CallOnceBody:
		if call == rt.CallIndivisible || points.OnceIsIndivisible(p, frame) {
			t.Indivisible++
			return 1
		}
	case rt.CallDivisible:
		t.Indivisible--
	case rt.CallLocal:
		if at := site.Of(site.Caller(frame), site.Direct); at != nil && w.log.Listener() != nil {
			w.log.Listener().Accessed(at, trace.Op(n), 0)
		}
	case rt.CallCompare:
		if w.shared.Compares--; w.log.Listener() != nil && site.Of(site.Caller(frame), site.Libraries) != nil {
			w.log.Listener().Compared()
		}
	case rt.CallFinalizer:
		return answer(w.finalize(t, (*rt.Finalizer)(p), frame))
	case rt.CallCollect:
		w.collectOnRequest(t, frame)
	case rt.CallCPUs:
		return uintptr(w.serveCPUs(t, p != nil, int(n), frame))
	case rt.CallPoolHit:
		return answer(w.dropsPooled(t))
	case rt.CallMap:
		w.beforeMapUse(t, n, rt.Address(p), frame)
	case rt.CallChoose:
		// The default rotates, so that no case starves in a shrunk run.
		t.Selects++
		t.AtPoint = t.Op == trace.OpSelect
		return uintptr((uint64(t.Selects-1) + w.log.Ask(t, choice.Select, Label{Hash: t.Site.Hash}, uint64(n), 0)) % uint64(n))
	case rt.CallOrder:
		return answer(site.Of(frame, site.MapWalks) != nil)
	case rt.CallClock:
		w.spin(t, site.OrNowhere(site.Of(frame, site.AnyLibrary)), points.ReadingsPerSpin, frame)
	case rt.CallPanic:
		w.panicked(*(*any)(p))
	case rt.CallLife:
		*(**Life)(p) = t.Life()
	case rt.CallStartFor:
		if heir := (*Life)(p); heir != t.Life() {
			w.admit(t, site.Nowhere)
			w.nodes.Redirect(heir)
		}
	case rt.CallExit:
		w.Exit(int(n))
	case rt.CallNotice:
		return answer(w.notice(trace.Feature(n), frame))
	case rt.CallCoroutine:
		w.coroutines = append(w.coroutines, coroutine{p, t, site.OrNowhere(site.Of(frame, site.AnyLibrary))})
	case rt.CallWeak:
		w.pinned = append(w.pinned, p)
		if site.Of(frame, site.WeakPointers) != nil {
			w.judge.Used(trace.WeakPointers)
		}
	case rt.CallFileUsed:
		w.FileUsed()
	case rt.CallAwaitFileLock:
		return answer(w.awaitFileLock(t))
	case rt.CallAwaitFile:
		w.AwaitFile(trace.RealWorld)
		return 1
	}
	return 0
}

func answer(yes bool) uintptr {
	if yes {
		return 1
	}
	return 0
}
