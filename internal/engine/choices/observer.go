package choices

import (
	"github.com/racelab/racelab/internal/engine/site"
	"github.com/racelab/racelab/internal/engine/tasks"
	"github.com/racelab/racelab/internal/engine/verdict"
	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/model/trace"
)

// Observer watches a run, and changes nothing in it. Its methods are called one
// at a time, and must not block.
type Observer interface {
	// Begin starts a run, before any task exists.
	Begin(w View)

	// Started announces a new task.
	Started(t *tasks.Task)

	// Arrived is called on t's own stack, when it has come to a point.
	Arrived(t *tasks.Task)

	// Step is called when t goes on to perform t.Op.
	Step(t *tasks.Task)

	// Blocked is called when t has had to wait.
	Blocked(t *tasks.Task)

	// Woken is called when t, which is new or was waiting, becomes runnable. If
	// byWorld is set, a timer, an event or the others' settling did that, and not the last step.
	Woken(t *tasks.Task, byWorld bool)

	// Switched is called when fairness ends the turn of t, on its own stack.
	Switched(t *tasks.Task)

	// Chose announces an answer other than the default. For a switch, next is the task that runs.
	Chose(asker *tasks.Task, c choice.Choice, next *tasks.Task)

	// Noted announces an annotation.
	Noted(t *tasks.Task, at *site.Site, s trace.Step)

	// Read is called when the latest step reads the first of the message with this Link.
	Read(link int)

	// End is called once the verdict is in, while the tasks still have their stacks.
	End(result *verdict.Result)
}
