package sched

import (
	"slices"
	"time"
	"unsafe"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/model/trace"
)

// Node is a process on a named host. Its methods may be called from any task, or from an Event.
type Node struct {
	Name    string
	OnCrash []func() // run as if inside Enter, also when nodes stop at the end of the run

	main       func()
	tasks      []*Task
	clock      rt.Clock
	life       int // counts crashes
	up         bool
	paused     bool
	crashing   bool // one of its own tasks asked for the crash, which the root completes
	restarting bool
}

// NewNode starts main on a new node.
func (w *World) NewNode(name string, main func()) *Node {
	rt.Enter()
	n := &Node{Name: name, main: main, clock: rt.Clock{Since: rt.Epoch, Reading: rt.Epoch, Rate: 1}}
	w.nodes = append(w.nodes, n)
	rt.RaceRelease(unsafe.Pointer(n))
	n.start()
	rt.Leave()
	return n
}

// Nodes returns the run's nodes in order of creation.
func (w *World) Nodes() []*Node { return w.nodes }

func (n *Node) start() {
	n.up = true
	main, restarted := n.main, n.life > 0
	world.spawn(world.running, n, n.Name, func() {
		rt.RaceAcquire(unsafe.Pointer(n))
		if restarted {
			rt.RaceAcquire(nil) // what earlier lives wrote is on disk, so to speak
		}
		main()
	})
}

func (n *Node) adopt(t *Task) {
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
	w := &world
	rt.Enter()
	w.admit(w.running, nowhere)
	w.Mix(choice.HashString(verb) + choice.HashString(n.Name)<<1)
	if w.rec != nil {
		w.annotate(w.running, trace.OpFault, w.running.Site, verb+" "+n.Name)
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
	if t := world.running; t.Node == n {
		n.crashing, t.state = true, blocked
		rt.Switch(&world.root.Task)
	}
	n.stop()
	rt.RaceAcquire(nil)
}

func (n *Node) finishCrash() {
	n.stop()
	if n.crashing = false; n.restarting {
		n.restarting = false
		n.start()
	}
}

func (n *Node) stop() {
	if !n.up {
		return
	}
	w := &world
	n.up, n.paused = false, false
	n.life++
	for _, t := range n.tasks {
		if !t.Done() {
			w.kill(t)
		}
	}
	empty(&n.tasks)
	w.releaseLocks(func(t *Task) bool { return t.Node == n })
	for _, f := range n.OnCrash {
		f()
	}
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
		w := &world
		n.paused = true
		for _, t := range n.tasks {
			if t.state == runnable {
				w.remove(t)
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
				world.ready(t)
			}
		}
	})
}

// Jump steps the node's wall clock.
func (n *Node) Jump(d time.Duration) { n.clock.Offset += int64(d) }

// SetSkew puts the node's wall clock d ahead of true time.
func (n *Node) SetSkew(d time.Duration) {
	n.clock.Offset = rt.Time() + int64(d) - n.clock.Read(rt.Time())
}

// Rate returns how fast the node's clock runs.
func (n *Node) Rate() float64 { return n.clock.Rate }

// SetRate changes that from now on. Timers that are already set keep their true time.
func (n *Node) SetRate(rate float64) {
	now := rt.Time()
	n.clock.Since, n.clock.Reading, n.clock.Rate = now, n.clock.Read(now), rate
}

// Until returns the true time until the node's clock reads t. A nil node has true time.
func (n *Node) Until(t time.Time) time.Duration {
	rt.Enter()
	task := world.shared.Task
	own := task.Clock
	if task.Clock = nil; n != nil {
		task.Clock = &n.clock
	}
	d := time.Until(t)
	task.Clock = own
	if n != nil {
		d = time.Duration(n.clock.Span(int64(d)))
	}
	rt.Leave()
	return d
}
