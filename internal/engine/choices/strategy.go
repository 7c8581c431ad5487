package choices

import (
	"github.com/racelab/racelab/internal/engine/tasks"
	"github.com/racelab/racelab/internal/model/choice"
)

// Strategy answers a run's questions. Its methods are called one at a time, on
// the hot path, and must not block.
//
// The world keeps runs fair by itself: when goroutines spin, it schedules for a
// while without asking. Tasks also stop being runnable when their node pauses or
// crashes. A strategy with its own queue therefore checks Task.Runnable on the way out.
type Strategy interface {
	// Begin starts a run, before any task exists.
	Begin(w View)

	// Ready announces a task that is new, was woken or had its node resumed.
	Ready(t *tasks.Task)

	// Point is called when t is about to perform t.Op. It returns t to go on, or
	// one of View.Runnable, which excludes t and may be empty, to preempt it.
	Point(t *tasks.Task) *tasks.Task

	// Pick returns one of View.Runnable, which is not empty, or nil for the
	// default. The task that ran last has blocked or exited, or, if yielded is
	// set, is spinning; it is then not in the list, but stays runnable.
	Pick(last *tasks.Task, yielded bool) *tasks.Task

	// Answer returns a number below q.N. Zero is the default.
	Answer(q Question) uint64
}

// Sparing is a Strategy that may not need to hear of a point at which no other task could run.
type Sparing interface {
	// SkipsLonePoints is asked once, after Begin. Where time may stall, it hears of them all the same.
	SkipsLonePoints() bool
}

// Question is a choice other than who runs.
type Question struct {
	choice.Position
	N     uint64
	Label uint64  // hash of the fault's name, or of the site
	Odds  float64 // for choice.Chance: how likely a non-zero answer should be
}
