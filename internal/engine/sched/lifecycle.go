package sched

import (
	"slices"
	"unsafe"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/engine/locks"
	"github.com/racelab/racelab/internal/engine/site"
	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/model/trace"
)

// This file starts, wakes, parks and kills tasks.

// ready makes a new or woken task runnable.
func (w *World) ready(t *Task) {
	for _, o := range w.observers {
		o.Woken(t, w.wakingByItself)
	}
	if t.Node != nil && t.Node.paused {
		t.state = held
		return
	}
	if w.live > Crowd && w.queue.head == nil {
		w.queue.prefetch(t.ID)
	}
	w.queue.push(t)
	if !w.noPreempt && !w.over {
		w.cfg.Strategy.Ready(t)
	}
}

// admit takes over the goroutines that parent has woken, or started at a site.
func (w *World) admit(parent *Task, at *site.Site) {
	for rt.AnyWoken() {
		g, known := rt.NextWoken()
		if known != nil {
			w.ready(taskOf(known))
			continue
		}
		node, life := w.Nodes.homeOfChild(parent)
		t := w.newTask(g, parent, node, at)
		t.life = life
		if t.Node != nil && t.life != t.Node.life {
			w.kill(t) // a timer's or a context's function, of a node that has crashed since
		} else {
			w.ready(t)
		}
	}
}

func (w *World) newTask(g unsafe.Pointer, parent *Task, node *Node, at *site.Site) *Task {
	id := len(w.tasks)
	w.tasks = slices.Grow(w.tasks, 1)[:id+1]
	if w.tasks[id] == nil {
		w.tasks[id] = new(Task)
	}
	t := w.tasks[id]
	chans := t.Chans[:0]
	*t = Task{}
	t.ID, t.locks.ID = id, id
	t.Key = parent.nextChildKey()
	t.Entry, t.Site = at, at
	t.Chans = chans
	t.state = blocked
	t.lastWork = w.meter.Work()
	t.seed = choice.Mix(w.cfg.Noise ^ uint64(t.Key))
	t.Noise = t.seed
	if parent != &w.root {
		t.Parent = parent
	}
	if node != nil {
		node.add(t)
	}
	w.globals.place(t, parent)
	rt.Bind(&t.Task, g)
	w.queue.makePlace(t)
	w.live++
	w.meter.AddTask()
	for _, o := range w.observers {
		o.Started(t)
	}
	return t
}

// newGoroutine runs f in a goroutine that no task stands for yet.
func (w *World) newGoroutine(f func()) unsafe.Pointer {
	w.admit(w.running, site.Nowhere)
	go f()
	g, _ := rt.NextWoken()
	return g
}

func (w *World) spawn(parent *Task, node *Node, name string, f func()) *Task {
	t := w.newTask(w.newGoroutine(f), parent, node, site.Nowhere)
	t.name = name
	w.effects.unnamed++
	w.ready(t)
	return t
}

// Park blocks the running task until Wake. The caller is inside Enter.
func (w *World) Park(what string) {
	t := w.running
	w.admit(t, site.Nowhere)
	t.state, t.parkedOn = parked, what
	if w.over || w.rootWanted || w.queue.head == nil {
		rt.Switch(&w.root.Task)
		return
	}
	w.suspended(t)
	next := w.pick(t, false)
	w.dispatch(next)
	rt.Switch(&next.Task)
}

// Wake makes a parked task runnable. It does nothing to any other. The caller is inside Enter.
func (w *World) Wake(t *Task) {
	if t.state == parked {
		w.ready(t)
	}
}

// kill frees a task that is not running, and runs none of its defers.
func (w *World) kill(t *Task) {
	assert(t != w.running, "killing the running task")
	if t.state == runnable {
		w.queue.remove(t)
	}
	w.locks.StopWaiting(&t.locks)
	t.destroy()
	w.retire(t)
}

func (w *World) retire(t *Task) {
	assert(t.state != done, "a task ended twice")
	t.state = done
	t.group, t.once = nil, nil
	t.poll.Forget()
	w.live--
	if t.background {
		w.globals.background--
	}
}

func (w *World) killAll() {
	w.admit(&w.root, site.Nowhere)
	w.Nodes.stopAll()
	w.admit(&w.root, site.Nowhere)
	w.globals.enter(w.root.process)
	w.Invariants.kill()
	w.locks.DropWaiters()
	for i := 0; w.live > 0; i++ {
		if t := w.tasks[i]; t.state != done {
			w.kill(t)
		}
	}
	for _, c := range w.coroutines {
		rt.KillCoroutine(c.handle)
	}
	w.coroutines = nil
	w.locks.Release(func(*locks.Client) bool { return true })
	w.Waiters.forgetAll()
}

// coroutine is an iter.Pull. It runs as part of whichever task resumes it.
type coroutine struct {
	handle unsafe.Pointer
	maker  *Task
	site   *site.Site
}

// lockWaits is the locks.Scheduler of a world.
type lockWaits struct{ w *World }

func (l lockWaits) Park(what string)     { l.w.Park(what) }
func (l lockWaits) Wake(c *locks.Client) { l.w.Wake(l.w.taskOfClient(c)) }

func (w *World) taskOfClient(c *locks.Client) *Task {
	if c.ID != trace.World {
		return w.tasks[c.ID]
	}
	return &w.Invariants.evaluator
}
