package driver

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/explore/tether"
	"github.com/racelab/racelab/internal/model/protocol"
	"github.com/racelab/racelab/internal/present/report"
)

// adopted is a unit under exploration. It implements triage.Test.
type adopted struct {
	*launch
	*unit
	asked   protocol.Unit
	test    *Test
	earlier []testing.InternalTest
	leaks   bool
}

// run is the body.
func (a *adopted) run() {
	w := sched.Current()
	rt.Enter()
	running, isSpent = a.test, isSpent || w.Image() == nil
	err := a.beginRun()
	if w.Image() != nil {
		a.chooseSpecs()
	}
	rt.Leave()
	if err != nil {
		w.Misuse("the pattern that selects subtests is wrong: %v", err)
	}
	space.BeginRun(w)
	if !a.leaks {
		w.Cleanup(exit)
	}
	resumeServers(w)
	for _, test := range a.earlier {
		if slices.Contains(a.company, test.Name) {
			rt.Enter()
			a.seen.Company = test.Name
			rt.Leave()
			a.runApart(test)
		}
	}
	rt.Enter()
	a.seen.Company, a.seen.Reached = "", a.name == a.top
	rt.Leave()
	a.test.Run()
	rt.Enter()
	a.hasEnded = true
	reached := a.seen.Reached
	rt.Leave()
	if !reached && !w.BodyFinished() {
		skipRun(report.NotStarted)
	}
}

// runApart gives a top-level test a goroutine of its own, so that skipping it ends nothing else.
func (a *adopted) runApart(test testing.InternalTest) {
	mark := func(isApart bool) {
		rt.Enter()
		a.isApart = isApart
		rt.Leave()
	}
	mark(true)
	defer mark(false)
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		hooks{}.Begin(test.Name)
		runTest(StandIn(test.Name), test.F)
	}()
	<-ended
}

// runBegins wakes a run's copies of the goroutines that wait for a real connection.
var runBegins = make(chan struct{})

// resumeServers has the servers of init and TestMain listen in the run.
func resumeServers(w *sched.World) {
	image := w.Image()
	if image == nil {
		return
	}
	listenAgain()
	rt.Enter()
	isAwaited := image.Holds(reflect.ValueOf(runBegins).Pointer()) // and so it is open again in the next run
	rt.Leave()
	if isAwaited {
		close(runBegins)
		w.StandBack()
	}
}

// exit lets goroutines finish what they are doing, but fires no more timers:
// under go test, a watchdog that a test leaves behind dies with the process.
func exit() {
	if w := sched.Current(); !w.BodyFinished() {
		w.Settle()
		w.Pass()
	}
}

func (a *adopted) LinksSim() bool       { return a.linksSim }
func (a *adopted) Asked() protocol.Unit { return a.asked }
func (a *adopted) WhySkipped() string   { return cmp.Or(a.test.WhySkipped(), skippedSilently) }

func (a *adopted) Earlier() (names []string) {
	for _, test := range a.earlier {
		names = append(names, test.Name)
	}
	return names
}

// RunPlainly runs the unit and its company once, in a process of its own, with no simulation.
func (a *adopted) RunPlainly(ctx context.Context, company []string) report.PlainRun {
	binary, err := os.Executable()
	if err != nil {
		return report.PlainRun{}
	}
	all := append(slices.Clone(company), a.name)
	args := slices.Concat(a.args, []string{"-test.run=" + protocol.RunPattern(all...), "-test.count=1"})
	skip := a.asked.Skip
	if len(company) > 0 {
		skip = a.asked.Users.Skip
	}
	if skip != "" {
		args = append(args, "-test.skip="+skip)
	}
	if specs := focus(a.top, all); specs != "" {
		args = append(args, "-ginkgo.focus="+specs)
	}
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
