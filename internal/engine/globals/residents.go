package globals

import (
	"cmp"
	"slices"
	"unsafe"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/model/trace"
)

// Residents are the goroutines and timers that were there before the exploration
// and belong to the program. Each process begins with a copy of each.
type Residents struct {
	Goroutines []Goroutine
	Timers     []Timer
	LeftOut    []trace.Outsider // of init and TestMain, but waiting for something that a world lacks

	// What Release has to undo.
	frozen []outsider
	paused []rt.Timer
	hidden []hiddenQueue
}

// Goroutine is a frozen goroutine that can be copied.
type Goroutine struct {
	trace.Outsider
	G         unsafe.Pointer
	OnChannel bool
}

// Timer is a real timer. Its copies are due after Due, or stopped if that is 0.
type Timer struct {
	rt.Timer
	Due int64
}

// hiddenQueue is a channel's or a Cond's list of frozen goroutines. The runtime keeps what it points to alive.
type hiddenQueue struct{ memory, saved []byte }

// goWithProgram are the packages whose goroutines and timers serve an object of
// the program's. Those of net/http serve real connections, and are only frozen.
var goWithProgram = []string{"context", "database/sql", "os/signal"}

func (f frame) goesWithProgram() bool {
	return f.role.IsProgram() || slices.Contains(goWithProgram, f.pkg)
}

// adoptTimers brings in the functions that init and TestMain have set to run later, which no variable need lead to.
func (r *Residents) adoptTimers(w *walker) {
	for _, t := range rt.Timers() {
		if t.Test == 0 && t.Func != nil && callback(t).role.IsProgram() {
			w.copyFrom(uintptr(t.Handle))
		}
	}
}

// adoptGoroutines brings in those of init and TestMain, and any other that waits on
// something in the image, as one does that an earlier test made a global Once start.
func (r *Residents) adoptGoroutines(w *walker) {
	adopted := make([]bool, len(r.frozen))
	for grew := true; grew; { // what one's stack leads to, another may wait on
		grew = false
		for i, o := range r.frozen {
			belongs := o.Test == 0 && o.runsProgram() || slices.ContainsFunc(o.Waits, w.copies)
			if adopted[i] || !belongs || o.State != rt.Copyable || o.isTest() || !o.runsProgram() && !o.creator().goesWithProgram() {
				continue
			}
			adopted[i], grew = true, true
			rt.StackPointers(o.G, w.copyFrom)
		}
	}
	for i, o := range r.frozen {
		switch {
		case adopted[i]:
			onChannel := len(o.Waits) > 0 && o.Waits[0].Queue != nil && o.Waits[0].Queue != o.Waits[0].Object
			r.Goroutines = append(r.Goroutines, Goroutine{o.describe(), o.G, onChannel})
		case o.Test == 0 && o.runsProgram() && o.State != rt.Ended:
			r.LeftOut = append(r.LeftOut, o.describe())
		}
	}
}

func (w *walker) copies(wait rt.Wait) bool { return w.markAt(wait.Object) == copied }

// holdTimers pauses each timer that could reach the image, and lists those that processes need copies of.
func (r *Residents) holdTimers(w *walker) {
	for _, t := range rt.Timers() {
		if w.mayReachImage(t) {
			rt.PauseTimer(t)
			r.paused = append(r.paused, t)
		}
	}
	slices.SortStableFunc(w.timers, func(a, b rt.Timer) int { return cmp.Compare(a.Ordinal, b.Ordinal) })
	for _, t := range w.timers {
		switch {
		case t.Func == nil && w.markAt(t.Channel) != copied:
		case t.When == 0 || t.Func != nil && !callback(t).goesWithProgram():
			r.Timers = append(r.Timers, Timer{Timer: t})
		default:
			// What is left of its time depends on the machine, so the copies get all of it.
			r.Timers = append(r.Timers, Timer{Timer: t, Due: max(cmp.Or(t.Period, t.Span), 1)})
		}
	}
}

func (w *walker) mayReachImage(t rt.Timer) bool {
	if t.Func == nil {
		return w.markAt(t.Channel) == copied
	}
	f := callback(t)
	if f.pkg == "context" { // the exploration's own deadlines are among the others
		return w.markAt(t.Handle) == timed
	}
	return !f.isService()
}

// hideWaiters takes the frozen goroutines out of the image's queues, where their copies will stand.
func (r *Residents) hideWaiters(w *walker) {
	seen := map[unsafe.Pointer]bool{}
	for _, o := range r.frozen {
		for _, wait := range o.Waits {
			if wait.Queue == nil || seen[wait.Queue] || !w.copies(wait) {
				continue
			}
			seen[wait.Queue] = true
			memory := unsafe.Slice((*byte)(wait.Queue), wait.QueueSize)
			r.hidden = append(r.hidden, hiddenQueue{memory, slices.Clone(memory)})
			clear(memory)
		}
	}
}

// Acting describes the residents that do something by themselves.
func (r *Residents) Acting() (all []trace.Outsider) {
	for _, g := range r.Goroutines {
		all = append(all, g.Outsider)
	}
	for _, t := range r.Timers {
		if t.Func != nil && t.Due > 0 {
			all = append(all, describeTimer(t.Timer))
		}
	}
	return all
}
