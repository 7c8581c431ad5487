package runner

import (
	"flag"
	"reflect"
	"strconv"
	"testing"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/engine/record"
	"github.com/racelab/racelab/internal/model/protocol"
)

// This file changes how the runs that follow are performed.

// GuardTest makes it an error for a run to fail tb, unless tb is nil or has failed already.
func (r *Runner) GuardTest(tb testing.TB) {
	r.outer = nil
	if test := reflect.ValueOf(tb); test.Kind() == reflect.Pointer {
		r.tests = nil
		for ; test.Kind() == reflect.Pointer && test.Elem().Kind() == reflect.Struct; test = test.Elem().FieldByName("parent") {
			r.tests = append(r.tests, test.UnsafePointer())
		}
	}
	if tb != nil && !tb.Failed() {
		r.outer = tb
	}
}

// BreakAt stops runs in the debugger before this step, or never if it is 0.
func (r *Runner) BreakAt(step int) { r.config.Break = step }

// AwaitWakeUps says whether runs wait for a wake-up from outside before they call it a deadlock.
func (r *Runner) AwaitWakeUps(wait bool) { r.config.Patient = wait }

// Keep says how much of a very long run its trace keeps.
func (r *Runner) Keep(extent record.Extent) { r.keep = extent }

// AllowSteps replaces the default step limit with one that seed files record.
func (r *Runner) AllowSteps(limit int) { r.id.MaxSteps = limit }

// ForgetSeed keeps a crash from being blamed on the last seed, when the next runs do not come from it.
func (r *Runner) ForgetSeed() { rt.Shared().CrashNote = "" }

// Imitate takes on the settings of a seed file or of the parent
// process, since the meaning of their seeds and choices depends on those.
func (r *Runner) Imitate(other protocol.Identity) (restore func()) {
	ownID, ownStalls := r.id, r.config.Stalls
	if other.Stalls > 0 {
		r.config.Stalls = other.Stalls
	}
	r.id.Stalls = r.config.Stalls
	// A test that asks for fresh globals keeps them, since they may be the fix for the file's failure.
	r.id.FreshGlobals = other.FreshGlobals || r.id.FreshGlobals && !r.id.Adopted
	if r.id.Adopted { // any other test sets it itself
		r.id.LifelikeClock, r.id.Selection = other.LifelikeClock, other.Selection
	}
	if r.maxSteps == 0 {
		r.id.MaxSteps = other.MaxSteps
	}
	if other.RapidSteps != 0 {
		r.setRapidSteps(equivalentSteps(other, ownID.Short))
	}
	return func() {
		r.setRapidSteps(ownID.RapidSteps)
		r.id = ownID
		r.config.Stalls = ownStalls
	}
}

// equivalentSteps returns the -rapid.steps that does here what other's did there.
// rapid halves its steps under -short, which cannot be changed, as other tests may be reading it.
func equivalentSteps(other protocol.Identity, short bool) int {
	switch {
	case other.Short && !short:
		return other.RapidSteps / 2
	case !other.Short && short:
		return other.RapidSteps * 2
	}
	return other.RapidSteps
}

const rapidStepsFlag = "rapid.steps"

// RapidSteps returns the value of -rapid.steps, or 0 if rapid is not linked.
func RapidSteps() int {
	steps := flag.Lookup(rapidStepsFlag)
	if steps == nil {
		return 0
	}
	n, _ := strconv.Atoi(steps.Value.String()) // it is an int flag
	return n
}

func (r *Runner) setRapidSteps(n int) {
	steps := flag.Lookup(rapidStepsFlag)
	if steps == nil || n == r.id.RapidSteps {
		return
	}
	_ = steps.Value.Set(strconv.Itoa(n)) // an int flag takes any int
	r.id.RapidSteps = n
}
