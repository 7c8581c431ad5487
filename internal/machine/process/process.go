// Package process is what a simulated process has besides goroutines and sockets:
// an environment, a directory, a pid, signals, output, open files and statistics.
// Each life of a node is one, and the test's body is another.
//
// The patched standard library calls the three hook types, but never from inside
// Enter. So the engine, this package included, reaches the real process by the usual functions.
package process

import (
	"os"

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

// process is made when it is first needed. It then inherits from the body's, so
// that one calls processes.inheritNow before it changes.
type process struct {
	life *sched.Life // nil for the body's

	env []string // nil for the machine's; processes share it, so it is replaced and never changed
	dir string   // absolute, or empty for the machine's

	signals   signals
	collector collector
}

// processes is the sched.Device that holds those of one run. Callers of its methods are inside Enter.
type processes struct {
	w      *sched.World
	body   process
	byLife map[*sched.Life]*process // only those that have not ended

	files files
	pipes pipes

	// What the body changed in the real process, to be undone. Both are zero until then.
	machineDir   string
	machineDebug *setting
}

// enter begins a hook that other goroutines can notice. rt.Leave ends it.
func enter() (*processes, *process) {
	w := sched.Current()
	w.Enter()
	ps := sched.Attach(w, func(w *sched.World) *processes {
		return &processes{w: w, byLife: map[*sched.Life]*process{}}
	})
	return ps, ps.of(w.Running().Life())
}

// look begins a hook that only reads. It returns nils if no process has changed anything.
func look() (*processes, *process) {
	w := sched.Current()
	rt.Enter()
	ps, ok := sched.Attached[*processes](w)
	if !ok {
		return nil, nil
	}
	return ps, ps.of(w.Running().Life())
}

func (ps *processes) of(life *sched.Life) *process {
	if life == nil {
		return &ps.body
	}
	p := ps.byLife[life]
	if p == nil {
		p = &process{life: life, env: ps.body.env, dir: ps.body.dir}
		ps.byLife[life] = p
	}
	return p
}

// inheritNow keeps what p is about to change from the nodes that have already started.
func (ps *processes) inheritNow(p *process) {
	if p != &ps.body {
		return
	}
	for _, n := range ps.w.Nodes.All() {
		if n.Up() {
			ps.of(n.Life())
		}
	}
}

// Crash implements sched.Device.
func (ps *processes) Crash(n *sched.Node) {
	ps.pipes.forgetDead(ps.w)
	if p := ps.byLife[n.Life()]; p != nil {
		ps.files.release(p)
		delete(ps.byLife, n.Life())
	}
}

// EndRun implements sched.Device.
func (ps *processes) EndRun() {
	ps.pipes.forgetDead(ps.w)
	ps.files.closeAll()
	if ps.machineDir != "" {
		_ = os.Chdir(ps.machineDir) // it fails only if the test has removed the directory
	}
	if ps.machineDebug != nil {
		ps.machineDebug.apply(debugKey)
	}
}
