package sched

import (
	"fmt"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/engine/site"
	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/model/trace"
)

// Observer watches a run, and changes nothing in it. Its methods are called one
// at a time, and must not block. A run with observers takes a slower path, to the same steps.
type Observer interface {
	// Begin starts a run, before any task exists.
	Begin(w View)

	// Started announces a new task.
	Started(t *Task)

	// Arrived is called on t's own stack, when it has come to a point.
	Arrived(t *Task)

	// Step is called when t goes on to perform t.Op.
	Step(t *Task)

	// Blocked is called when t has had to wait.
	Blocked(t *Task)

	// Woken is called when t, which is new or was waiting, becomes runnable. If
	// byWorld is set, a timer, an event or the others' settling did that, and not the last step.
	Woken(t *Task, byWorld bool)

	// Switched is called when fairness ends the turn of t, on its own stack.
	Switched(t *Task)

	// Chose announces an answer other than the default. For a switch, next is the task that runs.
	Chose(asker *Task, c choice.Choice, next *Task)

	// Noted announces an annotation.
	Noted(t *Task, at *site.Site, s trace.Step)

	// Read is called when the latest step reads the first of the message with this Link.
	Read(link int)

	// End is called once the verdict is in, while the tasks still have their stacks.
	End(result *Result)
}

// Observed reports whether anything watches the run, so that describing things is worth it.
func (w *World) Observed() bool { return w.observed }

// Note adds an annotation to the trace. The caller sets Op, Text, Link and Node.
func (w *World) Note(s trace.Step) {
	if w.observed {
		rt.Enter()
		w.note(w.running, w.running.Site, s)
		rt.Leave()
	}
}

// NoteFault puts a fault in the trace.
func (w *World) NoteFault(format string, args ...any) {
	if w.observed {
		w.Note(trace.Step{Op: trace.OpFault, Text: fmt.Sprintf(format, args...)})
	}
}

// NoteRead says that the running task reads the message with this Link. The caller is inside Enter.
func (w *World) NoteRead(link int) {
	for _, o := range w.observers {
		o.Read(link)
	}
}

// Log puts a line of the test's in the trace. The op is OpLog or OpDraw.
func (w *World) Log(op trace.Op, text string) {
	if t := w.running; w.observed && !w.untraced(t) {
		rt.Enter()
		w.note(t, site.CallSite(), trace.Step{Op: op, Text: text})
		rt.Leave()
	}
}

func (w *World) note(t *Task, at *site.Site, s trace.Step) {
	for _, o := range w.observers {
		o.Noted(t, at, s)
	}
}

func tellStep(observers []Observer, t *Task) {
	for _, o := range observers {
		o.Step(t)
	}
}

func tellSwitch(observers []Observer, from *Task, kind choice.Kind, to *Task) {
	for _, o := range observers {
		o.Chose(from, choice.Choice{Position: from.Position(kind), Answer: uint64(to.Key)}, to)
	}
}
