package report

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/racelab/racelab/internal/model/protocol"
	"github.com/racelab/racelab/internal/model/trace"
)

// This file words what concerns package-level variables, and the goroutines that began before a simulation.

// mostOutsiders are named in one message.
const mostOutsiders = 4

func wordOutsider(o trace.Outsider) string {
	if o.Timer && o.Func == "" {
		return "a timer or ticker that was made before the body"
	}
	if o.Timer {
		return fmt.Sprintf("the timer that runs %s (%s)", path.Base(o.Func), o.Started)
	}
	return fmt.Sprintf("%s (started at %s)", path.Base(o.Func), o.Started)
}

func wordOutsiders(all []trace.Outsider) string {
	var names []string
	for _, o := range all {
		if name := wordOutsider(o); !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	if len(names) > mostOutsiders {
		names = append(names[:mostOutsiders], fmt.Sprintf("and %d more", len(names)-mostOutsiders))
	}
	return strings.Join(names, ", ")
}

// wordSuspects is the line of a deadlock that may be a wait for someone outside the simulation.
func wordSuspects(all []trace.Outsider) string {
	if len(all) == 0 {
		return ""
	}
	return "\nthe wait may be for what runs outside the simulation, and cannot answer it: " + wordOutsiders(all)
}

// ResidentNotes says who takes part in each run, and who should but cannot.
func ResidentNotes(acting, leftOut []trace.Outsider) (notes []string) {
	if len(acting) > 0 {
		notes = append(notes, "each run, and each life of a node, has its own copy of what was running before the simulation: "+wordOutsiders(acting))
	}
	if len(leftOut) > 0 {
		notes = append(notes, "what waits on a real socket, a system call or a lock cannot be copied into a run, and stands still during the exploration: "+wordOutsiders(leftOut))
	}
	return notes
}

// NotAtRest is the error for fresh globals in a process in which someone else keeps running.
func NotAtRest(who trace.Outsider, isTest bool) string {
	const need = "fresh globals need the rest of the process to stand still"
	if isTest {
		return fmt.Sprintf("%s, and the parallel test %s does not end: do not call t.Parallel in this test, or pass -parallel=1", need, path.Base(who.Func))
	}
	return fmt.Sprintf("%s, and %s never stops to wait: end it before the simulation, or start it inside the body", need, wordOutsider(who))
}

// GlobalsStayShared is the note for an adopted test that cannot have fresh globals.
func GlobalsStayShared(why error) string {
	return "the runs share their package-level variables, because " + why.Error()
}

// duplicates are how well-known registries refuse a name that they have already.
var duplicates = []string{
	"conflicts with pattern", "multiple registrations for", "Reuse of exported var name", "duplicate metrics collector registration",
	"Register called twice", "flag redefined", "already registered", "already defined", "registering duplicate",
}

// SmellsOfGlobals reports whether a failure is worth trying with fresh globals.
func SmellsOfGlobals(o *protocol.Outcome) bool {
	refused := func(text string) bool { return strings.Contains(o.Failure.Message, text) }
	return !o.FreshGlobals && (o.Prelude.WarmUps > 0 || len(o.Prelude.Seeds) > 0 || slices.ContainsFunc(duplicates, refused))
}

// SharedGlobals is the note for a failure that did not come with fresh globals.
func SharedGlobals(o *protocol.Outcome) string {
	return "runs and nodes share package-level variables; " + freshOption(o) + " gives each its own, and the failure did not come then"
}

// SuggestFreshGlobals returns a note if a failure concerns what began before the simulation, and else "".
func SuggestFreshGlobals(o *protocol.Outcome) string {
	f := o.Failure
	if o.FreshGlobals || f == nil {
		return ""
	}
	atSetUp := slices.ContainsFunc(f.Outsiders, func(o trace.Outsider) bool { return o.AtSetUp })
	if atSetUp || f.Reason == trace.WokenOutside || f.Reason == trace.SharedTimer {
		return freshOption(o) + " brings the goroutines and timers that init and TestMain start into each run"
	}
	return ""
}

func freshOption(o *protocol.Outcome) string {
	if o.Adopted {
		return "simrun's --fresh"
	}
	return "sim.FreshGlobals(), or -sim.fresh,"
}

// RemarkNotes words what the runs have shown about the variables.
func RemarkNotes(remarks []trace.Remark) (notes []string) {
	for _, r := range remarks {
		notes = append(notes, wordRemark(r))
	}
	return notes
}

func wordRemark(r trace.Remark) string {
	const ownProcess = "so each run has a process of its own. That is far slower, the variables that the body captures begin anew in each, and a run's nodes still share "
	switch name := cmp.Or(r.Variable, "a variable"); r.Kind {
	case trace.SharedVariable:
		return fmt.Sprintf("all runs and nodes share what %s leads to, and they change it: the standard library uses it outside the simulation too", name)
	case trace.SharedMapping:
		return "all runs and nodes share a mapping that the program made before the simulation: it is too large to copy"
	case trace.CallsC:
		return fmt.Sprintf("what C does (called at %s) cannot be put back, %sC's memory", r.Site, ownProcess)
	case trace.ResumesIterator:
		return fmt.Sprintf("an iter.Pull from before the simulation (used at %s) cannot be put back, %sthe iterator", r.Site, ownProcess)
	default:
		return fmt.Sprintf("%s reads the body's own copy of %s, which only a node has changed, so a check of it sees nothing: "+
			"have the node put what you check in a local variable that the body captures, or check it on the node", r.Site, name)
	}
}

func wordRemarks(remarks []trace.Remark, include func(trace.Remark) bool) string {
	return strings.Join(RemarkNotes(slices.DeleteFunc(slices.Clone(remarks), func(r trace.Remark) bool { return !include(r) })), "\n")
}

// BlindChecks is the error for a test that checks what it cannot see, or else "".
func BlindChecks(remarks []trace.Remark) string {
	return wordRemarks(remarks, func(r trace.Remark) bool { return r.Kind == trace.BlindCheck })
}

// NoProcessForRun is the error for a run that needs a process of its own, and can have none.
func NoProcessForRun(remarks []trace.Remark) string {
	return wordRemarks(remarks, trace.Remark.NeedsProcess) +
		". But no other process comes to this simulation: start it from a test that reaches it each time, or do without fresh globals"
}

// CannotExhaust is the error for an exhaustive search of such runs.
func CannotExhaust(remarks []trace.Remark) string {
	return wordRemarks(remarks, trace.Remark.NeedsProcess) + ". An exhaustive search cannot follow them there: drop sim.Exhaustive, or do without fresh globals"
}
