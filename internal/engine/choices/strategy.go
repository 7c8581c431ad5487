package choices

import (
	"github.com/racelab/racelab/internal/engine/site"
	"github.com/racelab/racelab/internal/engine/tasks"
	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/model/trace"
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

// Sampling is a Strategy that draws its answers, and so need not be asked everything.
// Faults that could strike at any step are offered to it only at some.
type Sampling interface {
	// Interest is asked once, after Begin.
	Interest() *Interest

	// Chance draws what no replay needs: whether some unlikely questions are worth asking.
	Chance(odds float64) bool
}

// Interest holds the steps at which a strategy wants Point called. That may be left out at
// others, so there it must return the task and change nothing.
type Interest struct {
	Alone     Lines  // while no other task could run; it may only ever shrink
	Contested Lines  // any call of the strategy may change this
	Releases  bool   // Contested includes those steps on its lines that let go of a lock
	Visits    uint32 // Alone includes any line until it has had so many; this too may only shrink
}

// Lines is a one-hash Bloom filter of sites.
type Lines uint32

// AllLines leaves none out.
const AllLines = ^Lines(0)

// LineOf returns the set that holds the site with this hash.
func LineOf(hash uint64) Lines { return 1 << (hash >> LineShift & 31) }

// LineShift says which five bits of the hash LineOf uses.
const LineShift = 54

// InContest reports whether a step is of interest while other tasks could run.
func (i *Interest) InContest(op trace.Op, at *site.Site) bool {
	return i.Contested&LineOf(at.Hash) != 0 && (i.Releases || !op.Is(trace.Releases))
}

// WhenAlone is the same while none could.
func (i *Interest) WhenAlone(at *site.Site) bool {
	return i.Alone&LineOf(at.Hash) != 0 || at.Tally.Visits < i.Visits
}

// Question is a choice other than who runs.
type Question struct {
	choice.Position
	N     uint64
	Label uint64  // hash of the fault's name, or of the site
	Odds  float64 // how likely a non-zero answer should be; for a choice.Fault, 0 leaves that to the strategy
}
