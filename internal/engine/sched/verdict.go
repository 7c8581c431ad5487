package sched

import (
	"fmt"
	"slices"
	"strings"
	"unsafe"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/model/trace"
)

// fail gives the run its verdict, unless it has one.
func (w *World) fail(f *trace.Failure) {
	if !w.over {
		if f.Cause == "" {
			f.Cause = strings.TrimSpace(string(f.Kind) + " " + f.Site.String())
		}
		w.result.Failure = f
		w.conclude()
	}
}

var (
	helperCalls = newPCTable[bool]()
	helpers     = map[string]bool{}
)

// MarkHelper keeps the function that called the caller out of the sites of assertions and logs.
//
//go:noinline
func (w *World) MarkHelper() {
	rt.Enter()
	frame := rt.Frame()
	site := siteOf(frame, anyLibrary)
	if key := uintptr(unsafe.Pointer(site)); site != nil && helperCalls.slot(key).key == 0 {
		helpers[site.Func] = helperCalls.put(key, true)
	}
	rt.Leave()
}

func callSite() *Site {
	stack := callers()
	if site := userSite(stack, func(s *Site) bool { return helpers[s.Func] }); site != nowhere {
		return site
	}
	return userSite(stack, nil)
}

// Fail fails the run with an assertion. The caller goes on, alone, until it
// ends or blocks; what else it reports is added to the message.
func (w *World) Fail(message string) {
	rt.Enter()
	site := callSite()
	switch f := w.result.Failure; {
	case !w.over:
		w.fail(&trace.Failure{Kind: trace.Assertion, Message: message, Site: site.Site})
		w.failing = w.running
	case w.failing == w.running && f.Kind == trace.Assertion && len(f.Message) < 4096:
		f.Message += "\n" + site.String() + ": " + message
	}
	rt.Leave()
}

// Failed reports whether the run has failed.
func (w *World) Failed() bool { return w.result.Failure != nil }

// Discard ends the run without a verdict. The caller goes on, as after Fail.
func (w *World) Discard() {
	rt.Enter()
	w.result.Discarded = w.result.Discarded || !w.over
	w.conclude()
	rt.Leave()
}

// Log puts a line of the test's in the trace. The op is OpLog or OpDraw.
func (w *World) Log(op trace.Op, text string) {
	if t := w.running; w.rec != nil && t != w.checker.task {
		rt.Enter()
		w.annotate(t, op, callSite(), text)
		rt.Leave()
	}
}

func (w *World) failPanic(t *Task, value any) {
	if w.over {
		w.stop()
	}
	stack := callers()
	for i, pc := range slices.Backward(stack) { // a deferred call may have passed the panic on
		if frameAt(pc).site.Func == "runtime.gopanic" {
			stack = stack[i:]
			break
		}
	}
	f := &trace.Failure{Kind: trace.Panic, Site: userSite(stack, nil).Site, Stack: visible(stack)}
	var discard, assertion bool
	if w.cfg.Classify != nil {
		discard, assertion, f.Message = w.cfg.Classify(value)
	}
	fatal, isFatal := value.(rt.Fatal)
	switch {
	case discard:
		w.Discard()
	case assertion:
		f.Kind, f.Site, f.Stack = trace.Assertion, callSite().Site, nil
	case isFatal:
		f.Message = "panic: fatal error: " + string(fatal)
	default:
		f.Message = fmt.Sprintf("panic: a value of type %T", value)
	}
	w.fail(f)
	if f.Kind == trace.Panic && !discard && !isFatal {
		rt.Leave() // an Error method is the user's code, and may block or panic
		message := fmt.Sprint("panic: ", value)
		rt.Enter()
		f.Message = message
	}
	w.stop()
}

func (w *World) failHere(kind trace.Kind, message string, stack []uintptr) {
	w.fail(&trace.Failure{Kind: kind, Message: message, Site: userSite(stack, nil).Site, Stack: visible(stack)})
	w.stop()
}

func (w *World) failExit(code int) {
	w.failHere(trace.Panic, fmt.Sprintf("os.Exit(%d) would have ended the process", code), callers())
}

