package sched

import (
	"slices"
	"unsafe"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/engine/globals"
	"github.com/racelab/racelab/internal/engine/locks"
	"github.com/racelab/racelab/internal/engine/site"
	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/model/trace"
)

// Nodes holds a run's nodes.
type Nodes struct {
	w   *World
	all []*Node

	lives     int // begun so far
	variables variables

	// If redirected, the next new goroutine belongs to heir, which is nil for the body's process.
	redirected bool
	heir       *Life
}

// Start runs main on a new node.
func (ns *Nodes) Start(name string, main func()) *Node {
	rt.Enter()
	n := &Node{Name: name, w: ns.w, main: main, clock: rt.Clock{Since: rt.Epoch, Reading: rt.Epoch, Rate: 1}}
	ns.all = append(ns.all, n)
	rt.RaceRelease(unsafe.Pointer(n))
	n.start()
	rt.Leave()
	return n
}

// All returns the nodes in order of creation.
func (ns *Nodes) All() []*Node { return ns.all }

func (ns *Nodes) stopAll() {
	for _, n := range ns.all {
		n.stop()
	}
}

// Node is a process on a named host. Its methods may be called from any task, or from an event.
type Node struct {
	Name string

	// Whoever starts the node may set these, before its next scheduling point.
	Standalone bool // os.Exit ends the node, rather than failing the run

	embedded   bool  // it is only a group of goroutines, within the body's process
	latest     *Life // never nil
	w          *World
	main       func()
	onDeadlock func(*trace.Failure)
	tasks      []*Task // of this life, some of them done; empty unless up
	clock      rt.Clock
	process    *globals.Process // of this life; nil unless globals are fresh
	life       int              // counts crashes
	up         bool
	paused     bool // only while up; none of its tasks is then runnable
	crashing   bool // one of its own tasks asked for the crash, which the root completes
	restarting bool // and a restart is to follow that crash
}

func (n *Node) start() {
	n.up = true
	n.latest = n.w.Nodes.newLife(n)
	n.process = n.w.globals.newProcess()
	main, restarted := n.main, n.life > 0
	n.w.spawn(n.w.running, n, n.Name, func() {
		rt.RaceAcquire(unsafe.Pointer(n))
		if restarted {
			rt.RaceAcquire(nil) // what earlier lives wrote is on disk, so to speak
		}
		n.w.globals.boot()
		main()
	})
}

func (n *Node) add(t *Task) {
	t.Node, t.Clock, t.life = n, &n.clock, n.life
	if len(n.tasks) == cap(n.tasks) {
		n.tasks = slices.DeleteFunc(n.tasks, (*Task).Done)
		n.tasks = slices.Grow(n.tasks, len(n.tasks)+1)
	}
	n.tasks = append(n.tasks, t)
}

// Up reports whether the node is running or paused, rather than crashed.
func (n *Node) Up() bool { return n.up }

// Paused reports whether the node is paused.
func (n *Node) Paused() bool { return n.paused }

// Live returns how many of the node's goroutines have not ended.
func (n *Node) Live() (live int) {
	for _, t := range n.tasks {
		if !t.Done() {
			live++
		}
	}
	return live
}

// change brackets something that happens to the node, and puts it in the trace.
func (n *Node) change(verb string, f func()) {
	w := n.w
	rt.Enter()
	w.admit(w.running, site.Nowhere)
	w.Mix(choice.HashString(verb) + choice.HashString(n.Name)<<1)
	if w.observed {
		w.Note(trace.Step{Op: trace.OpFault, Text: verb + " " + n.Name})
	}
	f()
	rt.Leave()
}

// Crash ends the node's goroutines at once. It does not return to one of them.
func (n *Node) Crash() {
	if n.up {
		n.change("crash", n.crash)
	}
}

func (n *Node) crash() {
	if t := n.w.running; t.Node == n {
		n.crashing = true
		t.state = blocked
		rt.Switch(&n.w.root.Task)
	}
	n.stop()
	rt.RaceAcquire(nil)
}

func (n *Node) finishCrash() {
	n.stop()
	n.crashing = false
	if n.restarting {
		n.restarting = false
		n.start()
	}
}

func (n *Node) stop() {
	if !n.up {
		return
	}
	w := n.w
	n.up, n.paused = false, false
	n.life++
	w.globals.enter(n.process)
	for _, t := range n.tasks {
		if !t.Done() {
			w.kill(t)
		}
	}
	empty(&n.tasks)
	w.locks.Release(func(c *locks.Client) bool { return w.taskOfClient(c).Node == n })
	for _, d := range w.devices {
		d.Crash(n)
	}
	n.latest.end()
	if w.running != &w.root {
		w.globals.enter(w.running.process)
	}
}

// Retire ends the node and its timers from outside it. Unlike Crash, it is no fault.
func (n *Node) Retire() {
	rt.Enter()
	n.stop()
	rt.Leave()
}

// Restart runs main again, after crashing the node if it is up.
func (n *Node) Restart() {
	n.change("restart", func() {
		n.restarting = true
		n.crash()
		n.restarting = false
		n.start()
	})
}

// Pause keeps the node's goroutines from running until Resume.
func (n *Node) Pause() {
	if !n.up || n.paused {
		return
	}
	n.change("pause", func() {
		w := n.w
		n.paused = true
		for _, t := range n.tasks {
			if t.state == runnable {
				w.queue.remove(t)
				t.state = held
			}
		}
		if t := w.running; t.Node == n {
			t.state, t.Op = held, trace.OpResume
			rt.Switch(&w.root.Task)
		}
	})
}

// Resume undoes Pause.
func (n *Node) Resume() {
	if !n.paused {
		return
	}
	n.change("resume", func() {
		n.paused = false
		for _, t := range n.tasks {
			if t.state == held {
				n.w.ready(t)
			}
		}
	})
}
