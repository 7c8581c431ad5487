// Package sched runs a function, and every goroutine that it starts, one step
// at a time on a virtual clock. A Strategy makes the choices.
//
// One goroutine holds the token at any moment: a task, or the root, which called
// Run. Nothing here needs a lock. A task that reaches a scheduling point decides
// on its own stack who goes next, so going on costs no switch. The root takes
// over when a task blocks or exits, to move the clock, and to reach a verdict.
package sched

import (
	"fmt"
	"time"
	"unsafe"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/model/trace"
)

// Config describes one run.
type Config struct {
	Body     func()
	Strategy Strategy
	Noise    uint64       // seeds map order, timer ties and random numbers
	Rules    choice.Rules // 0 for choice.CurrentRules
	Points   choice.Points
	Record   bool // keep the trace and the choices

	MaxSteps   int           // 0 for the default
	MaxTime    time.Duration // 0 for no limit
	Stalls     time.Duration // in total, over the run
	AllowLeaks bool
	Throws     []*Throw
	NoFaults   []string // probe.Fault points that stay off
	Break      int      // stop in the debugger before this step
	Patient    bool     // before calling it a deadlock, wait a moment for a wake-up from outside

	// Classify recognises panics that discard the run or are failed assertions. It may be nil.
	Classify func(value any) (discard, assertion bool, message string)
}

// Result is what one run did.
type Result struct {
	Hash    uint64
	Steps   int
	Elapsed time.Duration // virtual
	Failure *trace.Failure

	Discarded   bool
	Misuse      string   // the test used the simulator wrongly
	Unavailable bool     // the Failure is that the run needed the real world
	Costly      bool     // the Failure takes seconds to show, so it is not worth shrinking
	Features    Features // what the world replaced

	Choices []choice.Choice // if recorded
	Trace   *trace.Trace    // if recorded
}

// World is the state of a run. There is one per process, reused by every run.
type World struct {
	Net any // simnet's state; nil when a run starts

	cfg    *Config
	result Result
	shared *rt.State
	root   Task
	queue
	progress
	locks   lockTable
	events  eventHeap
	rec     *recorder // nil unless recording
	probes  probes
	checker checker
	watch   watchdog

	running *Task
	tasks   []*Task // of this run; the spare capacity holds those of earlier runs
	live    int
	nodes   []*Node
	hash    uint64
	steps   int
	unseen  uint64
	touched *[]unsafe.Pointer // nil unless the strategy wants to know

	phase    phase
	over     bool // the verdict is in, and the trace is closed
	grace    int  // points left to a goroutine that runs on after that
	cleanups []func()
	bodyEnd  []func()
	failing  *Task // made the first assertion that failed
	finisher *Task // runs the body, then the cleanups
	depart   struct {
		at       int64
		advances int
	}

	settlers    []*Task
	watchers    []*Task // settle once the clock has moved
	fileWaiters []*Task
	filesTried  int // the step at which they last tried
	coroutines  []coroutine
	pinned      []unsafe.Pointer
	stallBudget int64
}

type phase uint8

const (
	inBody phase = iota
	inCleanups
	cleanedUp
	draining // the remaining goroutines get a bounded time to finish
)

var world World

// Current returns the world that the caller belongs to, or nil.
func Current() *World {
	if rt.Inside() {
		return &world
	}
	return nil
}

// Run performs one run. Calls must not overlap, and the caller must not be
// locked to its thread.
func Run(cfg *Config) Result {
	w := &world
	w.reset(cfg)
	rt.NewRaces()
	rt.Begin(&w.root.Task)
	w.cfg.Strategy.Begin(View{w})
	w.finisher = w.spawn(&w.root, nil, "main", runBody)
	w.loop()
	w.conclude()
	w.tearDown()
	rt.End()
	w.watch.leave()
	for _, f := range afterEachRun {
		f()
	}
	return w.result
}

var afterEachRun []func()

// AfterEachRun registers f, during package initialisation, to run outside the world when a run has ended.
func AfterEachRun(f func()) { afterEachRun = append(afterEachRun, f) }

func (w *World) reset(cfg *Config) {
	if w.shared == nil {
		w.shared = rt.Shared()
		w.shared.Hook, w.shared.Blocked = hook, onBlocked
	}
	w.cfg, w.result, w.Net, w.rec = cfg, Result{}, nil, nil
	if cfg.Record {
		w.rec = newRecorder()
	}
	w.root = Task{ID: trace.World, Site: nowhere, state: running}
	w.root.Noise = choice.Mix(cfg.Noise)
	w.running, w.tasks, w.live = &w.root, w.tasks[:0], 0
	w.hash, w.steps, w.phase, w.over, w.failing = 0, 0, inBody, false, nil
	w.stallBudget, w.filesTried = int64(cfg.Stalls), -1
	w.shared.Wrote, w.shared.ReadClock, w.shared.WokeOther, w.shared.Fired = false, false, false, nil
	w.shared.Armed = false
	w.resetProgress()
	w.probes.begin()
	w.watch.enter()
}

