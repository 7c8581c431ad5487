// Package driver gives a run a real testing.T, a stand-in, for sim.Test and for
// adopted tests. The patched package testing tells it what the test does to that T.
package driver

import (
	"cmp"
	"strings"
	"testing"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/model/trace"
	"github.com/racelab/racelab/internal/present/report"
)

const skippedSilently = "the test skips itself"

// Test is a test function that is run many times.
type Test struct {
	name     string
	function func(*testing.T)
	skipped  string // why it last skipped itself; "" if it never has
	unit     *unit  // nil unless it is adopted
}

// The run in progress. Its goroutines use these only inside Enter.
var (
	running *Test // stale in a run of a sim.Check, whose stand-ins skip only as subtests
	lastLog string
)

// NewTest returns the test of that name.
func NewTest(name string, function func(*testing.T)) *Test {
	return &Test{name: name, function: function}
}

// Run calls the function with a fresh stand-in, and finishes its subtests and
// cleanups. The caller is a run's body.
func (test *Test) Run() {
	rt.Enter()
	running, lastLog = test, ""
	rt.Leave()
	t := StandIn(test.name)
	runTest(t, test.function)
	if w := sched.Current(); t.Failed() && !w.Failed() {
		w.Fail("a goroutine outside the simulation failed the test; start it inside the body")
	}
}

// WhySkipped returns the reason that the test gave when it last skipped itself, or "" if it never has.
func (test *Test) WhySkipped() string { return test.skipped }

// hooks is what package testing calls, from inside a world. A subtest is "" for the test itself.
type hooks struct{}

// Begin names the goroutine of a subtest after it.
func (hooks) Begin(subtest string) {
	if subtest != "" {
		rt.Enter()
		sched.Current().Running().SetName(subtest[strings.LastIndexByte(subtest, '/')+1:])
		rt.Leave()
	}
}

// Log puts the test's output in the trace.
func (hooks) Log(text string) {
	rt.Enter()
	w, line := sched.Current(), strings.TrimSuffix(text, "\n")
	lastLog = line
	w.Log(trace.OpLog, line)
	ended := ""
	if u := runningUnit(); u != nil && u.hasEnded && !w.BodyFinished() {
		ended = u.top
	}
	rt.Leave()
	if ended != "" {
		panic("Log in goroutine after " + ended + " has completed: " + line) // as package testing does
	}
}

// Fail fails the run. With no text, it adds nothing to an earlier failure.
func (hooks) Fail(subtest, text string) {
	w := sched.Current()
	if text == "" && w.Failed() {
		return
	}
	text = cmp.Or(report.Condense(strings.TrimSuffix(text, "\n")), "the test called Fail or FailNow")
	if subtest != "" {
		text = subtest + ": " + text
	}
	w.Fail(text)
}

// Skip discards the run, if it is the test or the unit that is skipped.
func (hooks) Skip(subtest string) {
	rt.Enter()
	discards := subtest == ""
	if u := runningUnit(); u != nil {
		discards = u.isEndedBySkipOf(subtest)
	}
	why := lastLog
	rt.Leave()
	if discards {
		skipRun(why)
	}
}

func skipRun(why string) {
	rt.Enter()
	running.skipped = cmp.Or(why, skippedSilently)
	rt.Leave()
	sched.Current().Discard()
}

// Helper keeps the calling function out of the sites of failures and logs.
func (hooks) Helper() { sched.Current().MarkHelper() }

// Cleanup runs f at the end of the run, even one that was cut short.
func (hooks) Cleanup(f func()) { sched.Current().Cleanup(f) }

// TempDir makes the folder that holds one T's temporary directories.
func (hooks) TempDir(prefix string) (string, error) { return TempDir(sched.Current(), prefix) }

// Setenv and Chdir take the place of package testing's.
func (hooks) Setenv(tb testing.TB, key, value string) { Setenv(tb, key, value) }
func (hooks) Chdir(tb testing.TB, dir string)         { Chdir(tb, dir) }

// Returned is the point between a test's last step and the end of its context.
func (hooks) Returned() { sched.Current().Point(trace.OpReturn, nil) }

// Refuse ends the run because the test needs the real world.
func (hooks) Refuse(why string) { sched.Current().Refuse(why) }
