package chaos

import (
	"github.com/racelab/racelab/internal/engine/choices"
	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/machine/hosts"
	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/model/trace"
)

// Events fire only when every goroutine is blocked, so a strike at a moment never
// finds a node in the middle of its work. This file stops nodes between two steps.

// The labels of the questions. A strategy gives each label a rate of its own, so the
// few steps next to a write, a sync or a send are struck as often as all others together.
var stepLabels = map[Fault][2]sched.Label{
	Crashes:     {choices.NewLabel("crash at a step"), choices.NewLabel("crash next to I/O")},
	Pauses:      {choices.NewLabel("pause at a step"), choices.NewLabel("pause next to I/O")},
	PowerLosses: {choices.NewLabel("power loss at a step"), choices.NewLabel("power loss next to I/O")},
}

// stepStrikes is the state of those in the current round.
type stepStrikes struct {
	spent    [NumFaults]bool // the kind has struck, or has a moment to
	afterIO  *sched.Task     // its last step was I/O, and no node has taken one since
	stoppers []stopper       // the kinds in the plan
}

type stopper struct {
	fault  Fault
	labels [2]sched.Label
}

func (c *chaos) strikeAtSteps() (stop func()) {
	for fault := range NumFaults {
		if labels, stops := stepLabels[fault]; stops && c.plan.Faults[fault] {
			c.steps.stoppers = append(c.steps.stoppers, stopper{fault, labels})
		}
	}
	if len(c.steps.stoppers) == 0 {
		return func() {}
	}
	return c.w.AtSteps(c.offer)
}

// offer may stop t's node before t's step. The question is t's own, so it keeps its place when other faults are shrunk away.
func (c *chaos) offer(t *sched.Task) {
	if c.w.Now() >= c.end {
		return
	}
	isIO := t.Op.Is(trace.Outward) && !t.Op.Is(trace.Polls)
	class := 0
	if isIO || c.steps.afterIO == t {
		class = 1
	}
	c.steps.afterIO = nil
	if isIO {
		c.steps.afterIO = t
	}
	host := c.targetOf(t.Node)
	if host == nil || !c.mayStop(t.Node) {
		return
	}
	onlyReads := class == 0 && t.Op.Is(trace.Reads) // so a death before it is as one after it
	for i := range c.steps.stoppers {
		s := &c.steps.stoppers[i]
		if c.steps.spent[s.fault] || onlyReads && s.fault != Pauses {
			continue
		}
		if answer := c.w.ChooseOften(choice.Fault, s.labels[class], 1+spans); answer != 0 {
			c.steps.spent[s.fault] = true
			c.strike(strike{fault: s.fault, a: host, span: answer - 1})
			return
		}
	}
}

func (c *chaos) targetOf(node *sched.Node) *hosts.Host {
	for _, h := range c.targets {
		if h.Node == node {
			return h
		}
	}
	return nil
}
