package sched

import (
	"fmt"
	"strings"
	"unsafe"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/engine/site"
	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/model/trace"
)

// Verdict ends a run, and says how. The first verdict stands. This file has those
// that one goroutine causes, and hangs.go those of a run that cannot end.
type Verdict struct {
	w      *World
	result Result

	failing  *Task // made the assertion that failed, and may add to it
	failText int   // bytes that it has reported

	spin  trace.Spin
	cycle cycleWatch
	races raceWatch
}

// mostFailText bounds what a loop of failing assertions adds to one failure.
const mostFailText = 4096

// conclude closes the trace. Whatever runs after it only tidies up.
func (v *Verdict) conclude() {
	w := v.w
	if w.over {
		return
	}
	if v.result.Failure == nil && w.cfg.InputError != nil {
		v.takeInputError()
	}
	if rt.RaceEnabled {
		v.takeRace()
	}
	if f := v.result.Failure; f != nil {
		v.complete(f)
	}
	for _, o := range w.observers {
		o.End(&v.result)
	}
	v.result.Hash = choice.Mix(w.hash)
	v.result.Steps = w.steps
	v.result.Stagnant = w.meter.Stagnant()
	v.result.Limit, v.result.AtLimit = w.meter.Limit(), w.meter.AtLimit()
	v.result.Elapsed = w.Now()
	w.over, w.grace = true, stepsAfterFailure
	w.observers, w.observed = nil, false
	w.listener, w.accesses.unheard = nil, 0
	w.accesses.hookAll = false
	w.effects.objects = nil
}

// takeInputError fails a run, even a discarded one, for an error that only its inputs know of.
func (v *Verdict) takeInputError() {
	if text := v.w.cfg.InputError(); text != "" && v.w.rules >= choice.SecondRules {
		v.result.Failure = &trace.Failure{Kind: trace.Assertion, Reason: trace.Asserted, Detail: text, Cause: string(trace.Assertion)}
		v.result.Discarded = false
	}
}

// complete adds to the run's failure what only its end knows.
func (v *Verdict) complete(f *trace.Failure) {
	f.Spin = v.spin
	if f.Waits != nil {
		f.CutShort = v.w.Invariants.cutShort
	}
	if f.Culprit != nil || f.Waits != nil {
		f.SetNames(Names(v.w.tasks, func(*Task) string { return "goroutine" }))
	}
}

// stop ends the run. It returns only in the root.
func (v *Verdict) stop() {
	v.conclude()
	if t := v.w.running; t != &v.w.root {
		t.state = blocked
		rt.Switch(&v.w.root.Task)
	}
}

// fail gives the run its verdict, unless it has one.
func (v *Verdict) fail(f *trace.Failure) {
	if v.w.over {
		return
	}
	if f.Cause == "" {
		f.Cause = strings.TrimSpace(string(f.Kind) + " " + f.Site.String())
	}
	v.result.Failure = f
	v.conclude()
}

// Assertion returns a failure at the line of the program that led to the caller.
func Assertion(message string) *trace.Failure {
	rt.Enter()
	defer rt.Leave()
	return &trace.Failure{Kind: trace.Assertion, Reason: trace.Asserted, Detail: message, Site: site.CallSite().Site}
}

// Fail fails the run with an assertion. The caller goes on, alone, until it
// ends or blocks; what else it reports is added to the failure.
func (v *Verdict) Fail(message string) { v.assertionFailed(trace.Asserted, message) }

func (v *Verdict) assertionFailed(reason trace.Reason, detail string) {
	rt.Enter()
	defer rt.Leave()
	f := Assertion(detail)
	f.Reason = reason
	switch first := v.result.Failure; {
	case !v.w.over:
		v.fail(f)
		v.failing, v.failText = v.w.running, len(detail)
	case v.failing == v.w.running && first.Kind == trace.Assertion && v.failText < mostFailText:
		first.Later = append(first.Later, *f)
		v.failText += len(f.Site.String()) + len(detail)
	}
}

// Failed reports whether the run has failed.
func (v *Verdict) Failed() bool { return v.result.Failure != nil }

// Discard ends the run without a verdict. The caller goes on, as after Fail.
func (v *Verdict) Discard() {
	rt.Enter()
	v.result.Discarded = v.result.Discarded || !v.w.over
	v.conclude()
	rt.Leave()
}

// Pass ends the run as a process's exit would: what is left neither runs nor leaks.
func (v *Verdict) Pass() {
	rt.Enter()
	v.stop()
	rt.Leave()
}

// Refuse ends the run because it needs something that a world lacks.
func (v *Verdict) Refuse(why string) {
	rt.Enter()
	v.refuse(trace.Refused, why)
	rt.Leave()
}

