// Package bridge lets clock and simnet see behind package sim's types, which
// export none of the engine. Those are defined as the types here, so each converts
// to the other, and neither the fields nor the methods here show in sim.
package bridge

import (
	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/explore/settings"
)

// World returns the caller's world. It panics if the caller is in none.
func World() *sched.World {
	w := sched.Current()
	if w == nil {
		panic("sim: a *sim.T was used outside its simulation, after its run or by a goroutine that the body did not start")
	}
	return w
}

// Node is what a sim.Node is made of.
type Node struct{ node *sched.Node }

// NewNode wraps the engine's node.
func NewNode(n *sched.Node) *Node { return &Node{n} }

// Unwrap returns the engine's node.
func (n *Node) Unwrap() *sched.Node { return n.node }

// Option is what a sim.Option is made of.
type Option struct{ set func(*settings.Options) }

// NewOption returns the option that calls set.
func NewOption(set func(*settings.Options)) Option { return Option{set} }

// Apply sets the option in all. The zero Option sets nothing.
func (o Option) Apply(all *settings.Options) {
	if o.set != nil {
		o.set(all)
	}
}
