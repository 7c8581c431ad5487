package sched

import (
	"unsafe"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/engine/locks"
	"github.com/racelab/racelab/internal/engine/site"
	"github.com/racelab/racelab/internal/engine/tasks"
)

// This file starts, wakes and kills tasks.

// ready makes a new or woken task runnable.
func (w *World) ready(t *Task) {
	w.log.Tell(func(o Observer) { o.Woken(t, w.wakingByItself) })
	if w.tasks.Wake(t) {
		w.log.Queued(t)
	}
}

// admit takes over the goroutines that parent has woken, or started at a site.
func (w *World) admit(parent *Task, at *site.Site) {
	for rt.AnyWoken() {
		g, known := rt.NextWoken()
		if known != nil {
			w.ready(tasks.Of(known))
			continue
		}
		home := w.nodes.HomeOfChild(parent.Home())
		if t := w.newTask(g, parent, home, at); home != nil && home.Ended() {
			w.kill(t) // a timer's or a context's function, of a node that has crashed since
		} else {
			w.ready(t)
		}
	}
}

func (w *World) admitForRoot() { w.admit(&w.tasks.Root, site.Nowhere) }

func (w *World) newTask(g unsafe.Pointer, parent *Task, home *Life, at *site.Site) *Task {
	t := w.tasks.Add(g, parent, home, at)
	t.LastWork = w.gate.Work()
	rt.Bind(&t.Task, g)
	w.gate.AddTask()
	w.log.Tell(func(o Observer) { o.Started(t) })
	return t
}

// newGoroutine runs f in a goroutine that no task stands for yet.
func (w *World) newGoroutine(f func()) unsafe.Pointer {
	w.admit(w.Running(), site.Nowhere)
	go f()
	g, _ := rt.NextWoken()
	return g
}

func (w *World) spawn(parent *Task, home *Life, name string, f func()) *Task {
	t := w.newTask(w.newGoroutine(f), parent, home, site.Nowhere)
	t.SetName(name)
	w.gate.TouchedAny()
	w.ready(t)
	return t
}

// kill frees a task that is not running, and runs none of its defers.
func (w *World) kill(t *Task) {
	w.locks.StopWaiting(&t.Locks)
	w.tasks.Kill(t)
}

func (w *World) killAll() {
	w.admitForRoot()
	w.stopNodes()
	w.admitForRoot()
	w.enterProcess(w.tasks.Root.Globals)
	w.killChecker()
	w.locks.DropWaiters()
	for i := 0; w.tasks.Live() > 0; i++ {
		if t := w.tasks.All()[i]; !t.Done() {
			w.kill(t)
		}
	}
	for _, c := range w.coroutines {
		rt.KillCoroutine(c.handle)
	}
	w.coroutines = nil
	w.locks.Release(func(*locks.Client) bool { return true })
	w.waiters.forgetAll()
}

// coroutine is an iter.Pull. It runs as part of whichever task resumes it.
type coroutine struct {
	handle unsafe.Pointer
	maker  *Task
	site   *site.Site
}

// lockWaits is the locks.Scheduler.
type lockWaits struct{}

func (lockWaits) Park(what string)     { world.Park(what) }
func (lockWaits) Wake(c *locks.Client) { world.Wake(world.tasks.OfClient(c)) }
