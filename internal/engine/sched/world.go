package sched

import (
	"fmt"
	"time"
	"unsafe"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/engine/fairness"
	"github.com/racelab/racelab/internal/engine/locks"
	"github.com/racelab/racelab/internal/model/choice"
)

// World is the state of a run. Its own methods schedule tasks, and its exported
// fields do the rest.
//
// Engine code on a user's goroutine runs between Enter and Leave. A method that
// says nothing else does that for itself.
type World struct {
	cfg    *Config
	shared *rt.State
	rules  choice.Rules // never 0

	// A task that is not done is in exactly one place: running, in the queue, or
	// waiting as its state says. live counts those.
	running *Task
	tasks   []*Task // by ID; the spare capacity holds those of earlier runs
	live    int
	queue   queue

	hash  uint64
	steps int
	meter fairness.Meter

	// What a point must do. A run with none of these set takes the shortest path.
	rootWanted bool // the root has work to do before the next step; see rootWork
	spinning   bool // that includes moving the clock, since tasks only spin
	observed   bool // there are observers
	extras     bool // each point calls extraWork
	noPreempt  bool // the strategy has forgone preemption, so it hears of no point
	straight   bool // noPreempt, no extras and no breakpoint

	// Once the run is over the hash is final, no strategy or observer is called, and
	// a goroutine that still runs is stopped when it has used up grace points.
	over  bool
	grace int

	accesses accessBudget
	library  libraryPoints
	maps     mapWrites
	effects  effects
	locks    locks.Locks
	globals  freshGlobals

	wakingByItself bool // the root is firing a timer or an event, or waking a settler

	observers  []Observer
	listener   Listener // nil unless the strategy listens, and once the run is over
	devices    []Device
	coroutines []coroutine
	pinned     []unsafe.Pointer // targets of weak pointers, whose collection would not repeat

	Body       Body
	Clock      Clock
	DiskCalls  DiskCalls
	Faults     Faults
	Invariants Invariants
	Nodes      Nodes
	Verdict    Verdict
	Waiters    Waiters

	root Task
}

// Enter begins engine work on a user's goroutine: no points, and no race reports.
// It also tells exhaustive search that the step may affect any other. Work that
// cannot may use rt.Enter instead.
func (w *World) Enter() {
	rt.Enter()
	w.effects.unnamed++
}

// Leave undoes Enter.
func (w *World) Leave() { rt.Leave() }

// Rules returns the rules that the run is under.
func (w *World) Rules() choice.Rules { return w.rules }

// Running returns the task that holds the token.
func (w *World) Running() *Task { return w.running }

// Now returns the virtual time since the run began.
func (w *World) Now() time.Duration { return time.Duration(rt.Time() - rt.Epoch) }

// Mix folds v into the trace hash.
func (w *World) Mix(v uint64) {
	h := (w.hash ^ v) * choice.Golden
	w.hash = h ^ h>>32
}

// Misuse ends the run, and the exploration, with a message for the user.
func (w *World) Misuse(format string, args ...any) {
	rt.Enter()
	if !w.over {
		w.Verdict.result.Misuse = fmt.Sprintf(format, args...)
	}
	w.Verdict.stop()
	rt.Leave()
}

// Choose returns a recorded answer below n. Shrinking moves it towards 0.
func (w *World) Choose(kind choice.Kind, label string, n uint64, odds float64) uint64 {
	rt.Enter()
	answer := w.ask(w.running, kind, choice.HashString(label), label, n, odds)
	rt.Leave()
	return answer
}

// Label is a question's label with its hash, for a question that is asked at every step.
type Label struct {
	text string
	hash uint64
}

// NewLabel hashes text.
func NewLabel(text string) Label { return Label{text, choice.HashString(text)} }

// Choose is World.Choose with no odds.
func (l *Label) Choose(w *World, kind choice.Kind, n uint64) uint64 {
	rt.Enter()
	answer := w.ask(w.running, kind, l.hash, l.text, n, 0)
	rt.Leave()
	return answer
}

// ask puts a question to the strategy. Every choice but who runs passes through here.
func (w *World) ask(t *Task, kind choice.Kind, hash uint64, label string, n uint64, odds float64) uint64 {
	if n < 2 || w.untraced(t) {
		return 0
	}
	w.Verdict.result.HadChoice = true
	at := t.Position(kind)
	t.asked[kind]++
	answer := w.cfg.Strategy.Answer(Question{Position: at, N: n, Label: hash, Odds: odds})
	if answer != 0 {
		w.Mix(answer<<8 | uint64(kind))
		for _, o := range w.observers {
			o.Chose(t, choice.Choice{Position: at, Answer: answer, Label: label}, nil)
		}
	}
	return answer
}

// untraced reports whether what t does is no part of the run's trace.
func (w *World) untraced(t *Task) bool { return w.over || t == w.Invariants.task }
