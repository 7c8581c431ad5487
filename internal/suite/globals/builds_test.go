package globals

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/sim"
)

func needFull(t *testing.T) {
	if os.Getenv("RACELAB_FULL") != "1" {
		t.Skip("slow; set RACELAB_FULL=1")
	}
}

func run(t *testing.T, env string, command ...string) (output string, err error) {
	cmd := exec.CommandContext(t.Context(), command[0], command[1:]...)
	cmd.Env = append(cmd.Environ(), "RACELAB_FULL=", env)
	text, err := cmd.CombinedOutput()
	return string(text), err
}

func TestOtherBuilds(t *testing.T) {
	needFull(t)
	for _, flag := range []string{"-race", "-cover", "-trimpath", "-buildmode=pie", "-ldflags=-s -w"} {
		t.Run(flag, func(t *testing.T) {
			output, err := run(t, "SIM_BASE=1", "go", "test", "-count=1", flag, "./...")
			require.NoError(t, err, output)
		})
	}
	t.Run("simrun build", func(t *testing.T) {
		binary := filepath.Join(t.TempDir(), "built.exe")
		output, err := run(t, "SIM_BASE=1", "go", "run", "../../../cmd/simrun", "build", "-o", binary, ".")
		require.NoError(t, err, output)
		output, err = run(t, "SIM_BASE=1", binary)
		require.NoError(t, err, output)
	})
}

func TestUnderTheRaceDetector(t *testing.T) {
	binary := filepath.Join(t.TempDir(), "heaps.exe")
	output, err := run(t, "SIM_BASE=1", "go", "run", "../../../cmd/simrun", "build", "--race", "-o", binary, "./heaps")
	if err != nil && (strings.Contains(output, "-race requires cgo") || strings.Contains(output, "-race is not supported")) {
		t.Skip("Go cannot build with the race detector here: " + output)
	}
	require.NoError(t, err, output)
	output, err = run(t, "SIM_BASE=1", binary, "-test.v")
	require.NoError(t, err, output)
	require.Contains(t, output, "--- PASS: TestEachProcessHasItsOwnRaces")
}

func TestAGoroutineThatNeverWaitsIsNamed(t *testing.T) {
	if os.Getenv("RESTLESS") == "1" {
		var stop atomic.Bool
		defer stop.Store(true)
		go keepBusy(&stop)
		sim.Check(t, startOnce, sim.FreshGlobals())
		return
	}
	needFull(t)
	self, err := os.Executable()
	require.NoError(t, err)
	output, err := run(t, "RESTLESS=1", self, "-test.run=^"+t.Name()+"$")
	require.Error(t, err)
	require.Regexp(t, `globals.keepBusy \(started at builds_test.go:\d+\) never stops to wait`, output)
}

func keepBusy(stop *atomic.Bool) {
	for !stop.Load() {
		runtime.Gosched()
	}
}
