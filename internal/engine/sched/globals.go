package sched

import (
	"runtime"
	"unsafe"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/engine/globals"
	"github.com/racelab/racelab/internal/engine/site"
	"github.com/racelab/racelab/internal/engine/tasks"
	"github.com/racelab/racelab/internal/model/trace"
)

// freshGlobals gives the body, and each life of each node, its own package-level
// variables. Without an image it does nothing, and every process is nil.
//
// The variables in memory are always the running task's. Whoever touches a task's
// locks or waits, as a kill does, has to enter its process first.
type freshGlobals struct {
	image   *globals.Image
	current *globals.Process
	last    *Task // to call the hook

	onces []capturedOnce
}

func (w *World) beginGlobals() {
	g := &w.globals
	if g.image = w.cfg.Globals; g.image == nil {
		return
	}
	g.current = g.image.BeginRun(w.cfg.MayBeQuick)
	w.tasks.Root.Globals = g.current
	w.locks.Private, w.locks.Process = g.image, g.current.ID
	w.shared.Hook, w.shared.Fresh = freshHook, true
}

// endGlobals is told whether the run came to something that cannot be put back.
func (w *World) endGlobals(lasting bool) globals.Fidelity {
	g := w.globals
	if g.image == nil {
		return globals.Exact
	}
	fidelity := g.image.EndRun(w.cfg.KeepGlobals || w.cfg.MayLast && lasting)
	rt.ReturnCoroutines()
	for _, once := range g.onces {
		once.undo()
	}
	w.locks.Private, w.locks.Process, w.globals = nil, 0, freshGlobals{}
	return fidelity
}

func (g *freshGlobals) newProcess() *globals.Process {
	if g.image == nil {
		return nil
	}
	return g.image.NewProcess()
}

func (w *World) enterProcess(p *globals.Process) {
	if p != w.globals.current {
		w.exchange(p)
	}
}

func (w *World) exchange(p *globals.Process) {
	g := &w.globals
	g.follow(nil)
	g.image.Enter(p, w.log.Steps())
	g.current, w.locks.Process = p, p.ID
}

// follow tells the image where the last task has stopped, once another goes on.
func (g *freshGlobals) follow(t *Task) {
	if g.last != nil {
		g.image.Stopped(g.last.Site.Hash)
	}
	g.last = t
}

// apart reports whether an address means a different object to each of two tasks.
func (g *freshGlobals) apart(a, b *Task, addr uintptr) bool {
	return a.Globals != b.Globals && g.image.Holds(addr)
}

// boot gives the caller's new process what init and TestMain left running. It
// returns when each goroutine waits as its original does.
func (w *World) boot() {
	g := &w.globals
	if g.image == nil || len(g.image.Timers)+len(g.image.Goroutines) == 0 {
		return
	}
	w.Enter()
	defer w.Leave()
	t := w.Running()
	if !t.Globals.Boot() {
		return
	}
	for _, timer := range g.image.Timers {
		t.Globals.StandIns[timer.Handle] = rt.CopyTimer(timer.Timer, timer.Due)
	}
	t.NumberChildrenFrom(firstResident)
	for _, original := range g.image.Goroutines {
		w.startCopy(t, original)
		w.Park("init's goroutines to start")
	}
	t.NumberChildrenFrom(0)
}

// firstResident numbers the copies apart, so that the keys of the program's own goroutines do not depend on how many there are.
const firstResident = 1 << 30

func (w *World) startCopy(parent *Task, original globals.Goroutine) {
	goroutine := w.newGoroutine(func() {})
	rt.CopyGoroutine(goroutine, original.G)
	parent.InGlobalOnce = true
	t := w.newTask(goroutine, parent, parent.Home(), site.Intern(original.Started))
	parent.InGlobalOnce = false
	t.NoPoint = original.OnChannel // the original is past that point
	w.ready(t)
}

// beforeTimer enters the process whose timer is about to fire, if that timer's channel may be in the image.
func (w *World) beforeTimer() {
	g := &w.globals
	if g.image != nil && len(g.image.Timers) > 0 {
		w.enterProcess(tasks.Of(rt.NextTimerOwner()).Globals)
	}
}

// freshHook takes the place of hook in a run with fresh globals.
func freshHook(code uint8, p unsafe.Pointer, n uintptr, frame unsafe.Pointer) uintptr {
	w := &world
	g, t, op := &w.globals, w.Running(), trace.Op(code)
	switch {
	case op.Is(trace.Routine):
	case rt.Call(code) == rt.CallLasting:
		w.beforeLasting(n, frame)
		return 0
	case rt.Call(code) == rt.CallOwn:
		return uintptr(g.image.StandIn(t.Globals, p))
	case rt.Call(code) == rt.CallCopied:
		w.Wake(t.Parent)
		return 0
	case rt.Call(code) == rt.CallOnceBody:
		g.enterOnce(t, p)
	case op == trace.OpGo && t.Once != nil:
		return g.goInOnce(t, frame)
	}
	result := hook(code, p, n, frame)
	if g.last != t {
		g.follow(t)
	}

	// The point is past, and the operation itself comes next.
	switch {
	case !op.Is(trace.Selects) && !g.image.MayHold(uintptr(p)):
	case rt.Call(code) == rt.CallMap:
		g.image.UsedMap(uintptr(p), n == rt.MapWrite, frame)
	case op >= trace.NumOps || op.Is(trace.Accesses):
	case op == trace.OpLoad:
		g.image.Loaded(uintptr(p), atomicSizes[n], frame)
	case op == trace.OpMapLoad || op == trace.OpMapStore:
		g.image.WillChange(uintptr(p))
		g.image.UsedMap(uintptr(p), op == trace.OpMapStore, frame)
	case op.Is(trace.Selects):
		for _, c := range unsafe.Slice((*[2]uintptr)(p), n) { // the runtime's scase: channel, element
			g.image.WillChange(c[0])
		}
	case op.Is(trace.HasObject) && !op.Is(trace.Reads) || op.Is(trace.Locks):
		g.image.WillChange(uintptr(p))
	}
	return result
}

// atomicSizes is by kind. The first is an atomic.Value's.
var atomicSizes = [...]uintptr{16, rt.AtomicInt32: 4, rt.AtomicUint32: 4, rt.AtomicInt64: 8, rt.AtomicUint64: 8, rt.AtomicBool: 4, rt.AtomicPointer: 8}

// beforeLasting ends a run that is about to do what cannot be put back, unless no other is to follow it.
func (w *World) beforeLasting(what uintptr, frame unsafe.Pointer) {
	remark := trace.Remark{Kind: trace.ResumesIterator}
	if what == 0 {
		remark.Kind, frame = trace.CallsC, site.Caller(frame)
		if caller := runtime.FuncForPC(site.ReturnAddress(frame)); !globals.IsProgram(caller.Name()) {
			return // a look-up of a user or a host
		}
	}
	remark.Site = site.OrNowhere(site.Of(site.Caller(frame), site.AnyLibrary)).Site
	if w.judge.Lasts(remark); !w.cfg.MayLast {
		w.stop()
	}
}

// ForgetTasks drops what the world keeps from run to run. A variable may lead to that,
// through a node of an earlier simulation, and an image must hold nothing that the engine uses.
func ForgetTasks() { world = World{} }

// Image returns nil unless each process has its own globals.
func (w *World) Image() *globals.Image { return w.globals.image }
