package sched

import (
	"sync"
	"unsafe"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/engine/site"
	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/model/trace"
)

// hook is called by the patched runtime before each operation of the running task.
// The innermost frame is always the runtime's.
func hook(code uint8, p unsafe.Pointer, n uintptr, frame unsafe.Pointer) uintptr {
	w := &world
	t, op := w.running, trace.Op(code)
	t.atPoint = false
	if op.Is(trace.Transfers) {
		// The commonest case, and two frames that are known to be the runtime's.
		caller := site.Caller(site.Caller(frame))
		at := site.Cached(caller, site.Channels)
		if at == site.Unknown {
			at = site.Of(caller, site.Channels)
		}
		if at != nil && !t.noPoint {
			if w.straight && !op.Is(trace.Polls) && !w.rootWanted && !w.over && !w.shared.Due && w.meter.NothingDue() {
				w.straightPoint(t, op, at, uintptr(p))
			} else {
				w.point(t, op, at, uintptr(p), frame)
			}
			return 0
		}
	}
	if op >= trace.NumOps {
		return w.serve(t, rt.Call(code), p, n, frame)
	}
	if op.Is(trace.Accesses) {
		w.access(t, op, n, frame)
		return 0
	}
	if op.Is(trace.Calls) {
		w.library.beforeCall(w, t, op, p, frame)
		return 0
	}
	if t.granted {
		t.granted = false
		return 0
	}

	var at *site.Site // nil unless this is a point
	if t.noPoint {
		t.noPoint = false
	} else {
		at = site.Of(site.Caller(frame), site.Route(op.Family()))
		if at == nil && w.library.inner > 0 {
			at = w.library.innerSite(t, op, p, site.Caller(frame))
		}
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
		w.effects.add(op, p)
	case (op == trace.OpAdd || op == trace.OpStore) && rt.IsCounter(uintptr(p)): // -cover must not change a run
	case at.InLibrary:
		w.midStatementPoint(t, op, at, t.aimAt(op, p, n), nil)
	default:
		w.point(t, op, at, t.aimAt(op, p, n), frame)
	}

	switch {
	case op.Is(trace.Locks) && p != nil: // the real operation panics on nil
		return w.locks.Apply(&t.locks, op, p, t.Site)
	case op == trace.OpGroupWait:
		t.group = (*sync.WaitGroup)(p)
	case op == trace.OpPool && at != nil:
		return 1
	}
	return 0
}

// aimAt returns the address of an operation's object. A select has none, and its channels go in t.Chans.
func (t *Task) aimAt(op trace.Op, p unsafe.Pointer, n uintptr) uintptr {
	if !op.Is(trace.Selects) {
		t.Atomic = uint8(n)
		return rt.Address(p)
	}
	t.Chans = t.Chans[:0]
	for _, c := range unsafe.Slice((*[2]uintptr)(p), n) { // the runtime's scase: channel, element
		t.Chans = append(t.Chans, c[0])
	}
	return 0
}

// onBlocked is called by the runtime when the running task has to wait, and
// returns who goes next. It spares the trip through the root when that has nothing to do.
func onBlocked() *rt.Task {
	w := &world
	t := w.running
	if rt.AnyWoken() {
		w.admit(t, site.Nowhere)
	}
	if w.queue.head == nil || w.rootWanted || w.over || w.observed || w.meter.AtLimit() {
		return &w.root.Task
	}
	t.state, t.Op = blocked, trace.OpResume
	next := w.pick(t, false)
	w.dispatch(next)
	return &next.Task
}

// serve answers the calls that are not operations.
func (w *World) serve(t *Task, call rt.Call, p unsafe.Pointer, n uintptr, frame unsafe.Pointer) uintptr {
	switch call {
	case rt.CallNoPoint:
		t.noPoint = true
	case rt.CallGranted:
		t.granted = true
	case rt.CallIndivisible:
		t.indivisible++
		return 1
	case rt.CallOnceBody:
		return answer(enterOnce(t, p, frame))
	case rt.CallDivisible:
		t.indivisible--
	case rt.CallLocal:
		if at := site.Of(site.Caller(frame), site.Direct); at != nil && w.listener != nil {
			w.listener.Accessed(at, trace.Op(n), 0)
		}
	case rt.CallPoolHit:
		return answer(w.Faults.dropsPooled(t))
	case rt.CallMap:
		w.maps.use(w, t, n, rt.Address(p), frame)
	case rt.CallChoose:
		// The default rotates, so that no case starves in a shrunk run.
		t.selects++
		t.atPoint = t.Op == trace.OpSelect
		return uintptr((uint64(t.selects-1) + w.ask(t, choice.Select, t.Site.Hash, "", uint64(n), 0)) % uint64(n))
	case rt.CallOrder:
		return answer(site.Of(frame, site.MapWalks) != nil)
	case rt.CallClock:
		w.spin(t, site.OrNowhere(site.Of(frame, site.AnyLibrary)), readingsPerSpin, frame)
	case rt.CallPanic:
		w.Verdict.panicked(*(*any)(p))
	case rt.CallLife:
		*(**Life)(p) = t.Life()
	case rt.CallStartFor:
		w.Nodes.startNextIn((*Life)(p))
	case rt.CallExit:
		w.Nodes.Exit(int(n))
	case rt.CallNotice:
		return answer(w.Verdict.notice(trace.Feature(n), frame))
	case rt.CallCoroutine:
		w.coroutines = append(w.coroutines, coroutine{p, t, site.OrNowhere(site.Of(frame, site.AnyLibrary))})
	case rt.CallWeak:
		w.pinned = append(w.pinned, p)
		if site.Of(frame, site.WeakPointers) != nil {
			w.Verdict.result.Features.Add(trace.WeakPointers)
		}
	case rt.CallFileUsed:
		w.Waiters.FileUsed()
	case rt.CallAwaitFileLock:
		if w.DiskCalls.awaitFileLock(w, t) {
			return 1
		}
		if w.Waiters.fileWait == "" {
			return 0 // the holder is outside the world, and will let go by itself
		}
		w.Waiters.AwaitFile(w.Waiters.fileWait)
		return 1
	case rt.CallAwaitFile:
		w.Waiters.AwaitFile(trace.RealWorld)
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
