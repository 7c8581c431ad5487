package sim

import (
	"os"
	"slices"
	"strings"
	"syscall"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/explore/bridge"
	"github.com/racelab/racelab/internal/machine/process"
	"github.com/racelab/racelab/internal/model/trace"
)

// Program is a main function and its command line, for [T.Start].
type Program struct {
	Main func()

	// Args follow the node's name in os.Args.
	Args []string

	// Env has entries of the form "key=value", which are added to the body's environment.
	Env []string

	// Dir is the working directory, which must exist. By default it is the body's.
	Dir string
}

// Start runs a program on a new node, as [T.Node] does, but the node ends as a
// real process would: with code 0 when Main returns, and with the code given to
// [os.Exit], which log.Fatal calls. What it prints goes only to the run's trace.
func (t *T) Start(name string, p Program) *Node {
	w := t.world()
	if p.Main == nil {
		w.Misuse("t.Start(%q, …): the Program has no Main", name)
	}
	args, env := append([]string{name}, p.Args...), slices.Clone(p.Env)
	n := t.Node(name, func() {
		os.Args = slices.Clone(args)
		for _, entry := range env {
			key, value, ok := strings.Cut(entry, "=")
			if !ok || os.Setenv(key, value) != nil {
				w.Misuse("t.Start(%q, …): Env has %q, which is not of the form key=value", name, entry)
			}
		}
		if p.Dir != "" {
			if err := os.Chdir(p.Dir); err != nil {
				w.Misuse("t.Start(%q, …): %v; make the directory first", name, err)
			}
		}
		p.Main()
		w.Point(trace.OpNode, nil) // the other goroutines may yet get a turn
		w.ExitNode(w.Running().Node, 0)
	})
	(*bridge.Node)(n).Unwrap().Standalone = true
	return n
}

// Up reports whether the node is running or paused: it has neither crashed nor exited since it last started.
func (n *Node) Up() bool {
	up := n.point().Up()
	if !up {
		rt.RaceAcquire(nil)
	}
	return up
}

// Signal sends the node a signal, unless it is down. A signal that the node has not
// asked for with package signal does what it would to a Go program: SIGTERM and
// SIGINT end it, for instance. SIGKILL is [Node.Crash], SIGSTOP is [Node.Pause]
// and SIGCONT is [Node.Resume].
func (n *Node) Signal(sig os.Signal) {
	if !process.Valid(sig) {
		bridge.World().Misuse("Node.Signal(%v): pass one of the system's signals, such as syscall.SIGTERM or os.Interrupt", sig)
	}
	if node := n.point(); node.Up() {
		process.Signal(node.Life(), sig.(syscall.Signal))
	}
}

// Wait blocks until the node is down, and returns its exit code, from 0 to 255. If a signal ended
// it, that is 128 and the signal's number, as in a shell; after a crash it is 137.
func (n *Node) Wait() int { return bridge.World().AwaitEnd(n.point().Life()) & 0xff }
