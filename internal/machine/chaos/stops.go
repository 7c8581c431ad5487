package chaos

import (
	"slices"
	"time"

	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/machine/process"
)

// This file stops nodes. It does its accounts first, since one of them may be the running task's own.

func (c *chaos) mayStop(fault Fault, node *sched.Node) bool {
	down := c.down
	switch {
	case fault == Blackouts:
		down = 0
	case fault == PowerLosses && c.plan.MaxDown == 0 && len(c.disks.All()) > 0:
		down -= len(c.paused) // so that a paused node can miss what another then loses
	}
	return node != nil && node != c.caller && node.Up() && !node.Paused() && down < c.maxDown
}

func (c *chaos) stopNode(s strike, span time.Duration) {
	node := s.a.Node
	if !c.mayStop(s.fault, node) {
		return
	}
	c.down++
	if s.fault == Pauses {
		c.pause(node, span)
		return
	}
	c.book(s.fault, span, func() { c.restart(node) })
	if s.fault == Crashes {
		c.w.Crash(node)
	} else {
		c.disks.PowerLoss(node)
	}
}

func (c *chaos) pause(node *sched.Node, span time.Duration) {
	c.paused = append(c.paused, node)
	life := node.Life()
	c.book(Pauses, span, func() {
		c.down--
		i := slices.Index(c.paused, node)
		c.paused = slices.Delete(c.paused, i, i+1)
		if !life.Ended() {
			process.Resume(c.w, node)
		}
	})
	c.w.Pause(node)
}

func (c *chaos) restart(node *sched.Node) {
	if c.down--; !node.Up() {
		c.w.Restart(node)
	}
}

// blackOut cuts the power of every node at once. Those that are down already lose what they had not synced, too.
func (c *chaos) blackOut(span time.Duration) {
	var struck, stopped []*sched.Node
	own := c.w.Running().Node
	for _, h := range c.targets {
		node := h.Node
		switch {
		case node == nil || node == c.caller || node.Paused() && !slices.Contains(c.paused, node): // the test's own pause stays
			continue
		case node == own: // which must be the last
			struck = slices.Insert(struck, 0, node)
		default:
			struck = append(struck, node)
		}
		if node.Up() {
			stopped = append(stopped, node)
		}
	}
	if len(stopped) == 0 {
		return
	}
	c.down += len(stopped)
	c.book(Blackouts, span, func() {
		for _, node := range stopped {
			c.restart(node)
		}
	})
	c.w.NoteFault("%s: every node loses power", Blackouts)
	for _, node := range slices.Backward(struck) {
		c.disks.PowerLoss(node)
	}
}
