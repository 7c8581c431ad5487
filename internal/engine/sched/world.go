package sched

import (
	"fmt"
	"time"
	"unsafe"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/engine/choices"
	"github.com/racelab/racelab/internal/engine/faults"
	"github.com/racelab/racelab/internal/engine/locks"
	"github.com/racelab/racelab/internal/engine/nodes"
	"github.com/racelab/racelab/internal/engine/points"
	"github.com/racelab/racelab/internal/engine/site"
	"github.com/racelab/racelab/internal/engine/tasks"
	"github.com/racelab/racelab/internal/engine/timers"
	"github.com/racelab/racelab/internal/engine/verdict"
	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/model/trace"
)

// The parts' types that the rest of racelab works with.
type (
	Task     = tasks.Task
	Node     = nodes.Node
	Life     = nodes.Life
	Result   = verdict.Result
	Strategy = choices.Strategy
	Question = choices.Question
	Observer = choices.Observer
	View     = choices.View
	Label    = choices.Label
)

// World is a run.
//
// Engine code on a user's goroutine runs between Enter and Leave. A method that
// says nothing else does that for itself.
type World struct {
	// These keep their memory from run to run.
	tasks      tasks.Table
	locks      locks.Locks
	conditions faults.Conditions
	devices    []Device
	body       body
	Clock      timers.Clock

	run
}

// run is what each run begins with a zero value of.
type run struct {
	cfg    *Config
	shared *rt.State

	log   choices.Log
	gate  points.Gate
	nodes nodes.Table
	judge verdict.Judge

	wanted request // of the root, before the next step
	extras bool    // each point calls extraWork
	grace  int     // the points that a goroutine may still take outside the trace

	globals    freshGlobals
	invariants invariants
	waiters    waiters
	diskCalls  diskCalls
	selfCrash  selfCrash
	collector  collector
	cpus       map[*Life]*cpus // of the processes that have asked; nil is the body's
	offers     offers

	wakingByItself bool // the root is firing a timer or an event, or waking a settler

	coroutines []coroutine
	pinned     []unsafe.Pointer // targets of weak pointers, whose collection would not repeat
}

// Enter begins engine work on a user's goroutine: no points, and no race reports.
// It also tells exhaustive search that the step may affect any other. Work that
// cannot may use rt.Enter instead.
func (w *World) Enter() {
	rt.Enter()
	w.gate.TouchedAny()
	w.gate.EndCalm()
}

// Leave undoes Enter.
func (w *World) Leave() { rt.Leave() }

// Running returns the task that holds the token.
func (w *World) Running() *Task { return w.tasks.Running() }

// Now returns the virtual time since the run began.
func (w *World) Now() time.Duration { return timers.Now() }

// Mix folds v into the trace hash.
func (w *World) Mix(v uint64) { w.log.Mix(v) }

// Choose returns a recorded answer below n. Shrinking moves it towards 0.
func (w *World) Choose(kind choice.Kind, label string, n uint64, odds float64) uint64 {
	rt.Enter()
	answer := w.log.Ask(w.Running(), kind, choices.NewLabel(label), n, odds)
	rt.Leave()
	return answer
}

// ChooseOften is Choose, for a question that is asked at every step.
func (w *World) ChooseOften(kind choice.Kind, label Label, n uint64, odds float64) uint64 {
	rt.Enter()
	answer := w.log.Ask(w.Running(), kind, label, n, odds)
	rt.Leave()
	return answer
}

// Observed reports whether anything watches the run, so that describing things is worth it.
func (w *World) Observed() bool { return w.log.Observed() }

// Note adds an annotation to the trace. The caller sets Op, Text, Link and Node.
func (w *World) Note(s trace.Step) {
	if w.Observed() {
		rt.Enter()
		w.log.Note(w.Running(), w.Running().Site, s)
		rt.Leave()
	}
}

// NoteFault puts a fault in the trace.
func (w *World) NoteFault(format string, args ...any) {
	if w.Observed() {
		w.Note(trace.Step{Op: trace.OpFault, Text: fmt.Sprintf(format, args...)})
	}
}

// NoteRead says that the running task reads the message with this Link. The caller is inside Enter.
func (w *World) NoteRead(link int) { w.log.Tell(func(o Observer) { o.Read(link) }) }

// Log puts a line of the test's in the trace. The op is OpLog or OpDraw.
func (w *World) Log(op trace.Op, text string) {
	if t := w.Running(); w.Observed() && w.log.Traces(t) {
		rt.Enter()
		w.log.Note(t, site.CallSite(), trace.Step{Op: op, Text: text})
		rt.Leave()
	}
}