func (v *Verdict) refuse(reason trace.Reason, detail string) {
	v.result.Unavailable = v.result.Unavailable || !v.w.over
	v.failHere(trace.Nondeterminism, reason, detail)
}

// MarkHelper keeps the function that called the caller out of the sites of assertions and logs.
//
//go:noinline
func (*Verdict) MarkHelper() {
	rt.Enter()
	site.MarkHelper(rt.Frame())
	rt.Leave()
}

func failureAt(stack site.Stack, kind trace.Kind, reason trace.Reason) *trace.Failure {
	return &trace.Failure{Kind: kind, Reason: reason, Site: stack.UserSite().Site, Stack: stack.Visible()}
}

func (v *Verdict) failHere(kind trace.Kind, reason trace.Reason, detail string) {
	f := failureAt(site.Here(), kind, reason)
	f.Detail = detail
	v.fail(f)
	v.stop()
}

// panicked handles a panic that nothing recovered.
func (v *Verdict) panicked(value any) {
	if v.w.over {
		v.stop()
	}
	v.w.Invariants.forgivePanic()
	if unrecovered, ok := value.(Recoverable); ok {
		v.fail(unrecovered.Failure)
		v.stop()
	}
	var discard, assertion bool
	var message string
	if classify := v.w.cfg.Classify; classify != nil {
		discard, assertion, message = classify(value)
	}
	f := failureAt(site.Here().FromFirstPanic(), trace.Panic, trace.Panicked)
	switch fatal, isFatal := value.(rt.Fatal); {
	case discard:
		v.Discard()
	case assertion:
		v.fail(Assertion(message))
	case isFatal:
		f.Reason, f.Detail = trace.FatalError, string(fatal)
		v.fail(f)
	default:
		f.Detail = fmt.Sprintf("a value of type %T", value)
		v.fail(f)
		rt.Leave() // an Error method is the user's code, and may block or panic
		text := fmt.Sprint(value)
		rt.Enter()
		f.Detail = text
	}
	v.stop()
}

// overflowFrames is enough to show a cycle of calls.
const overflowFrames = 10

func (v *Verdict) overflowed(t *Task) {
	v.result.Costly = true
	f := failureAt(t.Stack(), trace.Panic, trace.StackOverflow)
	f.Stack = f.Stack[:min(len(f.Stack), overflowFrames)]
	f.Culprit = &trace.Culprit{Goroutine: t.ID}
	f.Cause = "stack overflow"
	v.fail(f)
}

// abandoned handles a task that the watchdog took the token from.
func (v *Verdict) abandoned(t *Task) {
	stack, computing := dog.Abandoned()
	v.stuck(t, stack, computing)
}

func (v *Verdict) stuck(t *Task, stack site.Stack, computing bool) {
	if !v.w.over {
		f := failureAt(stack, trace.Livelock, trace.Computing)
		if !computing {
			f.Kind, f.Reason = trace.Deadlock, trace.WaitingOutside
			v.result.Unavailable = true
		}
		f.Culprit = &trace.Culprit{Goroutine: t.ID}
		f.Limit.Real = dog.Limit()
		f.Cause = "stuck"
		v.result.Costly = true
		v.fail(f)
	}
	v.stop()
}

func (v *Verdict) wokenOutside() {
	if v.w.over {
		return
	}
	victim, waker := rt.Intruder()
	f := &trace.Failure{Kind: trace.Nondeterminism, Reason: trace.WokenOutside}
	if t := taskOf(victim); t != nil && t != v.w.Invariants.task && !t.Done() {
		f = failureAt(t.Stack(), f.Kind, f.Reason)
		f.Culprit = &trace.Culprit{Goroutine: t.ID}
	}
	f.Waker = site.Stack(waker).Visible()
	f.Cause = "woken from outside"
	v.result.Unavailable, v.result.Costly = true, true
	v.fail(f)
}

// Used notes a feature in the run's result. The caller is inside rt.Enter.
func (v *Verdict) Used(f trace.Feature) { v.result.Features.Add(f) }

// notice handles the use of a feature, and reports whether the program itself used it.
func (v *Verdict) notice(f trace.Feature, frame unsafe.Pointer) bool {
	switch f {
	case trace.Subprocess:
		v.refuse(trace.StartedProcess, "")
	case trace.OutsideTimer:
		v.refuse(trace.SharedTimer, "")
	}
	if f != trace.Signals && f != trace.Statistics && site.Of(frame, site.Direct) == nil {
		return false
	}
	v.result.Features.Add(f)
	return true
}
