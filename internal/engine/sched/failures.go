package sched

import (
	"fmt"
	"slices"
	"unsafe"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/engine/choices"
	"github.com/racelab/racelab/internal/engine/site"
	"github.com/racelab/racelab/internal/engine/tasks"
	"github.com/racelab/racelab/internal/engine/verdict"
	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/model/trace"
)

// This file ends a run for what one goroutine does. The first verdict stands.

// conclude closes the trace. Whatever runs after it only tidies up.
func (w *World) conclude() {
	if w.log.Closed() {
		return
	}
	if !w.Failed() && w.cfg.InputError != nil {
		if text := w.cfg.InputError(); text != "" { // which fails even a discarded run
			w.judge.Fail(&trace.Failure{Kind: trace.Assertion, Reason: trace.Asserted, Detail: text, Cause: string(trace.Assertion)})
		}
	}
	if rt.RaceEnabled {
		w.stopsAtRace()
	}
	result := w.judge.Conclude(&w.gate.Meter, w.Now())
	if f := result.Failure; f != nil && (f.Culprit != nil || f.Waits != nil) {
		if f.Waits != nil {
			f.CutShort = w.invariants.cutShort
		}
		f.SetNames(tasks.Names(w.tasks.All(), func(*Task) string { return "goroutine" }))
	}
	w.log.Close(result)
	w.gate.End()
	w.grace = stepsAfterFailure
}

// stop ends the run. It returns only in the root.
func (w *World) stop() {
	if w.conclude(); !w.tasks.InRoot() {
		w.switchToRoot(tasks.Blocked)
	}
}

// fail gives the run its verdict, unless it has one.
func (w *World) fail(f *trace.Failure) {
	if !w.log.Closed() {
		w.judge.Fail(f)
		w.conclude()
	}
}

// stopsAtRace takes the detector's new reports, and says whether the run should end.
func (w *World) stopsAtRace() bool {
	reports := rt.ClaimRaces()
	if reports == 0 {
		return false
	}
	var found []*trace.Failure
	if w.cfg.Races != nil {
		found = w.cfg.Races()
	}
	if !w.judge.HasRaces() {
		w.judge.GoPast(int(w.log.Ask(&w.tasks.Root, choice.Value, choices.NewLabel(verdict.RaceQuestion), verdict.MostRacesPassed, 0)))
	}
	return w.judge.StopsAt(reports, found)
}

// Assertion returns a failure at the line of the program that led to the caller.
func Assertion(message string) *trace.Failure {
	rt.Enter()
	defer rt.Leave()
	return &trace.Failure{Kind: trace.Assertion, Reason: trace.Asserted, Detail: message, Site: site.CallSite().Site}
}

// Fail fails the run with an assertion. The caller goes on, alone, until it
// ends or blocks; what else it reports is added to the failure.
func (w *World) Fail(message string) { w.assertionFailed(Assertion(message)) }

// FailWaiting is Fail for a wait that was in vain. The failure lists what the other goroutines wait for.
func (w *World) FailWaiting(message string) {
	rt.Enter()
	defer rt.Leave()
	f := Assertion(message)
	if t := w.Running(); w.log.Traces(t) {
		f.Waits, f.Unlisted = verdict.Waits(slices.DeleteFunc(w.unfinished(), func(g verdict.Goroutine) bool { return g.ID == t.ID }))
	}
	w.assertionFailed(f)
}

func (w *World) assertionFailed(f *trace.Failure) {
	rt.Enter()
	defer rt.Leave()
	if w.log.Closed() {
		w.judge.AddLater(w.Running().ID, f)
		return
	}
	w.fail(f)
	w.judge.AssertedBy(w.Running().ID)
}

// Failed reports whether the run has failed.
func (w *World) Failed() bool { return w.judge.Failed() }

// Discard ends the run without a verdict. The caller goes on, as after Fail.
func (w *World) Discard() {
	rt.Enter()
	if !w.log.Closed() {
		w.judge.Discard()
		w.conclude()
	}
	rt.Leave()
}

// Pass ends the run as a process's exit would: what is left neither runs nor leaks.
func (w *World) Pass() {
	rt.Enter()
	w.stop()
	rt.Leave()
}

// Misuse ends the run, and the exploration, with a message for the user.
func (w *World) Misuse(format string, args ...any) {
	rt.Enter()
	if !w.log.Closed() {
		w.judge.Misuse(fmt.Sprintf(format, args...))
	}
	w.stop()
	rt.Leave()
}

// Refuse ends the run because it needs something that a world lacks.
func (w *World) Refuse(why string) {
	rt.Enter()
	w.refuse(trace.Refused, why)
	rt.Leave()
}

