package report

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/racelab/racelab/internal/model/trace"
)

// Word gives a verdict of the engine's its Message.
func Word(f *trace.Failure) {
	var text strings.Builder
	text.WriteString(wordReason(f))
	for _, later := range f.Later {
		fmt.Fprintf(&text, "\n%s: %s", later.Site, wordReason(&later))
	}
	if f.Kind != trace.Assertion { // there the waits are background, and the report lists them
		for _, wait := range f.Waits {
			text.WriteString("\n  " + wordWait(wait, f.Kind))
		}
		if f.Unlisted > 0 {
			fmt.Fprintf(&text, "\n  and %d more", f.Unlisted)
		}
	}
	text.WriteString(wordSuspects(f.Outsiders))
	if len(f.Waker) > 0 {
		text.WriteString("\nwoken by:")
	}
	for _, s := range f.Waker {
		fmt.Fprintf(&text, "\n    %s  %s", s, s.Func)
	}
	f.Message = text.String()
}

func wordReason(f *trace.Failure) string {
	who := cmp.Or(f.Culprit, &trace.Culprit{Name: "a goroutine"}).Name
	switch f.Reason {
	case trace.ProbeFalse:
		return "probe.Always does not hold: " + f.Detail
	case trace.InvariantFalse:
		return "invariant does not hold: " + f.Detail
	case trace.Panicked:
		return "panic: " + f.Detail
	case trace.FatalError:
		return "panic: fatal error: " + f.Detail
	case trace.Exited:
		return "os.Exit(" + f.Detail + ") would have ended the process"
	case trace.BodyExited:
		return "the body called runtime.Goexit, so the rest of it never ran: end a run early with the Skip or FailNow of the T that the body is given"
	case trace.StackOverflow:
		return "fatal error: stack overflow in " + who + ", which is probably endless recursion"
	case trace.Computing:
		return fmt.Sprintf("%s has run for %v of real time without reaching a scheduling point: it loops for ever, or needs a longer -sim.stuck", who, f.Limit.Real)
	case trace.WaitingOutside:
		return fmt.Sprintf("%s has waited for %v on the real world: a system call, or a lock that was copied or is held outside the simulation", who, f.Limit.Real)
	case trace.WokenOutside:
		return who + " was woken from outside the simulation; start the goroutine or timer that did it inside the body"
	case trace.StartedProcess:
		return "starting a process is not available in a simulation: replace it with a fake, or start it before the simulation"
	case trace.SharedTimer:
		return "this timer was made outside the simulation, and a goroutine out there waits on it: make it inside the body"
	case trace.DataRace:
		return cmp.Or(f.Detail, "the race detector reported a data race")
	case trace.AllBlocked:
		return "deadlock: every goroutine is blocked"
	case trace.LockCycle:
		return "deadlock, while timers keep the clock moving"
	case trace.BlockedAtLimit:
		return "deadlock, while timers kept the clock moving for " + wordLimit(f.Limit)
	case trace.SpinningAtLimit:
		return "livelock: the run did not end within " + wordLimit(f.Limit)
	case trace.LeakedGoroutine:
		if leaked := len(f.Waits) + f.Unlisted; leaked > 1 {
			return fmt.Sprintf("leak: %d goroutines outlived the test", leaked)
		}
		return "leak: a goroutine outlived the test"
	case trace.LeakedIterator:
		return "leak: the iter.Pull at " + f.Site.String() + " was neither finished nor stopped"
	}
	return f.Detail
}

func wordLimit(l trace.Limit) string {
	if l.Virtual > 0 {
		return fmt.Sprintf("%v of virtual time (sim.MaxTime)", l.Virtual)
	}
	return fmt.Sprintf("%d steps (sim.MaxSteps)", l.Steps)
}

func wordWait(wait trace.Wait, kind trace.Kind) string {
	verb := "is"
	if wait.Blocked {
		verb = "waits for"
	}
	text := fmt.Sprintf("%s %s %s at %s", wait.Name, verb, wait.For, wait.Site)
	if wait.Library.File != "" {
		text += " > " + wait.Library.String()
	}
	for i, holder := range wait.Holders {
		text += wordHolder(holder, i == 0)
	}
	if kind == trace.Leak && wait.Started.File != "" {
		text += ", started at " + wait.Started.String()
	}
	return text
}

func wordHolder(h trace.Holder, first bool) string {
	text := " and " + h.Name
	switch {
	case h.Queued:
		return ", behind the writer " + h.Name
	case first:
		text = ", held by " + h.Name
	}
	if h.Since.File != "" {
		text += " since " + h.Since.String()
	}
	if h.Ended {
		text += " (which has ended)"
	}
	return text
}

var featureNotes = [trace.NumFeatures]string{
	trace.LockOSThread: "runtime.LockOSThread does nothing in a simulation",
	trace.Finalizers:   "the finalizers and cleanups of objects that have no pointers and at most 16 bytes never run in a simulation",
	trace.WeakPointers: "weak pointers that are made in a simulation keep their targets until the run ends",
	trace.Signals:      "signal.Notify hears only the signals that are sent within a simulation",
	trace.Statistics:   "the runtime's memory and CPU statistics are fixed numbers in a simulation",
	trace.UnseenFiles:  "C code sees the real files without a run's changes, and is meant to write only in the temporary folder",
	trace.RealFiles:    "a goroutine waited on a real file, pipe or socket, which repeats only if its other end is in the simulation",
}

// FeatureNotes explains each thing that a world replaced.
func FeatureNotes(used trace.Features) (notes []string) {
	for feature, note := range featureNotes {
		if used.Has(trace.Feature(feature)) {
			notes = append(notes, note)
		}
	}
	return notes
}
