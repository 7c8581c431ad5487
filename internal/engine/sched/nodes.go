package sched

import (
	"iter"
	"slices"
	"strconv"
	"unsafe"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/engine/locks"
	"github.com/racelab/racelab/internal/engine/site"
	"github.com/racelab/racelab/internal/engine/tasks"
	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/model/trace"
)

// This file does to a node's tasks what happens to the node. Any task, or an event, may ask for that.

// Nodes returns them in order of creation.
func (w *World) Nodes() []*Node { return w.nodes.All() }

// StartNode runs main on a new node.
func (w *World) StartNode(name string, main func()) *Node {
	rt.Enter()
	n := w.nodes.Add(name, main)
	rt.RaceRelease(unsafe.Pointer(n))
	w.startLife(n)
	rt.Leave()
	return n
}

func (w *World) startLife(n *Node) {
	restarted := n.Life() != nil
	w.nodes.Start(n, w.Now(), w.globals.newProcess())
	w.spawn(w.Running(), n.Life(), n.Name, func() {
		rt.RaceAcquire(unsafe.Pointer(n))
		if restarted {
			rt.RaceAcquire(nil) // what earlier lives wrote is on disk, so to speak
		}
		w.boot()
		n.Main()
	})
}

// Embed makes a node that has not run yet part of the caller's process.
func (w *World) Embed(n *Node) {
	rt.Enter()
	n.Embed(w.Running().Globals)
	for t := range w.tasksOf(n) {
		t.Globals = n.Globals()
	}
	rt.Leave()
}

// tasksOf yields the node's tasks that have not ended, oldest first.
func (w *World) tasksOf(n *Node) iter.Seq[*Task] { return w.unended(n.Members()) }

func (w *World) unended(ids []int) iter.Seq[*Task] {
	return func(yield func(*Task) bool) {
		for _, id := range ids {
			if t := w.tasks.All()[id]; !t.Done() && !yield(t) {
				return
			}
		}
	}
}

// LiveOn returns how many of a node's goroutines have not ended.
func (w *World) LiveOn(n *Node) (live int) {
	for range w.tasksOf(n) {
		live++
	}
	return live
}

// Peers returns the running task, and then the others of its process that have
// not ended, oldest first. The caller is inside Enter.
func (w *World) Peers() []*Task {
	self := w.Running()
	w.admit(self, site.Nowhere)
	among := slices.Values(w.tasks.All())
	if self.Life() != nil {
		among = w.tasksOf(self.Node)
	}
	peers := []*Task{self}
	for t := range among {
		if !t.Done() && t != self && t.Life() == self.Life() {
			peers = append(peers, t)
		}
	}
	return peers
}

// change brackets something that happens to a node, and puts it in the trace.
func (w *World) change(n *Node, verb string, f func()) {
	rt.Enter()
	w.admit(w.Running(), site.Nowhere)
	w.Mix(choice.HashString(verb) + choice.HashString(n.Name)<<1)
	if w.Observed() {
		w.Note(trace.Step{Op: trace.OpFault, Text: verb + " " + n.Name})
	}
	f()
	rt.Leave()
}

// Crash ends the node's goroutines at once. It does not return to one of them.
func (w *World) Crash(n *Node) {
	if n.Up() {
		w.change(n, "crash", func() { w.crash(n, false) })
	}
}

// Restart runs main again, after crashing the node if it is up.
func (w *World) Restart(n *Node) { w.change(n, "restart", func() { w.crash(n, true) }) }

// selfCrash is one that a node's own task has asked for, and that the root completes.
type selfCrash struct {
	node    *Node
	restart bool
}

func (w *World) crash(n *Node, restart bool) {
	if w.Running().Node == n {
		w.selfCrash = selfCrash{n, restart}
		w.switchToRoot(tasks.Blocked)
	}
	w.stopNode(n)
	rt.RaceAcquire(nil)
	if restart {
		w.startLife(n)
	}
}

func (w *World) finishCrash() {
	c := w.selfCrash
	w.selfCrash = selfCrash{}
	if w.stopNode(c.node); c.restart {
		w.startLife(c.node)
	}
}

// Retire ends the node and its timers from outside it. Unlike Crash, it is no fault.
func (w *World) Retire(n *Node) {
	rt.Enter()
	w.stopNode(n)
	rt.Leave()
}

func (w *World) stopNodes() {
	for _, n := range w.Nodes() {
		w.stopNode(n)
	}
}

func (w *World) stopNode(n *Node) {
	if !n.Up() {
		return
	}
	w.enterProcess(n.Globals())
	for t := range w.unended(w.nodes.Stop(n)) {
		w.kill(t)
	}
	w.locks.Release(func(c *locks.Client) bool { return w.tasks.OfClient(c).Node == n })
	for _, d := range w.devices {
		d.Crash(n)
	}
	// The devices wake nobody, since their order may differ between a process's first run and later ones.
	for t := range w.unended(w.nodes.Bury(n)) {
		w.Wake(t)
	}
	w.FileUsed()
	if !w.tasks.InRoot() {
		w.enterProcess(w.Running().Globals)
	}
}

// ExitNode ends the node with a code. It does not return to one of the node's goroutines.
func (w *World) ExitNode(n *Node, code int) {
	if !n.Up() {
		return
	}
	w.Enter()
	w.admit(w.Running(), site.Nowhere)
	w.Mix(choice.HashString(n.Name) + uint64(code))
	if w.Observed() {
		w.Log(trace.OpLog, n.Name+" exits with code "+strconv.Itoa(code))
	}
	n.Life().WillExit(code)
	w.crash(n, false)
	w.Leave()
}

// Exit is os.Exit for the running task, to which it does not return. The caller is inside Enter.
func (w *World) Exit(code int) {
	if life := w.Running().Life(); life != nil && life.Node.Standalone {
		w.ExitNode(life.Node, code)
	}
	w.failHere(trace.Panic, trace.Exited, strconv.Itoa(code))
}

// AwaitEnd blocks the running task until a process has ended, and returns its exit code.
func (w *World) AwaitEnd(l *Life) int {
	w.Enter()
	if !l.Ended() {
		l.AwaitEnd(w.Running().ID)
		w.Park("the exit of " + l.Node.Name)
	}
	w.Leave()
	rt.RaceAcquire(nil)
	return l.Code()
}

// Pause keeps the node's goroutines from running until Resume.
func (w *World) Pause(n *Node) {
	if !n.Up() || n.Paused() {
		return
	}
	w.change(n, "pause", func() {
		n.Pause()
		for t := range w.tasksOf(n) {
			if t.Runnable() {
				w.tasks.Hold(t)
			}
		}
		if t := w.Running(); t.Node == n {
			t.Op = trace.OpResume
			w.switchToRoot(tasks.Held)
		}
	})
}

// Resume undoes Pause.
func (w *World) Resume(n *Node) {
	if !n.Paused() {
		return
	}
	w.change(n, "resume", func() {
		n.Resume()
		for t := range w.tasksOf(n) {
			if t.State() == tasks.Held {
				w.ready(t)
			}
		}
	})
}