func runBody() {
	world.cfg.Body()
	runCleanups()
}

// runCleanups goes on in a new goroutine if one of them calls Goexit.
func runCleanups() {
	w := &world
	for {
		rt.Enter()
		w.phase = inCleanups
		w.unseen++
		f := pop(&w.bodyEnd)
		if f == nil {
			f = pop(&w.cleanups)
		}
		if f == nil {
			w.phase = cleanedUp
		}
		rt.Leave()
		if f == nil {
			return
		}
		rt.RaceAcquire(unsafe.Pointer(&w.cleanups))
		f()
	}
}

func pop[T any](stack *[]T) (top T) {
	if n := len(*stack) - 1; n >= 0 {
		top, (*stack)[n] = (*stack)[n], top
		*stack = (*stack)[:n]
	}
	return top
}

func empty[T any](list *[]T) {
	clear(*list)
	*list = (*list)[:0]
}

// Cleanup registers f to run after the body, last first, even if the run fails.
func (w *World) Cleanup(f func()) { w.atEnd(&w.cleanups, f) }

// OnBodyEnd is Cleanup for what must come before every cleanup.
func (w *World) OnBodyEnd(f func()) { w.atEnd(&w.bodyEnd, f) }

func (w *World) atEnd(list *[]func(), f func()) {
	rt.RaceRelease(unsafe.Pointer(&w.cleanups))
	rt.Enter()
	*list = append(*list, f)
	w.unseen++
	rt.Leave()
}

// Ending reports whether the body and its cleanups have finished, or the run has failed.
func (w *World) Ending() bool { return w.over || w.phase >= cleanedUp }

// BodyEnded reports whether the body has returned or was stopped.
func (w *World) BodyEnded() bool { return w.phase > inBody }

// conclude closes the trace. Whatever runs after it only tidies up.
func (w *World) conclude() {
	if w.over {
		return
	}
	if rt.RaceEnabled && rt.ClaimRaces() > 0 {
		w.result.Failure, w.result.Discarded = w.raceFailure(), false
	}
	if w.rec != nil {
		w.rec.finish(w)
	}
	w.over, w.grace = true, stepsAfterFailure
	w.result.Hash, w.result.Steps, w.result.Elapsed = choice.Mix(w.hash), w.steps, w.Now()
	w.rec, w.hookAccesses = nil, false
}

// stepsAfterFailure bounds what a failed run's defers, and then each cleanup, may do.
const stepsAfterFailure = 20_000

func (w *World) tearDown() {
	w.killAll()
	for len(w.cleanups)+len(w.bodyEnd) > 0 {
		rt.Acquire(nil)
		w.spawn(&w.root, nil, "cleanup", runCleanups)
		w.tidy()
		w.killAll()
	}
	if rt.RaceEnabled {
		rt.ClaimRaces() // a failed run's cleanups may race with what was killed
	}
	w.events.reset()
	empty(&w.pinned)
	empty(&w.nodes)
	w.checker.reset()
	w.cfg, w.Net, w.touched = nil, nil, nil
}

// tidy schedules a failed run's cleanups, without asking the strategy.
func (w *World) tidy() {
	for w.grace = stepsAfterFailure; w.grace > 0 && w.live > 0 && (w.phase != cleanedUp || w.head != nil); w.grace-- {
		if w.head != nil {
			w.resume(w.head)
		} else if !w.wakeSettler() && !w.advance(forever) {
			return
		}
	}
}

// Enter begins engine work on a user's goroutine: no points, and no race reports.
func (w *World) Enter() {
	rt.Enter()
	w.unseen++
}

// Leave undoes Enter.
func (w *World) Leave() { rt.Leave() }

// Steps returns how many steps the run has taken.
func (w *World) Steps() int { return w.steps }

// Tasks returns every goroutine of the run, in creation order.
func (w *World) Tasks() []*Task { return w.tasks }

// Running returns the task that holds the token.
func (w *World) Running() *Task { return w.running }

// Now returns the virtual time since the run began.
func (w *World) Now() time.Duration { return time.Duration(rt.Time() - rt.Epoch) }

// Mix folds v into the trace hash.
func (w *World) Mix(v uint64) {
	h := (w.hash ^ v) * 0x9e3779b97f4a7c15
	w.hash = h ^ h>>32
}

// Misuse ends the run, and the exploration, with a message for the user.
func (w *World) Misuse(format string, args ...any) {
	rt.Enter()
	if !w.over {
		w.result.Misuse = fmt.Sprintf(format, args...)
	}
	w.stop()
	rt.Leave()
}

// stop ends the run. It returns only in the root.
func (w *World) stop() {
	w.conclude()
	if t := w.running; t != &w.root {
		t.state = blocked
		rt.Switch(&w.root.Task)
	}
}
