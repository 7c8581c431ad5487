package sim

import (
	"testing"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/explore"
	"github.com/racelab/racelab/internal/explore/bridge"
	"github.com/racelab/racelab/internal/explore/driver"
)

// Test is [Check] with a real *testing.T, a fresh one in each run, so that code
// written for package testing works in the body: suites, loggers, subtests and
// parallel subtests. [From] gives that T the rest of this package.
//
// It can take the place of [testing/synctest.Test], and [testing/synctest.Wait]
// works in the body. As there, the clock stops once the body and its cleanups
// have finished: a goroutine that then waits, even for a timer, is a leak.
//
// Skipping the body's T discards that run. If every run is skipped, so is t.
func Test(t *testing.T, body func(*testing.T), opts ...Option) {
	t.Helper()
	test := driver.NewTest(t.Name(), body)
	p := program(t, func(t *T) {
		t.world().StopClockAtEnd()
		test.Run()
	})
	explore.Tell(t, explore.CheckSkippable(t, p, apply(opts), test.WhySkipped))
}

// From returns a [T] for the *testing.T that [Test] gave to a body, or for one of
// its subtests. The two share their name, context, cleanups and failures.
func From(t *testing.T) *T {
	w := bridge.World()
	if t == nil || !driver.IsStandIn(t) {
		w.Misuse("sim.From needs the *testing.T that sim.Test gave to the body, not the test's own")
	}
	return runningInputs.t.over(t)
}

// over returns a T of the same run that stands for a subtest, or for the body of a Test.
func (t *T) over(test *testing.T) *T {
	return &T{sealed: seal, name: test.Name(), inputs: t.inputs, test: test}
}

// Run runs f as a subtest, on a goroutine of its own, and waits for it. The
// subtest has its own name, context and cleanups, and skipping it skips nothing
// else. Its failure ends the run. For parallel subtests, use [Test].
//
// Run reports whether the run has not failed. Subtests are part of the run, so
// go test's -run and -skip do not select among them.
func (t *T) Run(name string, f func(*T)) bool {
	w := t.world()
	caller := goroutine(w)
	t.standIn().Run(name, func(test *testing.T) {
		own := goroutine(w)
		t.inputs.passDrawing(caller, own)
		test.Cleanup(func() { t.inputs.passDrawing(own, caller) })
		sub := t.over(test)
		defer sub.flushOutput()
		f(sub)
	})
	return !t.Failed()
}

func goroutine(w *sched.World) *sched.Task {
	rt.Enter()
	defer rt.Leave()
	return w.Running()
}

// standIn returns the testing.T that t's subtests belong to.
func (t *T) standIn() *testing.T {
	if t.test != nil {
		return t.test
	}
	return lazily(t, &t.parent, func() *testing.T { return driver.StandIn(t.name) })
}
