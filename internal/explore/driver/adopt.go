package driver

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"testing"
	"time"

	"github.com/racelab/racelab/internal/build/startup"
	"github.com/racelab/racelab/internal/build/twin"
	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/explore"
	"github.com/racelab/racelab/internal/explore/child"
	"github.com/racelab/racelab/internal/explore/tether"
	_ "github.com/racelab/racelab/internal/machine/netsim" // loopback, for tests that listen
	"github.com/racelab/racelab/internal/machine/private"
	_ "github.com/racelab/racelab/internal/machine/syscalls" // between every run and Linux
	"github.com/racelab/racelab/internal/model/protocol"
	"github.com/racelab/racelab/internal/present/report"
)

// AdoptAll makes each test of the binary a simulation; see package adopt. Call it
// before TestMain can change directory.
func AdoptAll() { adoptAll(false) }

// AdoptIfAsked is AdoptAll for a binary that links package sim. simrun asks only for its ordinary tests.
func AdoptIfAsked() {
	if os.Getenv(protocol.EnvAdopt) == "1" {
		adoptAll(true)
	}
}

// space is nil unless tests are adopted.
var space *private.Space

func adoptAll(linksSim bool) {
	twin.Handover()
	dir, _ := os.Getwd()
	var err error
	if space, err = private.Enter(); err != nil {
		fmt.Fprintln(os.Stderr, "racelab: an adopted test needs a folder of its own:", err)
		os.Exit(2)
	}
	startup.Private = []string{space.Extent()}
	if os.Getenv(protocol.EnvPlain) != "" {
		return // so that a plain run does not even have our frames on its stack
	}
	setAdopter(launch{dir: dir, args: slices.Clone(os.Args[1:]), linksSim: linksSim}.adopt)
}

// launch is how the process was started.
type launch struct {
	dir      string
	args     []string
	linksSim bool
}

// LinksSim implements triage.Test.
func (l launch) LinksSim() bool { return l.linksSim }

// adopt explores a top-level test.
func (l launch) adopt(t *testing.T, function func(*testing.T)) {
	t.Helper()
	test := NewTest(t.Name(), function)
	leaks := os.Getenv(protocol.EnvLeaks) == "1"
	space.SavesNothing = child.OwnJob() != nil
	defer space.Save()()
	body := func() {
		space.BeginRun(sched.Current())
		if !leaks {
			sched.Current().Cleanup(exit)
		}
		test.Run()
	}
	opts := explore.Options{Adopted: true, Fresh: true, Lifelike: true, AllowLeaks: !leaks}
	explore.Tell(t, explore.CheckAdopted(t, explore.Program{Body: body}, opts, adopted{l, test}))
}

// exit lets goroutines finish what they are doing, but fires no more timers:
// under go test, a watchdog that a test leaves behind dies with the process.
func exit() {
	if w := sched.Current(); !w.BodyFinished() {
		w.Settle()
		w.Pass()
	}
}

// adopted is a test as triage sees it.
type adopted struct {
	launch
	test *Test
}

// RunPlainly runs the test once in a process of its own, with no simulation.
func (a adopted) RunPlainly(ctx context.Context) report.PlainRun {
	binary, err := os.Executable()
	if err != nil {
		return report.PlainRun{}
	}
	args := slices.Concat(a.args, []string{"-test.run=" + protocol.RunPattern(a.test.name), "-test.count=1"})
	cmd := exec.CommandContext(ctx, binary, args...)
	cmd.Dir, cmd.Env = a.dir, append(os.Environ(), protocol.EnvPlain+"=1")
	began := time.Now()
	release, err := tether.Start(cmd)
	if err != nil {
		return report.PlainRun{}
	}
	defer release()
	passed := cmd.Wait() == nil
	return report.PlainRun{Ended: passed || ctx.Err() == nil, Passed: passed, Took: time.Since(began)}
}

// WhySkipped returns what the test last logged before it skipped itself.
func (a adopted) WhySkipped() string { return cmp.Or(a.test.WhySkipped(), skippedSilently) }
