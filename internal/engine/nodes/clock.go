package nodes

import (
	"time"

	"github.com/racelab/racelab/internal/build/rt"
)

// This file sets and reads the clock of a node.

// Clock returns what the node's tasks read.
func (n *Node) Clock() *rt.Clock { return &n.clock }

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
	task := rt.Shared().Task
	own := task.Clock
	task.Clock = nil
	if n != nil {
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
