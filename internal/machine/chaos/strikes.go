package chaos

import (
	"slices"
	"time"

	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/machine/hosts"
	"github.com/racelab/racelab/internal/machine/netsim"
)

// apply causes a fault of a link or a clock, if it can be caused now.
func (c *chaos) apply(s strike, span time.Duration) (undo func(), struck bool) {
	n := c.net
	switch s.fault {
	case Partitions, Clogs:
		b := s.barrier()
		b.Clogs = s.fault == Clogs
		n.Raise(b)
		return func() { n.Lower(b) }, true
	case Resets:
		return nil, n.ResetAcross(s.barrier()) > 0
	case Losses:
		return n.LosePackets(s.a), true
	}
	undo = c.upsetClock(s, span)
	return undo, undo != nil
}

func (s strike) barrier() *netsim.Barrier {
	a, b := []*hosts.Host{s.a}, []*hosts.Host{s.b}
	switch {
	case s.shape == 1 && s.a != s.b:
		return &netsim.Barrier{From: []*hosts.Host{s.a, s.b}}
	case s.shape == 2 && s.a != s.b:
		return &netsim.Barrier{From: a, To: b}
	case s.shape == 3:
		return &netsim.Barrier{From: a, OneWay: true}
	case s.shape == 4:
		return &netsim.Barrier{To: a, OneWay: true}
	}
	return &netsim.Barrier{From: a}
}

func (c *chaos) mayStop(node *sched.Node) bool {
	return node != nil && node != c.caller && node.Up() && !node.Paused() && c.down < c.plan.MaxDown
}

// stopNode does its accounts first, since the node may be the running task's own.
func (c *chaos) stopNode(s strike, span time.Duration) {
	node := s.a.Node
	if !c.mayStop(node) {
		return
	}
	c.down++
	c.book(s.fault, span, func() {
		c.down--
		if s.fault == Pauses {
			c.w.Resume(node)
		} else if !node.Up() {
			c.w.Restart(node)
		}
	})
	switch s.fault {
	case Pauses:
		c.w.Pause(node)
	case Crashes:
		c.w.Crash(node)
	default:
		c.disks.PowerLoss(node)
	}
}

func (c *chaos) upsetClock(s strike, span time.Duration) (undo func()) {
	node := s.a.Node
	if node == nil {
		return nil
	}
	if s.shape < 3 {
		step := [...]time.Duration{span, -span, time.Hour}[s.shape]
		jump := func(d time.Duration) {
			c.w.NoteFault("%s's clock jumps by %v", node.Name, d)
			node.Jump(d)
		}
		jump(step)
		return func() { jump(-step) }
	}
	if slices.Contains(c.drifted, s.a) {
		return nil
	}
	c.drifted = append(c.drifted, s.a)
	setRate := func(rate float64) {
		c.w.NoteFault("%s's clock drifts by %+.4g%%", node.Name, 100*(rate-1))
		node.SetRate(rate)
	}
	rate := node.Rate()
	setRate(rate * [...]float64{1.1, 0.9}[s.shape-3])
	return func() {
		c.drifted = slices.DeleteFunc(c.drifted, func(h *hosts.Host) bool { return h == s.a })
		setRate(rate)
	}
}
