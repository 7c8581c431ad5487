package sched

import (
	"slices"
	"sync"
	"unsafe"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/model/trace"
)

// Task is a goroutine of the world. Later runs reuse its memory.
type Task struct {
	rt.Task // first, so that the runtime's pointer converts to ours

	ID    int // creation order, from 0 for the body
	Key   choice.Key
	Entry *Site // of the go statement; never nil
	Node  *Node // nil outside nodes

	state   state
	noPoint bool // the next operation is not a point
	granted bool // the next lock operation is granted already
	atPoint bool // it has done nothing hooked since its last point

	// The step that the task takes when it next runs. After OpResume, Site and
	// Addr are still those of the step before. Addr is 0 or a live object's
	// address; it differs between processes, so only equality means anything.
	Op     trace.Op
	Site   *Site // never nil
	Addr   uintptr
	Points uint32

	asked    [choice.NumKinds]uint32
	seed     uint64
	lastStep int
	lastLock *lock
	poll     poll
	waiter   waiter

	// Most steps touch nothing from here on, so Expect leaves it out.
	Chans    []uintptr // of a select
	Parent   *Task     // nil for the body
	selects  uint32
	children uint32
	life     int    // of its node, when it started
	name     string // if the engine started it
	parkedOn string
	group    *sync.WaitGroup
	call     invocation
}

type state uint8

const (
	runnable state = iota
	running
	visiting // stopped at a point while the root does its chores
	blocked  // in the runtime, on a channel for instance
	parked   // in the engine, until Wake
	held     // runnable, but its node is paused
	done
)

// Runnable reports whether the task is in World.Runnable.
func (t *Task) Runnable() bool { return t.state == runnable }

// Done reports whether the task has exited or was killed.
func (t *Task) Done() bool { return t.state == done }

func taskOf(t *rt.Task) *Task { return (*Task)(unsafe.Pointer(t)) }

// ready makes a new or woken task runnable.
func (w *World) ready(t *Task) {
	if t.Node != nil && t.Node.paused {
		t.state = held
		return
	}
	if w.live > Crowd && w.head == nil {
		w.Expect(t.ID)
	}
	w.push(t)
	if !w.unpreempted && !w.over {
		w.cfg.Strategy.Ready(t)
	}
}

// admit takes over the goroutines that parent has woken, or started at site.
func (w *World) admit(parent *Task, site *Site) {
	for rt.AnyWoken() {
		g, known := rt.NextWoken()
		if known != nil {
			w.ready(taskOf(known))
			continue
		}
		t := w.newTask(g, parent, parent.Node, site)
		if t.life = parent.life; t.Node != nil && t.life != t.Node.life {
			w.kill(t) // the timer function of a node that has crashed since
		} else {
			w.ready(t)
		}
	}
}

func (w *World) newTask(g unsafe.Pointer, parent *Task, node *Node, site *Site) *Task {
	id := len(w.tasks)
	w.tasks = slices.Grow(w.tasks, 1)[:id+1]
	if w.tasks[id] == nil {
		w.tasks[id] = new(Task)
	}
	t := w.tasks[id]
	chans := t.Chans[:0]
	*t = Task{}
	parent.children++
	t.ID, t.Key = id, choice.Key(choice.Mix(uint64(parent.Key)<<16+uint64(parent.children)*0x9e3779b97f4a7c15)>>16|1)
	t.Entry, t.Site, t.Node, t.Chans, t.state, t.lastStep = site, site, node, chans, blocked, w.steps
	t.seed = choice.Mix(w.cfg.Noise ^ uint64(t.Key))
	t.Noise = t.seed
	if parent != &w.root {
		t.Parent = parent
	}
	if node != nil {
		t.Clock, t.life = &node.clock, node.life
		node.adopt(t)
	}
	rt.Bind(&t.Task, g)
	w.places = append(w.places[:id], place{task: uintptr(unsafe.Pointer(t)), g: uintptr(g), stack: rt.Stack(g)})
	w.live++
	w.allowForTask()
	if w.rec != nil {
		w.rec.newTask(t)
	}
	return t
}

// start runs f in a goroutine that no task stands for yet.
func (w *World) start(f func()) unsafe.Pointer {
	w.admit(w.running, nowhere)
	go f()
	g, _ := rt.NextWoken()
	return g
}

func (w *World) spawn(parent *Task, node *Node, name string, f func()) *Task {
	t := w.newTask(w.start(f), parent, node, nowhere)
	t.name = name
	w.unseen++
	w.ready(t)
	return t
}

// Go starts a goroutine on a node, or on none. An Event may call it.
func (w *World) Go(n *Node, name string, f func()) {
	rt.Enter()
	w.spawn(w.running, n, name, f)
	rt.Leave()
}

// Park blocks the running task until Wake. The caller is inside Enter.
func (w *World) Park(what string) {
	t := w.running
	w.admit(t, nowhere)
	t.state, t.parkedOn = parked, what
	if !w.over && !w.chores && w.head != nil {
		w.suspended(t)
		w.switchTo(w.pick(t, false))
	} else {
		rt.Switch(&w.root.Task)
	}
}

// Wake makes a parked task runnable. It does nothing to any other.
func (w *World) Wake(t *Task) {
	if t.state == parked {
		w.ready(t)
	}
}

// kill frees a task that is not running, and runs none of its defers.
func (w *World) kill(t *Task) {
	if t.state == runnable {
		w.remove(t)
	}
	w.leaveLockQueue(t)
	if rt.Kill(&t.Task) {
		rt.ForgetWaiter(t.group)
	}
	w.retire(t)
}

func (w *World) retire(t *Task) {
	t.state, t.group, t.poll.addr = done, nil, nil
	w.live--
}

func (w *World) killAll() {
	w.admit(&w.root, nowhere)
	for _, n := range w.nodes {
		n.stop()
	}
	w.admit(&w.root, nowhere)
	w.checker.kill()
	w.locks.dropWaiters()
	for i := 0; w.live > 0; i++ {
		if t := w.tasks[i]; t.state != done {
			w.kill(t)
		}
	}
	for _, c := range w.coroutines {
		rt.KillCoroutine(c.handle)
	}
	w.releaseLocks(func(*Task) bool { return true })
	empty(&w.coroutines)
	empty(&w.settlers)
	empty(&w.watchers)
	empty(&w.fileWaiters)
}

// coroutine is an iter.Pull. It runs as part of whichever task resumes it.
type coroutine struct {
	handle unsafe.Pointer
	maker  *Task
	site   *Site
}
