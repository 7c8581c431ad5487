package report

import (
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

// SuggestFreshGlobals returns a note if a failure smells of shared globals, and else "".
func SuggestFreshGlobals(o *protocol.Outcome) string {
	f := o.Failure
	if o.FreshGlobals || f == nil {
		return ""
	}
	how := "sim.FreshGlobals(), or -sim.fresh,"
	if o.Adopted {
		how = "simrun's --fresh"
	}
	atSetUp := slices.ContainsFunc(f.Outsiders, func(o trace.Outsider) bool { return o.AtSetUp })
	switch {
	case atSetUp || f.Reason == trace.WokenOutside || f.Reason == trace.SharedTimer:
		return how + " brings the goroutines and timers that init and TestMain start into each run"
	case o.Prelude.WarmUps > 0 || len(o.Prelude.Seeds) > 0 || slices.ContainsFunc(duplicates, func(text string) bool { return strings.Contains(f.Message, text) }):
		return "runs and nodes share package-level variables; " + how + " gives each its own"
	}
	return ""
}
