package sched

import (
	"strconv"
	"time"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/engine/site"
	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/model/trace"
)

// crashCode is what a shell reports of a process that SIGKILL ended.
const crashCode = 137

// Life is one process: a node from a start until it crashes or exits. A nil Life
// stands for the body's process.
type Life struct {
	Node   *Node
	Serial int // among the lives of all the run's nodes, from 1
	Began  time.Duration
	Record Record // nil until it is needed

	number  int // Node.life, while it lasts
	code    int
	exited  bool
	waiters []*Task
	saved   osVariables // while another process runs
}

// Record is all that the machine knows of a process, which package process keeps.
type Record interface{ Life() *Life }

func (ns *Nodes) newLife(n *Node) *Life {
	ns.lives++
	return &Life{Node: n, Serial: ns.lives, Began: ns.w.Now(), number: n.life, code: crashCode, saved: ns.variables.inherit(n)}
}

// Life returns the node's present life, or its last if it is down.
func (n *Node) Life() *Life { return n.latest }

// Life returns the process that a task which is not done belongs to.
func (t *Task) Life() *Life { return t.Node.ownLife() }

func (n *Node) ownLife() *Life {
	if n == nil || n.embedded {
		return nil
	}
	return n.latest
}

// Embed makes a node that has not run yet part of the caller's process.
func (n *Node) Embed() {
	rt.Enter()
	n.embedded = true
	n.process = n.w.running.process
	for _, t := range n.tasks {
		t.process = n.process
	}
	rt.Leave()
}

// Embedded reports whether the node is part of the body's process.
func (n *Node) Embedded() bool { return n.embedded }

// Exited reports whether the process ended in order, so that its kernel closed its connections.
func (l *Life) Exited() bool { return l.exited }

// Ended reports whether the process has exited or crashed.
func (l *Life) Ended() bool { return l.number != l.Node.life }

// Wait blocks the running task until the process has ended, and returns its exit code.
func (l *Life) Wait() int {
	w := l.Node.w
	w.Enter()
	if !l.Ended() {
		l.waiters = append(l.waiters, w.running)
		w.Park("the exit of " + l.Node.Name)
	}
	w.Leave()
	rt.RaceAcquire(nil)
	return l.code
}

// end follows the devices' Crash. It does the waking for them, because their
// order may differ between the first run of a process and later ones.
func (l *Life) end() {
	w := l.Node.w
	w.Nodes.variables.leave(l.Node)
	for _, t := range l.waiters {
		w.Wake(t)
	}
	l.waiters = nil
	if w.rules >= choice.SecondRules {
		w.Waiters.FileUsed()
	}
}

// Exit ends the node with a code. It does not return to one of the node's goroutines.
func (n *Node) Exit(code int) {
	if !n.up {
		return
	}
	w := n.w
	w.Enter()
	w.admit(w.running, site.Nowhere)
	w.Mix(choice.HashString(n.Name) + uint64(code))
	if w.observed {
		w.Log(trace.OpLog, n.Name+" exits with code "+strconv.Itoa(code))
	}
	n.latest.code, n.latest.exited = code, true
	n.crash()
	w.Leave()
}

// Exit is os.Exit for the running task, to which it does not return. The caller is inside Enter.
func (ns *Nodes) Exit(code int) {
	if life := ns.w.running.Life(); life != nil && life.Node.Standalone {
		life.Node.Exit(code)
	}
	ns.w.Verdict.failHere(trace.Panic, trace.Exited, strconv.Itoa(code))
}

// startNextIn gives the goroutine that the running task is about to start to another process.
func (ns *Nodes) startNextIn(life *Life) {
	w := ns.w
	if w.rules >= choice.SecondRules && life != w.running.Life() {
		w.admit(w.running, site.Nowhere)
		ns.redirected, ns.heir = true, life
	}
}

// homeOfChild returns the node that parent's new goroutine belongs to, and the life of that node.
func (ns *Nodes) homeOfChild(parent *Task) (*Node, int) {
	if !ns.redirected {
		return parent.Node, parent.life
	}
	ns.redirected = false
	if ns.heir == nil {
		return nil, 0
	}
	return ns.heir.Node, ns.heir.number
}

// Peers returns the running task, and then the others of its process that have
// not ended, oldest first. The caller is inside Enter.
func (ns *Nodes) Peers() []*Task {
	w := ns.w
	w.admit(w.running, site.Nowhere)
	life, among := w.running.Life(), w.tasks
	if life != nil {
		among = life.Node.tasks
	}
	peers := []*Task{w.running}
	for _, t := range among {
		if !t.Done() && t != w.running && t.Life() == life {
			peers = append(peers, t)
		}
	}
	return peers
}

// Waiting reports whether the task needs something to wake it.
func (t *Task) Waiting() bool { return t.state == blocked || t.state == parked }

// Parked reports whether that is the engine, rather than the runtime.
func (t *Task) Parked() bool { return t.state == parked }