func (w *World) refuse(reason trace.Reason, detail string) {
	w.judge.NeededRealWorld()
	w.failHere(trace.Nondeterminism, reason, detail)
}

// MarkHelper keeps the function that called the caller out of the sites of assertions and logs.
//
//go:noinline
func (*World) MarkHelper() {
	rt.Enter()
	site.MarkHelper(rt.Frame())
	rt.Leave()
}

func failureAt(stack site.Stack, kind trace.Kind, reason trace.Reason) *trace.Failure {
	return &trace.Failure{Kind: kind, Reason: reason, Site: stack.UserSite().Site, Stack: stack.Visible()}
}

func (w *World) failHere(kind trace.Kind, reason trace.Reason, detail string) {
	f := failureAt(site.Here(), kind, reason)
	f.Detail = detail
	w.fail(f)
	w.stop()
}

// Recoverable is a value to panic with. If nothing recovers it, the run has that failure.
type Recoverable struct {
	Text    string
	Failure *trace.Failure
}

func (r Recoverable) Error() string { return r.Text }

// panicked handles a panic that nothing recovered.
func (w *World) panicked(value any) {
	if w.log.Closed() {
		w.stop()
	}
	w.forgivePanic()
	if unrecovered, ok := value.(Recoverable); ok {
		w.fail(unrecovered.Failure)
		w.stop()
	}
	var discard, assertion bool
	var message string
	if classify := w.cfg.Classify; classify != nil {
		discard, assertion, message = classify(value)
	}
	f := failureAt(site.Here().FromFirstPanic(), trace.Panic, trace.Panicked)
	switch fatal, isFatal := value.(rt.Fatal); {
	case discard:
		w.Discard()
	case assertion:
		w.fail(Assertion(message))
	case isFatal:
		f.Reason, f.Detail = trace.FatalError, string(fatal)
		w.fail(f)
	default:
		f.Detail = fmt.Sprintf("a value of type %T", value)
		w.fail(f)
		rt.Leave() // an Error method is the user's code, and may block or panic
		text := fmt.Sprint(value)
		rt.Enter()
		f.Detail = text
	}
	w.stop()
}

// overflowFrames is enough to show a cycle of calls.
const overflowFrames = 10

func (w *World) overflowed(t *Task) {
	w.judge.WasCostly()
	f := failureAt(t.Stack(), trace.Panic, trace.StackOverflow)
	f.Stack = f.Stack[:min(len(f.Stack), overflowFrames)]
	f.Culprit = &trace.Culprit{Goroutine: t.ID}
	f.Cause = "stack overflow"
	w.fail(f)
}

// abandoned handles a task that the watchdog took the token from.
func (w *World) abandoned(t *Task) {
	stack, computing := dog.Abandoned()
	w.stuck(t, stack, computing)
}

func (w *World) stuck(t *Task, stack site.Stack, computing bool) {
	if !w.log.Closed() {
		f := failureAt(stack, trace.Livelock, trace.Computing)
		if !computing {
			f.Kind, f.Reason = trace.Deadlock, trace.WaitingOutside
			w.judge.NeededRealWorld()
		}
		f.Culprit = &trace.Culprit{Goroutine: t.ID}
		f.Limit.Real = dog.Limit()
		f.Cause = "stuck"
		w.judge.WasCostly()
		w.fail(f)
	}
	w.stop()
}

func (w *World) wokenOutside() {
	if w.log.Closed() {
		return
	}
	victim, waker := rt.Intruder()
	f := &trace.Failure{Kind: trace.Nondeterminism, Reason: trace.WokenOutside}
	if t := tasks.Of(victim); t != nil && !t.IsChecker() && !t.Done() {
		f = failureAt(t.Stack(), f.Kind, f.Reason)
		f.Culprit = &trace.Culprit{Goroutine: t.ID}
	}
	f.Waker = site.Stack(waker).Visible()
	f.Cause = "woken from outside"
	w.judge.NeededRealWorld()
	w.judge.WasCostly()
	w.fail(f)
}

// Used notes a feature in the run's result. The caller is inside rt.Enter.
func (w *World) Used(f trace.Feature) { w.judge.Used(f) }

// notice handles the use of a feature, and reports whether the program itself used it.
func (w *World) notice(f trace.Feature, frame unsafe.Pointer) bool {
	switch f {
	case trace.Subprocess:
		w.refuse(trace.StartedProcess, "")
	case trace.OutsideTimer:
		w.refuse(trace.SharedTimer, "")
	}
	if f != trace.Signals && f != trace.Statistics && site.Of(frame, site.Direct) == nil {
		return false
	}
	w.judge.Used(f)
	return true
}