func (w *World) failOverflow(t *Task) {
	w.result.Costly = true
	if !w.over {
		stack := callersOf(t)
		site := userSite(stack, nil)
		frames := visible(stack)
		w.fail(&trace.Failure{
			Kind: trace.Panic, Site: site.Site, Stack: frames[:min(len(frames), 10)], Cause: "stack overflow",
			Message: "fatal error: stack overflow in " + w.names()[t.ID] + ", which is probably endless recursion",
		})
	}
}

func (w *World) failStuck(t *Task, stack []uintptr, computing bool) {
	if w.over {
		w.stop()
		return
	}
	name := "an invariant"
	if t != w.checker.task {
		name = w.names()[t.ID]
	}
	f := &trace.Failure{Kind: trace.Livelock, Site: userSite(stack, nil).Site, Stack: visible(stack), Cause: "stuck"}
	f.Message = fmt.Sprintf("%s has run for %v of real time without reaching a scheduling point: it loops for ever, or needs a longer -sim.stuck", name, w.watch.limit)
	if !computing {
		f.Kind, w.result.Unavailable = trace.Deadlock, true
		f.Message = fmt.Sprintf("%s has waited for %v on the real world: a system call, or a lock that was copied or is held outside the simulation", name, w.watch.limit)
	}
	w.result.Costly = true
	w.fail(f)
	w.stop()
}

func (w *World) raceFailure() *trace.Failure {
	return &trace.Failure{Kind: trace.Race, Message: "the race detector reported a data race", Cause: "race"}
}

func (w *World) failIntruded() {
	if w.over {
		return
	}
	victim, waker := rt.Intruder()
	f := &trace.Failure{Kind: trace.Nondeterminism, Cause: "woken from outside"}
	name := "a goroutine"
	if t := taskOf(victim); t != nil && t != w.checker.task && !t.Done() {
		stack := callersOf(t)
		name, f.Site, f.Stack = w.names()[t.ID], userSite(stack, nil).Site, visible(stack)
	}
	var text strings.Builder
	fmt.Fprintf(&text, "%s was woken from outside the simulation; start the goroutine or timer that did it inside the body", name)
	if frames := visible(waker); len(frames) > 0 {
		text.WriteString("\nwoken by:")
		for _, s := range frames {
			fmt.Fprintf(&text, "\n    %s  %s", s, s.Func)
		}
	}
	f.Message, w.result.Unavailable, w.result.Costly = text.String(), true, true
	w.fail(f)
}

// Features is a set of things that a world replaced.
type Features uint16

func (s *Features) add(f rt.Feature) { *s |= 1 << f }

// Notes explains each of them to the user.
func (s Features) Notes() (notes []string) {
	for f, note := range [rt.NumFeatures]string{
		rt.LockOSThread: "runtime.LockOSThread does nothing in a simulation",
		rt.CPUCount:     "runtime.GOMAXPROCS and runtime.NumCPU are always 4 in a simulation",
		rt.Finalizers:   "finalizers and cleanups that are set in a simulation never run",
		rt.WeakPointers: "weak pointers that are made in a simulation keep their targets until the run ends",
		rt.Signals:      "signal.Notify does nothing in a simulation",
		rt.RealFiles:    "a goroutine waited on a real file, pipe or socket, which repeats only if its other end is in the simulation",
	} {
		if s&(1<<f) != 0 {
			notes = append(notes, note)
		}
	}
	return notes
}

// notice handles the use of a feature, and returns 1 if the user's code used it.
func (w *World) notice(f rt.Feature, frame unsafe.Pointer) uintptr {
	refusal := ""
	switch f {
	case rt.Subprocess:
		refusal = "starting a process is not available in a simulation: replace it with a fake, or start it before the simulation"
	case rt.SharedTimer:
		refusal = "this timer was made outside the simulation, and a goroutine out there waits on it: make it inside the body"
	}
	if refusal != "" {
		w.result.Unavailable = w.result.Unavailable || !w.over
		w.failHere(trace.Nondeterminism, refusal, callers())
	}
	if f != rt.Signals && siteOf(frame, plain) == nil {
		return 0
	}
	w.result.Features.add(f)
	return 1
}
