package driver

import (
	"cmp"
	"os"
	"os/exec"
	"slices"
	"testing"

	"github.com/racelab/racelab/internal/build/twin"
	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/explore"
	"github.com/racelab/racelab/internal/explore/tether"
	_ "github.com/racelab/racelab/internal/machine/netsim"  // loopback, for tests that listen
	_ "github.com/racelab/racelab/internal/machine/process" // so that the machine does not show through
	"github.com/racelab/racelab/internal/model/protocol"
)

// AdoptAll makes each test of the binary a simulation; see package adopt. Call it
// before TestMain can change directory.
func AdoptAll() {
	twin.Handover()
	dir, _ := os.Getwd()
	setAdopter(launch{dir: dir, args: slices.Clone(os.Args[1:])}.adopt)
}

// launch is how the process was started.
type launch struct {
	dir  string
	args []string
}

// adopt explores a top-level test.
func (l launch) adopt(t *testing.T, function func(*testing.T)) {
	if os.Getenv(protocol.EnvPlain) != "" {
		function(t)
		return
	}
	t.Helper()
	test := NewTest(t.Name(), function)
	leaks := os.Getenv(protocol.EnvLeaks) == "1"
	body := func() {
		if !leaks {
			sched.Current().Body.Cleanup(exit)
		}
		test.Run()
	}
	opts := explore.Options{Adopted: true, Fresh: true, AllowLeaks: !leaks}
	explore.Tell(t, explore.CheckAdopted(t, explore.Program{Body: body}, opts, adopted{l, test}))
}

// exit lets goroutines finish what they are doing, but fires no more timers:
// under go test, a watchdog that a test leaves behind dies with the process.
func exit() {
	if w := sched.Current(); !w.Body.Finished() {
		w.Waiters.Settle()
		w.Verdict.Pass()
	}
}

// adopted is a test as triage sees it.
type adopted struct {
	launch
	test *Test
}

// PassesPlainly runs the test once in a process of its own, with no simulation.
func (a adopted) PassesPlainly() bool {
	binary, err := os.Executable()
	if err != nil {
		return false
	}
	args := slices.Concat(a.args, []string{"-test.run=" + protocol.RunPattern(a.test.name), "-test.count=1", "-test.timeout=1m"})
	cmd := exec.Command(binary, args...)
	cmd.Dir, cmd.Env = a.dir, append(os.Environ(), protocol.EnvPlain+"=1")
	release, err := tether.Start(cmd)
	if err != nil {
		return false
	}
	defer release()
	return cmd.Wait() == nil
}

// WhySkipped returns what the test last logged before it skipped itself.
func (a adopted) WhySkipped() string { return cmp.Or(a.test.WhySkipped(), skippedSilently) }
