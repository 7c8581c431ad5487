package sim

import (
	"slices"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/explore/bridge"
	"github.com/racelab/racelab/internal/machine/disk"
	"github.com/racelab/racelab/internal/machine/process"
	"github.com/racelab/racelab/internal/model/trace"
)

// Node is a process on a named host. The goroutines that it starts belong to it,
// and are never leaks. It lives until it is crashed or the run ends, even if its main returns.
// Each of its lives has an environment, a directory, a pid and files of its own.
type Node bridge.Node

// Node starts main on a new node. The name is its host name, and must be unique in the run.
func (t *T) Node(name string, main func()) *Node {
	w := t.world()
	rt.Enter()
	taken := slices.ContainsFunc(w.Nodes(), func(n *sched.Node) bool { return n.Name == name })
	rt.Leave()
	if name == "" || taken || main == nil {
		w.Misuse("t.Node(%q, …): each node needs a name of its own and a main function; Restart runs a node again", name)
	}
	w.Point(trace.OpNode, nil)
	return (*Node)(bridge.NewNode(w.StartNode(name, main)))
}

func (n *Node) point() *sched.Node {
	bridge.World().Point(trace.OpNode, nil)
	return (*bridge.Node)(n).Unwrap()
}

// Name returns the node's host name.
func (n *Node) Name() string { return (*bridge.Node)(n).Unwrap().Name }

// Crash ends the node's goroutines at once, with no defers run, as SIGKILL does. Its
// timers vanish, its files and sockets close, and locks that it held are released. Memory that it
// shares with the test survives, and can stand for its disk. A node may crash itself.
func (n *Node) Crash() { bridge.World().Crash(n.point()) }

// PowerLoss is a crash of the whole machine. Its peers hear nothing, so their connections stay
// half-open. If it has disks from package simdisk, they may lose what was not synced.
func (n *Node) PowerLoss() {
	w, node := bridge.World(), n.point()
	w.Enter()
	defer w.Leave()
	disk.Of(w).PowerLoss(node)
}

// Restart runs the node's main again, after crashing it if it is up.
func (n *Node) Restart() { bridge.World().Restart(n.point()) }

// Pause keeps the node's goroutines from running, as a long collection or a
// suspended machine would. Time passes, and its timers, messages and signals wait for it.
func (n *Node) Pause() { bridge.World().Pause(n.point()) }

// Resume undoes [Node.Pause].
func (n *Node) Resume() { process.Resume(bridge.World(), n.point()) }
