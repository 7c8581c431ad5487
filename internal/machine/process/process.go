// Package process is what a simulated process has besides goroutines and sockets:
// an environment, a directory, a pid, signals, streams, settings, open files and statistics.
// Each life of a node is one, and the test's body is another.
//
// The patched standard library calls the three hook types, but never from inside
// Enter. So the engine, this package included, reaches the real process by the usual functions.
package process

import (
	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/engine/sched"
)

// Each of these answers for the package that it is named after.
type (
	runtimeHooks struct{}
	syscallHooks struct{}
	osHooks      struct{}
)

func init() { install() }

// Process is the one record of a process, and hangs on its Life. It is made when it is
// first needed. It then inherits from the body's, so that one calls inheritNow before it changes.
type Process struct {
	life *sched.Life // nil for the body's

	Inherited
	streams   streams
	signals   signals
	collector collector
}

// Inherited is what a node starts with a copy of. Processes share the slices, which are replaced and never changed.
type Inherited struct {
	env []string // nil for the machine's
	workingDir

	settings []Setting
}

// Life implements nodes.Record.
func (p *Process) Life() *sched.Life { return p.life }

// processes is the sched.Device that holds what those of one run share. Callers of its methods are inside Enter.
type processes struct {
	w    *sched.World
	body Process

	files files
	pipes pipes

	// What the run changed in the real process, to be undone. Both are zero until then.
	machineDir   machineDir
	machineDebug *variable
}

func attach(w *sched.World) *processes {
	return sched.Attach(w, func(w *sched.World) *processes { return &processes{w: w} })
}

// Current returns the caller's record, or nil if no process has changed anything. The caller is inside Enter.
func Current() *Process {
	_, p := look()
	rt.Leave()
	return p
}

// ToChange returns the caller's record, which it may then change. The caller is inside Enter.
func ToChange() *Process {
	ps, p := enter()
	defer rt.Leave()
	ps.inheritNow(p)
	return p
}

// enter begins a hook that other goroutines can notice. rt.Leave ends it.
func enter() (*processes, *Process) {
	w := sched.Current()
	w.Enter()
	ps := attach(w)
	return ps, ps.of(w.Running().Life())
}

// look begins a hook that only reads. It returns nils if no process has changed anything.
func look() (*processes, *Process) {
	w := sched.Current()
	rt.Enter()
	ps, ok := sched.Attached[*processes](w)
	if !ok {
		return nil, nil
	}
	return ps, ps.of(w.Running().Life())
}

func (ps *processes) of(life *sched.Life) *Process {
	if life == nil {
		return &ps.body
	}
	if life.Record == nil {
		life.Record = &Process{life: life, Inherited: ps.body.Inherited}
	}
	return life.Record.(*Process)
}

// inheritNow keeps what p is about to change from the nodes that have already started.
func (ps *processes) inheritNow(p *Process) {
	if p != &ps.body {
		return
	}
	for _, n := range ps.w.Nodes() {
		if n.Up() {
			ps.of(n.Life())
		}
	}
}

// Crash implements sched.Device.
func (ps *processes) Crash(n *sched.Node) {
	ps.pipes.forgetDead(ps.w)
	if p, ok := n.Life().Record.(*Process); ok {
		ps.files.release(p)
	}
}

// EndRun implements sched.Device.
func (ps *processes) EndRun() {
	ps.pipes.forgetDead(ps.w)
	ps.files.closeAll()
	ps.machineDir.restore()
	if ps.machineDebug != nil {
		ps.machineDebug.apply(debugKey)
	}
}
