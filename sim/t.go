package sim

import (
	"context"
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/explore/bridge"
	"github.com/racelab/racelab/internal/model/trace"
	"github.com/racelab/racelab/internal/present/report"
)

// T is a run's counterpart of testing.T. It is a [testing.TB], so it works with
// testify and other helpers, and every method may be called from any goroutine of the world.
type T struct {
	sealed
	name   string
	inputs *inputs

	// test is nil for the body of a Check. Otherwise T stands for a subtest or for
	// the body of a Test, and test keeps its context, cleanups and state.
	test *testing.T

	// These are made when first asked for, and used only inside Enter.
	ctx       context.Context
	parent    *testing.T // of the subtests, where test is nil
	output    *output
	artifacts string
	skipped   bool
}

func (t *T) world() *sched.World { return bridge.World() }

// Name returns the name of the test.
func (t *T) Name() string { return t.name }

// Helper keeps the calling function out of the places that failures and logs name.
func (t *T) Helper() { t.world().MarkHelper() }

// Log adds a line to the run's trace. It is printed only if the run fails, or is replayed by simrun.
func (t *T) Log(args ...any) {
	t.log(args, func() string { return sprint(args) })
}

// Logf is like [T.Log], with a format.
func (t *T) Logf(format string, args ...any) {
	t.log(args, func() string { return strings.TrimSuffix(fmt.Sprintf(format, args...), "\n") })
}

func (t *T) log(args []any, format func() string) {
	w := t.world()
	t.flushOutput()
	switch {
	case !plain(args):
		w.Log(trace.OpLog, format())
	case w.Observed():
		rt.Enter()
		w.Log(trace.OpLog, format())
		rt.Leave()
	}
}

// plain reports whether formatting args runs none of the user's code. Only then
// may it be left out of an unrecorded run, which must take the same steps as a recorded one.
func plain(args []any) bool {
	for _, arg := range args {
		switch arg.(type) {
		case nil, string, bool, int, int32, int64, uint, uint32, uint64, float64, time.Duration, []byte, []int, []string:
		default:
			return false
		}
	}
	return true
}

func sprint(args []any) string { return strings.TrimSuffix(fmt.Sprintln(args...), "\n") }

// Error fails the run. Only the calling goroutine goes on.
func (t *T) Error(args ...any) { t.fail(sprint(args)) }

// Errorf is like [T.Error], with a format.
func (t *T) Errorf(format string, args ...any) {
	t.fail(report.Condense(fmt.Sprintf(format, args...)))
}

func (t *T) fail(message string) {
	w := t.world()
	t.flushOutput()
	if t.test != nil {
		t.test.Error(message)
		return
	}
	w.Fail(message)
}

// exit ends the calling goroutine of a run that has failed.
func (t *T) exit() {
	if t.test != nil {
		t.test.FailNow()
	}
	runtime.Goexit()
}

// Fail is like [T.Error], with no message.
func (t *T) Fail() {
	if !t.Failed() {
		t.fail("the test called Fail or FailNow")
	}
}

// FailNow fails the run, and ends the calling goroutine after its defers.
func (t *T) FailNow() {
	t.Fail()
	t.exit()
}

// Fatal is [T.Error] followed by [T.FailNow].
func (t *T) Fatal(args ...any) {
	t.Error(args...)
	t.exit()
}

// Fatalf is [T.Errorf] followed by [T.FailNow].
func (t *T) Fatalf(format string, args ...any) {
	t.Errorf(format, args...)
	t.exit()
}

// Failed reports whether the run has failed.
func (t *T) Failed() bool { return t.world().Failed() }

// SkipNow discards the run. An exploration that discards every run is an error.
// In a subtest, it ends only the subtest.
func (t *T) SkipNow() {
	w := t.world()
	if t.test != nil {
		t.test.SkipNow()
	}
	rt.Enter()
	t.skipped = true
	rt.Leave()
	w.Discard()
	runtime.Goexit()
}

// Skipped reports whether t was skipped.
func (t *T) Skipped() bool {
	if t.test != nil {
		return t.test.Skipped()
	}
	t.world()
	rt.Enter()
	defer rt.Leave()
	return t.skipped
}

// Skip is [T.Log] followed by [T.SkipNow].
func (t *T) Skip(args ...any) {
	if t.test != nil {
		t.test.Skip(args...) // which keeps the reason
	}
	t.Log(args...)
	t.SkipNow()
}

// Skipf is [T.Logf] followed by [T.SkipNow].
func (t *T) Skipf(format string, args ...any) {
	if t.test != nil {
		t.test.Skipf(format, args...)
	}
	t.Logf(format, args...)
	t.SkipNow()
}

// Cleanup registers f to run in the world after the body or the subtest, last first. If the
// run has failed, the other goroutines are gone by then, and a cleanup that blocks is dropped.
func (t *T) Cleanup(f func()) {
	w := t.world()
	if t.test != nil {
		t.test.Cleanup(f)
		return
	}
	w.Cleanup(f)
}

// Context returns a context that is cancelled when the body or the subtest returns, before its cleanups.
func (t *T) Context() context.Context {
	w := t.world()
	if t.test != nil {
		return t.test.Context()
	}
	return lazily(t, &t.ctx, func() context.Context {
		ctx, cancel := context.WithCancel(context.Background())
		if w.BodyReturned() {
			cancel()
		}
		w.OnReturn(cancel)
		return ctx
	})
}

// Settle waits until every other goroutine is blocked or spinning. No virtual time passes.
func (t *T) Settle() { t.world().Settle() }

// Eventually stops the run as failed unless cond becomes true within the given
// virtual time. It calls cond each time the world has settled.
func (t *T) Eventually(name string, within time.Duration, cond func() bool) {
	w := t.world()
	start := w.Now()
	for w.Settle(); !cond(); {
		left := within - (w.Now() - start)
		if left <= 0 {
			w.FailWaiting(fmt.Sprintf("not within %v: %s", within, name))
			runtime.Goexit()
		}
		w.SettleLater(min(left, within/16+1))
	}
}

// Invariant fails the run if cond is ever false between two steps, from now until
// the cleanups have run. It should only read. It may take locks: where it would
// block, that check is skipped, and its defers run. No other goroutine runs
// during a check. It is an error if no check of an invariant ever completes.
func (t *T) Invariant(name string, cond func() bool) { t.world().AddInvariant(name, cond) }

// StopFaults turns off the named probe.Fault points and [PanicIn] patterns, or
// all of them, for the rest of the run, so that recovery can be checked.
func (t *T) StopFaults(names ...string) { t.world().StopFaults(names...) }

// Faults returns how often the named fault has happened in this run: a probe.Fault
// point, a [PanicIn] pattern, or a fault of simdisk or of Chaos.
func (t *T) Faults(name string) int { return t.world().FaultCount(name) }
