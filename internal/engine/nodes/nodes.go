// Package nodes keeps a run's nodes and their lives. It knows a task only by its ID,
// and returns those that the scheduler has to kill, hold or wake.
package nodes

import (
	"slices"
	"time"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/engine/globals"
	"github.com/racelab/racelab/internal/engine/must"
	"github.com/racelab/racelab/internal/model/trace"
)

// Node is a process on a named host.
type Node struct {
	Name string
	Main func()

	// Whoever starts the node may set these inside Enter, before its next scheduling point.
	Standalone bool // os.Exit ends the node, rather than failing the run

	// OnDeadlock runs on the node in place of a deadlock's verdict, once, if the
	// node's goroutines then wait for nothing but channels, conds and wait groups.
	OnDeadlock func(*trace.Failure)

	state    state
	embedded bool  // it is only a group of goroutines, within the body's process
	latest   *Life // nil before its first start
	members  []int // the tasks of this life, some of them done; empty while it is down
	clock    rt.Clock
	process  *globals.Process // of this life; nil unless globals are fresh
}

type state uint8

const (
	down state = iota
	up
	paused // none of its tasks is runnable
)

// Up reports whether the node is running or paused, rather than crashed.
func (n *Node) Up() bool { return n.state != down }

// Paused reports whether the node is paused.
func (n *Node) Paused() bool { return n.state == paused }

// Embedded reports whether the node is part of the body's process.
func (n *Node) Embedded() bool { return n.embedded }

// Globals returns the variables of its present life, or nil unless they are fresh.
func (n *Node) Globals() *globals.Process { return n.process }

// Members returns its tasks, oldest first. Some may be done.
func (n *Node) Members() []int { return n.members }

// Join adds a task. It may drop those that are done.
func (n *Node) Join(id int, isDone func(id int) bool) {
	if len(n.members) == cap(n.members) {
		n.members = slices.DeleteFunc(n.members, isDone)
		n.members = slices.Grow(n.members, len(n.members)+1)
	}
	n.members = append(n.members, id)
}

// Embed makes a node that has not run yet part of another process.
func (n *Node) Embed(in *globals.Process) { n.embedded, n.process = true, in }

// Pause marks a running node as paused.
func (n *Node) Pause() {
	must.Hold(n.state == up, "pausing a node that is not running")
	n.state = paused
}

// Resume undoes Pause.
func (n *Node) Resume() {
	must.Hold(n.state == paused, "resuming a node that is not paused")
	n.state = up
}

// Table holds a run's nodes. Its zero value has none.
type Table struct {
	all       []*Node
	lives     int // begun so far
	variables variables

	// If redirected, the next new goroutine belongs to heir, which is nil for the body's process.
	redirected bool
	heir       *Life
}

// BeginRun gives the body the variables of its process.
func (t *Table) BeginRun() { t.variables.begin() }

// EndRun gives the real process its variables back.
func (t *Table) EndRun() {
	t.variables.end()
	t.all = nil // for the collector
}

// All returns the nodes in order of creation.
func (t *Table) All() []*Node { return t.all }

// Add returns a new node, which is down.
func (t *Table) Add(name string, main func()) *Node {
	n := &Node{Name: name, Main: main, clock: rt.Clock{Since: rt.Epoch, Reading: rt.Epoch, Rate: 1}}
	t.all = append(t.all, n)
	return n
}

// Start begins a life of a node that is down.
func (t *Table) Start(n *Node, now time.Duration, process *globals.Process) {
	must.Hold(n.state == down, "starting a node that is up")
	t.lives++
	n.state, n.process = up, process
	n.latest = &Life{Node: n, Serial: t.lives, Began: now, code: crashCode, saved: t.variables.inherit(n)}
}

// Stop ends the life of a node that is up, and returns the tasks to kill. Bury must follow.
func (t *Table) Stop(n *Node) (members []int) {
	must.Hold(n.state != down, "stopping a node that is down")
	members, n.members = n.members, nil
	n.state, n.latest.ended = down, true
	return members
}

// Bury completes Stop, and returns the tasks that wait for that life's end.
func (t *Table) Bury(n *Node) (waiters []int) {
	must.Hold(n.latest.ended, "burying a life that goes on")
	if t.variables.node == n {
		t.variables.switchTo(nil)
	}
	waiters, n.latest.waiters = n.latest.waiters, nil
	return waiters
}

// SwitchTo installs the variables of the node that runs next, or for nil the body's.
func (t *Table) SwitchTo(n *Node) {
	if n != t.variables.node {
		t.variables.switchTo(n)
	}
}

// Redirect gives the next new goroutine to a life, or for nil to the body's process.
func (t *Table) Redirect(heir *Life) { t.redirected, t.heir = true, heir }

// HomeOfChild returns the life that a new goroutine belongs to, given its parent's. It may have ended.
func (t *Table) HomeOfChild(parent *Life) *Life {
	if !t.redirected {
		return parent
	}
	t.redirected = false
	return t.heir
}
