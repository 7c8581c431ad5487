// Package driver is the engine's side of an adopted test binary. The patched
// package testing calls it; see package adopt.
package driver

import (
	"cmp"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/build/twin"
	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/explore"
	_ "github.com/racelab/racelab/internal/machine/netsim" // loopback, for tests that listen
	"github.com/racelab/racelab/internal/model/protocol"
	"github.com/racelab/racelab/internal/model/trace"
	"github.com/racelab/racelab/internal/present/report"
)

// Driver adopts one test at a time.
type Driver struct {
	test             string
	lastLog, skipped string
	dir              string
	args             []string
}

// New returns the process's driver. Call it before TestMain can change directory.
func New() *Driver {
	twin.Handover()
	dir, _ := os.Getwd()
	return &Driver{dir: dir, args: slices.Clone(os.Args[1:])}
}

// Adopt explores a top-level test. standIn makes a fresh T, and run runs a test on one.
func (d *Driver) Adopt(t *testing.T, test func(*testing.T), standIn func(*testing.T) *testing.T, run func(*testing.T, func(*testing.T))) {
	if os.Getenv(protocol.EnvPlain) != "" {
		test(t)
		return
	}
	t.Helper()
	d.test = t.Name()
	leaks := os.Getenv(protocol.EnvLeaks) == "1"
	body := func() {
		d.lastLog = ""
		if !leaks {
			sched.Current().Body.Cleanup(exit)
		}
		run(standIn(t), test)
	}
	opts := explore.Options{Adopted: true, AllowLeaks: !leaks}
	explore.Tell(t, explore.CheckAdopted(t, explore.Program{Body: body}, opts, d))
}

// exit lets goroutines finish what they are doing, but fires no more timers:
// under go test, a watchdog that a test leaves behind dies with the process.
func exit() {
	if w := sched.Current(); !w.Body.Finished() {
		w.Waiters.Settle()
		w.Verdict.Pass()
	}
}

// PassesPlainly runs the test once in a process of its own, with no simulation.
func (d *Driver) PassesPlainly() bool {
	binary, err := os.Executable()
	if err != nil {
		return false
	}
	args := slices.Concat(d.args, []string{"-test.run=" + protocol.RunPattern(d.test), "-test.count=1", "-test.timeout=1m"})
	cmd := exec.Command(binary, args...)
	cmd.Dir, cmd.Env = d.dir, append(os.Environ(), protocol.EnvPlain+"=1")
	return cmd.Run() == nil
}

// WhySkipped returns what the test last logged before it skipped itself.
func (d *Driver) WhySkipped() string { return cmp.Or(d.skipped, "the test skips itself") }

// Inside reports whether the caller is being simulated. The methods below need that.
func (*Driver) Inside() bool { return rt.Inside() }

// Begin names the goroutine of a subtest after it.
func (d *Driver) Begin(test string) {
	if test != d.test {
		sched.Current().Running().SetName(test[strings.LastIndexByte(test, '/')+1:])
	}
}

// Log puts the test's output in the trace.
func (d *Driver) Log(text string) {
	d.lastLog = strings.TrimSuffix(text, "\n")
	sched.Current().Log(trace.OpLog, d.lastLog)
}

// Fail fails the run. With no text, it adds nothing to an earlier failure.
func (d *Driver) Fail(test, text string) {
	w := sched.Current()
	if text == "" && w.Verdict.Failed() {
		return
	}
	text = cmp.Or(report.Condense(strings.TrimSuffix(text, "\n")), "the test called Fail or FailNow")
	if test != d.test {
		text = test + ": " + text
	}
	w.Verdict.Fail(text)
}

// Skip discards the run, unless only a subtest is skipped.
func (d *Driver) Skip(test string) {
	if test == d.test {
		d.skipped = d.lastLog
		sched.Current().Verdict.Discard()
	}
}

// Helper keeps the calling function out of the sites of failures and logs.
func (*Driver) Helper() { sched.Current().Verdict.MarkHelper() }

// Cleanup runs f at the end of the run, even one that was cut short.
func (*Driver) Cleanup(f func()) { sched.Current().Body.Cleanup(f) }

// Refuse ends the run because the test needs the real world.
func (*Driver) Refuse(why string) { sched.Current().Verdict.Refuse(why) }

// Settle is synctest.Wait.
func (*Driver) Settle() { sched.Current().Waiters.Settle() }

// Bubble is a synctest bubble: a node whose clock starts at the epoch, and
// whose goroutines must all have ended once f has and they can do no more.
func (*Driver) Bubble(f func()) {
	w := sched.Current()
	w.Clock.StopStalls() // a bubble promises that time waits for its goroutines
	returned := make(chan struct{})
	bubble := w.Nodes.Start("synctest", func() {
		defer close(returned)
		f()
	})
	bubble.SetSkew(-w.Now())
	<-returned
	w.Waiters.Settle()
	if bubble.Live() > 0 {
		w.Verdict.Fail("synctest: the bubble's main goroutine has exited, and " + report.Count(bubble.Live(), "blocked goroutine") + " will never end")
	}
	bubble.Retire()
}
