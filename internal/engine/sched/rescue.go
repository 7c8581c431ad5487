package sched

import (
	"slices"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/model/trace"
)

// This file turns a hang into a panic, for programs that expect one and recover from it.

// Recoverable is a value to panic with. If nothing recovers it, the run has that failure.
type Recoverable struct {
	Text    string
	Failure *trace.Failure
}

func (r Recoverable) Error() string { return r.Text }

// OnDeadlock has f run on the node in place of a deadlock's verdict, if the
// node's goroutines then wait for nothing but channels, conds and wait groups.
func (n *Node) OnDeadlock(f func(*trace.Failure)) {
	rt.Enter()
	n.onDeadlock = f
	rt.Leave()
}

// rescue reports whether a node has taken over the deadlock. Only the root calls it.
func (ns *Nodes) rescue(deadlock *trace.Failure) bool {
	for _, n := range ns.all {
		if f := n.onDeadlock; f != nil && n.up && !slices.ContainsFunc(n.tasks, waitsForMore) {
			n.onDeadlock = nil
			ns.w.spawn(&ns.w.root, n, n.Name, func() { f(deadlock) })
			return true
		}
	}
	return false
}

// waitsForMore reports whether t waits for a lock, a device or something outside the world.
func waitsForMore(t *Task) bool {
	if t.state != blocked {
		return !t.Done()
	}
	_, _, foreign := rt.Waiting(&t.Task)
	return foreign
}
