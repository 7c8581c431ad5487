// Package tasks keeps a run's goroutines: their states, the queue of those that
// could run, and who holds the token. Only a Table changes a task's state, and it checks each change.
package tasks

import (
	"slices"
	"unsafe"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/engine/locks"
	"github.com/racelab/racelab/internal/engine/must"
	"github.com/racelab/racelab/internal/engine/nodes"
	"github.com/racelab/racelab/internal/engine/site"
	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/model/trace"
)

// Table holds the tasks of a run. One that is not done is in exactly one place: running,
// in the queue, or waiting as its state says.
type Table struct {
	running    *Task
	all        []*Task // by ID; the spare capacity holds those of earlier runs
	live       int     // that are not done
	background int     // of those
	queue      queue
	noise      uint64

	// These two take no steps, and are in none of the above but running.
	Root    Task // called sched.Run
	Checker Task // evaluates the invariants
}

// Begin empties the table for a run. It keeps the memory, so that a run need not allocate.
func (ts *Table) Begin(noise uint64) {
	ts.all, ts.live, ts.background, ts.noise = ts.all[:0], 0, 0, noise
	ts.queue = queue{runnable: ts.queue.runnable[:0]}
	ts.Root = Task{ID: trace.World, Site: site.Nowhere, state: Running}
	ts.Root.Noise = choice.Mix(noise)
	ts.running = &ts.Root
}

// Running returns the task that holds the token.
func (ts *Table) Running() *Task { return ts.running }

// InRoot reports whether that is the root.
func (ts *Table) InRoot() bool { return ts.running == &ts.Root }

// All returns every task of the run, by ID.
func (ts *Table) All() []*Task { return ts.all }

// OfClient returns the task that a lock knows.
func (ts *Table) OfClient(c *locks.Client) *Task {
	if c.ID == trace.World {
		return &ts.Checker
	}
	return ts.all[c.ID]
}

// Live returns how many tasks are not done.
func (ts *Table) Live() int { return ts.live }

// InForeground returns how many of those are the test's, rather than part of a process.
func (ts *Table) InForeground() int { return ts.live - ts.background }

// Next returns the runnable task that has waited longest, or nil.
func (ts *Table) Next() *Task { return ts.queue.head }

// Runnable returns the queue, in no order.
func (ts *Table) Runnable() []*Task { return ts.queue.runnable }

// Add returns a Blocked task for a new goroutine, in a life of a node or else in the body's process.
func (ts *Table) Add(g unsafe.Pointer, parent *Task, home *nodes.Life, at *site.Site) *Task {
	id := len(ts.all)
	ts.all = slices.Grow(ts.all, 1)[:id+1]
	if ts.all[id] == nil {
		ts.all[id] = new(Task)
	}
	t := ts.all[id]
	chans := t.Chans[:0]
	*t = Task{} // in place: filling in a literal and copying it costs twice as much
	t.ID, t.Locks.ID, t.Key = id, id, parent.nextChildKey()
	t.Entry, t.Site, t.Chans, t.state = at, at, chans, Blocked
	t.seed = choice.Mix(ts.noise ^ uint64(t.Key))
	t.G, t.Noise, t.Globals = g, t.seed, ts.Root.Globals
	if parent != &ts.Root {
		t.Parent = parent
	}
	if home != nil {
		t.Node, t.home = home.Node, home
		t.Clock, t.Globals = t.Node.Clock(), t.Node.Globals()
		t.Node.Join(id, func(id int) bool { return ts.all[id].Done() })
	}
	if (parent.background || parent.InGlobalOnce) && t.Node == parent.Node {
		t.background = true
		ts.background++
	}
	ts.live++
	return t
}

// NewChecker returns the checker, for a new goroutine.
func (ts *Table) NewChecker() *Task {
	ts.Checker = Task{ID: trace.World, Site: site.Nowhere, Locks: locks.Client{ID: trace.World}, Globals: ts.Root.Globals, state: Visiting}
	return &ts.Checker
}

// Wake queues a task that was waiting or held. It holds it instead, and reports false, if its node is paused.
func (ts *Table) Wake(t *Task) (queued bool) {
	must.Hold(t.Waiting() || t.state == Held, "waking a task that does not wait")
	if t.Node != nil && t.Node.Paused() {
		t.state = Held
		return false
	}
	ts.queue.push(t)
	return true
}

// Dispatch gives the token to a runnable task. The last holder has been suspended, or Requeue follows.
func (ts *Table) Dispatch(t *Task) {
	must.Hold(t.state == Runnable, "the chosen task is not runnable")
	ts.queue.remove(t)
	t.state, ts.running = Running, t
}

// Requeue puts the task that has just lost the token at the back of the queue.
func (ts *Table) Requeue(t *Task) {
	must.Hold(t.state == Running && t != ts.running, "queueing a task that has not just lost the token")
	ts.queue.push(t)
}

// Continue gives the token from the root back to a Visiting task, or to the checker.
func (ts *Table) Continue(t *Task) {
	must.Hold(ts.InRoot() && (t.state == Visiting || t == &ts.Checker), "continuing a task that was not visiting the root")
	t.state, ts.running = Running, t
}

// Suspend says why the running task is about to give up the token.
func (ts *Table) Suspend(why State) {
	must.Hold(!ts.InRoot() && ts.running.state == Running && why > Running && why < Done, "suspending a task that does not run")
	ts.running.state = why
}

// Park is Suspend until the engine wakes the task.
func (ts *Table) Park(waitsFor string) {
	ts.Suspend(Parked)
	ts.running.parkedOn = waitsFor
}

// TakeBack gives the token to the root, and returns who had it. That task is Blocked, unless it was suspended.
func (ts *Table) TakeBack() *Task {
	t := ts.running
	if ts.running = &ts.Root; t.state == Running {
		t.state = Blocked
	}
	return t
}

// Hold keeps a task of a paused node from going on. It leaves any that waits for something else as it is.
func (ts *Table) Hold(t *Task) {
	must.Hold(t.Node.Paused(), "holding a task of a node that is not paused")
	if t.state == Runnable {
		ts.queue.remove(t)
	}
	if t.state == Runnable || t.state == Visiting {
		t.state = Held
	}
}

// Retire ends a task that has exited or is being killed.
func (ts *Table) Retire(t *Task) {
	must.Hold(t != ts.running && t.state != Done, "ending a task that runs, or has ended")
	if t.state == Runnable {
		ts.queue.remove(t)
	}
	t.state, t.Group, t.Once = Done, nil, nil
	t.Poll.Forget()
	if t == &ts.Checker {
		return
	}
	if ts.live--; t.background {
		ts.background--
	}
}

// Kill retires a task, and frees its goroutine without running its defers.
func (ts *Table) Kill(t *Task) {
	group := t.Group
	if ts.Retire(t); rt.Kill(&t.Task) && group != nil {
		rt.ForgetWaiter(group)
	}
}
