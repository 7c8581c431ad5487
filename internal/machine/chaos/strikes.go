package chaos

import (
	"slices"
	"time"

	"github.com/racelab/racelab/internal/machine/disk"
	"github.com/racelab/racelab/internal/machine/hosts"
	"github.com/racelab/racelab/internal/machine/netsim"
)

// apply causes a fault that leaves the nodes running, if it can be caused now.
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
	case FailedLookups:
		undo = n.FailLookups(s.a, s.shape%2 == 1)
	case SlowDisks:
		// The first shapes slow only syncs, which is what a busy disk does first.
		undo = c.disks.SlowDown(s.a, disk.Slowness{By: slowSpans[s.shape%3], OnlySyncs: s.shape < 3, Until: c.w.Now() + span})
	default:
		undo = c.upsetClock(s, span)
	}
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
