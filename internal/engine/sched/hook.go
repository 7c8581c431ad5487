package sched

import (
	"math"
	"runtime"
	"sync"
	"unsafe"

	"github.com/racelab/racelab/internal/build/rt"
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
		caller := callerFrame(callerFrame(frame))
		site := knownSite(caller, channels)
		if site == through {
			site = siteOf(caller, channels)
		}
		if site != nil && !t.noPoint {
			if !w.straight || op.Is(trace.Polls) || !w.straightPoint(t, op, site, uintptr(p)) {
				w.point(t, op, site, uintptr(p), frame)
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
	if t.granted {
		t.granted = false
		return 0
	}
	var site *Site
	if t.noPoint {
		t.noPoint = false
	} else if site = siteOf(callerFrame(frame), family(op.Family())); site == hidden {
		if site = nil; siteOf(frame, forbidden) != nil {
			w.Misuse("%s", guestCode.misuse)
		}
	}
	switch {
	case op == trace.OpGo:
		w.started(t, site)
	case op == trace.OpYield:
		w.point(t, op, orNowhere(site), 0, frame)
		return 1
	case site == nil:
		w.touch(op, p)
	case op == trace.OpSelect || op == trace.OpTrySelect:
		t.Chans = t.Chans[:0]
		for _, c := range unsafe.Slice((*[2]uintptr)(p), n) { // the runtime's scase: channel, element
			t.Chans = append(t.Chans, c[0])
		}
		w.point(t, op, site, 0, frame)
	case op != trace.OpAdd && op != trace.OpStore || !rt.IsCounter(uintptr(p)):
		w.point(t, op, site, rt.Address(p), frame)
	}
	if op == trace.OpGroupWait {
		t.group = (*sync.WaitGroup)(p)
	} else if op.Is(trace.Locks) && p != nil { // the real operation panics on nil
		return w.lockOp(t, op, p)
	} else if op == trace.OpPool && site != nil {
		return 1
	}
	return 0
}

// Point is a scheduling point at the nearest frame of the user's. The caller is not inside Enter.
func (w *World) Point(op trace.Op, object unsafe.Pointer) {
	rt.Enter()
	if t := w.running; t != &w.root {
		frame := rt.Frame()
		w.point(t, op, orNowhere(siteOf(frame, anyLibrary)), rt.Address(object), frame)
	}
	rt.Leave()
}

// point lets the strategy preempt t before it performs op.
func (w *World) point(t *Task, op trace.Op, site *Site, addr uintptr, frame unsafe.Pointer) {
	if w.over || t == w.checker.task {
		w.mutedPoint(t)
		return
	}
	if rt.AnyWoken() {
		w.admit(t, nowhere)
	}
	t.arrive(op, site, addr)
	yield := w.account(t, op)
	if w.rare {
		w.rarePoint(t, frame)
	}
	if w.chores {
		t.state = visiting
		rt.Switch(&w.root.Task)
	}
	switch {
	case op == trace.OpSleep: // about to block anyway
	case yield:
		if w.head != nil {
			w.handOver(t, w.pick(t, true))
		}
	case !w.unpreempted && !w.fair():
		if next := w.cfg.Strategy.Point(t); next != t {
			if w.rec != nil {
				w.rec.switched(w, t, choice.Preempt, next)
			}
			w.handOver(t, next)
		}
	}
	if op != trace.OpResume {
		w.step(t)
		t.atPoint = true
		if w.steps == w.cfg.Break {
			runtime.Breakpoint()
		}
	}
}

// straightPoint is point for a send or a receive when there is nothing to decide
// or to record. It reports false, having done nothing, in any other case.
func (w *World) straightPoint(t *Task, op trace.Op, site *Site, addr uintptr) bool {
	if w.chores || w.over || w.slice+1 >= fairQuantum || w.work+1 >= w.limit || w.busy >= w.busyLimit {
		return false
	}
	if rt.AnyWoken() {
		w.admit(t, nowhere)
	}
	t.arrive(op, site, addr)
	w.shared.Wrote = false
	w.book(t)
	w.bookWork(t)
	w.count(t)
	t.atPoint = true
	return true
}

func (t *Task) arrive(op trace.Op, site *Site, addr uintptr) {
	t.Op, t.Site, t.Addr = op, site, addr
	t.asked = [choice.NumKinds]uint32{}
	t.Points++
}

// ForgoPreemption asks, from Strategy.Begin, for a run without calls of Point or
// Ready, and of Pick only where there is a choice. A run with stalls refuses.
func (w *World) ForgoPreemption() bool {
	w.unpreempted = w.cfg.Stalls == 0
	w.straight = w.unpreempted && !w.rare && w.cfg.Break == 0
	return w.unpreempted
}

func (w *World) handOver(from, to *Task) {
	w.dispatch(to)
	w.push(from)
	rt.Switch(&to.Task)
}

// rarePoint holds what most runs do not need.
func (w *World) rarePoint(t *Task, frame unsafe.Pointer) {
	if rt.RaceEnabled && rt.ClaimRaces() > 0 {
		w.result.Failure = w.raceFailure()
		w.stop()
	}
	if w.rec != nil {
		w.rec.learnName(t)
	}
	if len(w.cfg.Throws) > 0 {
		w.maybeThrow(t, t.Op, t.Site, frame)
	}
	if w.stallBudget > 0 {
		w.offerStall(t)
	}
}

// mutedPoint only keeps count, for a goroutine that runs outside the trace.
func (w *World) mutedPoint(t *Task) {
	w.refillCountdowns()
	if w.grace--; w.grace < 0 {
		t.state = blocked
		rt.Switch(&w.root.Task)
	}
}

// started follows a go statement. The point comes after it, so that the child can go first.
func (w *World) started(t *Task, site *Site) {
	w.admit(t, orNowhere(site))
	if site == nil || w.over || t == w.checker.task {
		return
	}
	t.Op, t.Site, t.Addr = trace.OpGo, site, 0
	w.step(t)
	if w.steps == w.cfg.Break {
		runtime.Breakpoint()
	}
	w.point(t, trace.OpResume, site, 0, nil)
}

// serve answers the calls that are not operations.
func (w *World) serve(t *Task, call rt.Call, p unsafe.Pointer, n uintptr, frame unsafe.Pointer) uintptr {
	switch call {
	case rt.CallNoPoint:
		t.noPoint = true
	case rt.CallGranted:
		t.granted = true
	case rt.CallChoose:
		// The default rotates, so that no case starves in a shrunk run.
		t.selects++
		t.atPoint = t.Op == trace.OpSelect
		return uintptr((uint64(t.selects-1) + w.ask(t, choice.Select, t.Site.Hash, "", uint64(n), 0)) % uint64(n))
	case rt.CallOrder:
		if siteOf(frame, mapWalks) != nil {
			return 1
		}
	case rt.CallClock:
		w.spin(t, orNowhere(siteOf(frame, anyLibrary)), readingsPerSpin, frame)
	case rt.CallPanic:
		w.failPanic(t, *(*any)(p))
	case rt.CallExit:
		w.failExit(int(n))
	case rt.CallNotice:
		return w.notice(rt.Feature(n), frame)
	case rt.CallCoroutine:
		w.coroutines = append(w.coroutines, coroutine{p, t, orNowhere(siteOf(frame, anyLibrary))})
	case rt.CallWeak:
		w.pinned = append(w.pinned, p)
		if siteOf(frame, weakPointers) != nil {
			w.result.Features.add(rt.WeakPointers)
		}
	case rt.CallFileUsed:
		w.filesTried = math.MinInt
		w.unseen++
	case rt.CallAwaitFileLock:
		if w.result.Features&(1<<rt.RealFiles) == 0 {
			return 0 // the holder is outside the world, and will let go by itself
		}
		fallthrough
	case rt.CallAwaitFile:
		w.result.Features.add(rt.RealFiles)
		w.fileWaiters = append(w.fileWaiters, t)
		w.filesTried++ // a retry that only blocks again is no news
		w.Park(realWorld)
		return 1
	}
	return 0
}

const realWorld = "the real world (a file, pipe or socket)"

// Choose returns a recorded answer below n. Shrinking moves it towards 0.
func (w *World) Choose(kind choice.Kind, label string, n uint64, odds float64) uint64 {
	rt.Enter()
	answer := w.ask(w.running, kind, choice.HashString(label), label, n, odds)
	rt.Leave()
	return answer
}

func (w *World) ask(t *Task, kind choice.Kind, hash uint64, label string, n uint64, odds float64) uint64 {
	if w.over || n < 2 || t == w.checker.task {
		return 0
	}
	at := t.Position(kind)
	t.asked[kind]++
	answer := w.cfg.Strategy.Answer(Question{Position: at, N: n, Label: hash, Odds: odds})
	if answer != 0 {
		w.Mix(answer<<8 | uint64(kind))
		if w.rec != nil {
			w.rec.answered(w, t, at, answer, label)
		}
	}
	return answer
}

// Position returns where the task's next question of a kind stands.
func (t *Task) Position(kind choice.Kind) choice.Position {
	return choice.Position{Kind: kind, Asker: t.Key, Point: t.Points, Nth: t.asked[kind]}
}
