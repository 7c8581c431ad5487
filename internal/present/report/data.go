package report

import (
	"cmp"
	"time"

	"github.com/racelab/racelab/internal/model/protocol"
	"github.com/racelab/racelab/internal/model/trace"
)

// Step is one step of a story, for programs. sim.Step has the same fields, and describes them.
type Step struct {
	Number    int           `json:"number"`
	Time      time.Duration `json:"nanoseconds"`
	Goroutine string        `json:"goroutine,omitempty"`
	Node      string        `json:"node,omitempty"`
	File      string        `json:"file,omitempty"`
	Line      int           `json:"line,omitempty"`
	Op        string        `json:"op"`
	Text      string        `json:"text,omitempty"`
	Variable  string        `json:"variable,omitempty"`
	Value     string        `json:"value,omitempty"`
	Object    int           `json:"object,omitempty"`
	Waits     bool          `json:"waits,omitempty"`
	Preempted bool          `json:"preempted,omitempty"`
	Forced    bool          `json:"forced,omitempty"`
}

// Steps returns the steps that a story shows, and the faults that it lists, in the order in which they happened.
func Steps(o *protocol.Outcome) (steps []Step) {
	if o.Trace == nil {
		return nil
	}
	_, sel := compose(o, history(o))
	sel.fillGaps()
	sel.show(sel.find(func(s trace.Step) bool { return isFault(s) && !s.Minor })...)
	names := operands{}
	for _, i := range sel.shown {
		s := sel.steps[i]
		at := SiteOf(o.Trace, s.Site)
		if s.From != 0 {
			at = SiteOf(o.Trace, s.From)
		}
		step := Step{
			Number: s.N, Time: s.Time, Node: s.Node, File: at.File, Line: at.Line, Op: s.Op.String(), Text: Detail(s),
			Object: s.Object, Waits: s.Blocked, Preempted: s.Preempted, Forced: s.Switched,
		}
		step.Variable, step.Value = names.of(o.Trace, s)
		if s.Goroutine != trace.World {
			g := o.Trace.Goroutines[s.Goroutine]
			step.Goroutine, step.Node = g.Name, cmp.Or(s.Node, g.Node)
		}
		steps = append(steps, step)
	}
	return steps
}
