package sched

import (
	"runtime"
	"unsafe"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/engine/globals"
	"github.com/racelab/racelab/internal/engine/site"
	"github.com/racelab/racelab/internal/model/trace"
)

// freshGlobals gives the body, and each life of each node, its own package-level
// variables. Without an image it does nothing, and every process is nil.
//
// The variables in memory are always the running task's. Whoever touches a task's
// locks or waits, as a kill does, has to enter its process first.
type freshGlobals struct {
	w       *World
	image   *globals.Image
	current *globals.Process
	last    *Task // to call the hook

	background int // live tasks that are part of a process rather than of the test
	onces      []capturedOnce
}

func (g *freshGlobals) begin(w *World) {
	g.w, g.image = w, w.cfg.Globals
	if g.image == nil {
		return
	}
	g.current = g.image.BeginRun(w.cfg.MayBeQuick)
	w.root.process = g.current
	w.locks.Private, w.locks.Process = g.image, g.current.ID
	w.shared.Hook, w.shared.Fresh = freshHook, true
}

func (g *freshGlobals) end() {
	if g.image == nil {
		return
	}
	result := &g.w.Verdict.result
	result.Fidelity = g.image.EndRun(g.w.cfg.KeepGlobals || g.w.cfg.MayLast && result.Lasting != nil)
	rt.ReturnCoroutines()
	g.w.locks.Private, g.w.locks.Process = nil, 0
	for _, once := range g.onces {
		once.undo()
	}
	g.image, g.onces, g.last = nil, nil, nil // for the collector
}

func (g *freshGlobals) newProcess() *globals.Process {
	if g.image == nil {
		return nil
	}
	return g.image.NewProcess()
}

func (g *freshGlobals) enter(p *globals.Process) {
	if p != g.current {
		g.exchange(p)
	}
}

func (g *freshGlobals) exchange(p *globals.Process) {
	g.follow(nil)
	g.image.Enter(p, g.w.steps)
	g.current = p
	g.w.locks.Process = p.ID
}

// follow tells the image where the last task has stopped, once another goes on.
func (g *freshGlobals) follow(t *Task) {
	if g.last != nil {
		g.image.Stopped(g.last.Site.Hash)
	}
	g.last = t
}

// place puts a new task in its node's process, or else in the body's.
func (g *freshGlobals) place(t, parent *Task) {
	t.process = g.w.root.process
	if t.Node != nil {
		t.process = t.Node.process
	}
	if (parent.background || parent.inGlobalOnce) && t.Node == parent.Node {
		t.background = true
		g.background++
	}
}

// apart reports whether an address means a different object to each of two tasks.
func (g *freshGlobals) apart(a, b *Task, addr uintptr) bool {
	return a.process != b.process && g.image.Holds(addr)
}

// boot gives the caller's new process what init and TestMain left running. It
// returns when each goroutine waits as its original does.
func (g *freshGlobals) boot() {
	if g.image == nil || len(g.image.Timers)+len(g.image.Goroutines) == 0 {
		return
	}
	w := g.w
	w.Enter()
	defer w.Leave()
	t := w.running
	if !t.process.Boot() {
		return
	}
	for _, timer := range g.image.Timers {
		t.process.StandIns[timer.Handle] = rt.CopyTimer(timer.Timer, timer.Due)
	}
	t.children = firstResident
	for _, original := range g.image.Goroutines {
		g.startCopy(t, original)
		w.Park("init's goroutines to start")
	}
	t.children = 0
}

// firstResident numbers the copies apart, so that the keys of the program's own goroutines do not depend on how many there are.
const firstResident = 1 << 30

func (g *freshGlobals) startCopy(parent *Task, original globals.Goroutine) {
	w := g.w
	goroutine := w.newGoroutine(func() {})
	rt.CopyGoroutine(goroutine, original.G)
	parent.inGlobalOnce = true
	t := w.newTask(goroutine, parent, parent.Node, site.Intern(original.Started))
	parent.inGlobalOnce = false
	t.noPoint = original.OnChannel // the original is past that point
	w.ready(t)
}

// beforeTimer enters the process whose timer is about to fire, if that timer's channel may be in the image.
func (g *freshGlobals) beforeTimer() {
	if g.image != nil && len(g.image.Timers) > 0 {
		g.enter(taskOf(rt.NextTimerOwner()).process)
	}
}

// freshHook takes the place of hook in a run with fresh globals.
func freshHook(code uint8, p unsafe.Pointer, n uintptr, frame unsafe.Pointer) uintptr {
	w := &world
	g, t, op := &w.globals, w.running, trace.Op(code)
	switch {
	case rt.Call(code) == rt.CallLasting:
		g.beforeLasting(n, frame)
		return 0
	case rt.Call(code) == rt.CallOwn:
		return uintptr(g.image.StandIn(t.process, p))
	case rt.Call(code) == rt.CallCopied:
		w.Wake(t.Parent)
		return 0
	case rt.Call(code) == rt.CallOnceBody:
		g.enterOnce(t, p)
	case op == trace.OpGo && t.once != nil:
		return g.goInOnce(t, frame)
	}
	result := hook(code, p, n, frame)
	if g.last != t {
		g.follow(t)
	}

	// The point is past, and the operation itself comes next.
	switch {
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
func (g *freshGlobals) beforeLasting(what uintptr, frame unsafe.Pointer) {
	remark := trace.Remark{Kind: trace.ResumesIterator}
	if what == 0 {
		remark.Kind, frame = trace.CallsC, site.Caller(frame)
		if caller := runtime.FuncForPC(site.ReturnAddress(frame)); !globals.IsProgram(caller.Name()) {
			return // a look-up of a user or a host
		}
	}
	v := &g.w.Verdict
	if v.result.Lasting == nil {
		remark.Site = site.OrNowhere(site.Of(site.Caller(frame), site.AnyLibrary)).Site
		v.result.Lasting = &remark
	}
	if !g.w.cfg.MayLast {
		v.stop()
	}
}

// ForgetTasks drops what the world keeps from run to run. A variable may lead to that,
// through a node of an earlier simulation, and an image must hold nothing that the engine uses.
func ForgetTasks() { world = World{} }

// Image returns nil unless each process has its own globals.
func (w *World) Image() *globals.Image { return w.globals.image }
