package isolation

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/sim"
)

const (
	stepVariable = "RACELAB_HISTORY_STEP"
	fileVariable = "RACELAB_HISTORY_FILE"
)

var (
	warm   atomic.Bool
	tokens = 40 // a global pool that runs drain at their own rates
)

// These fail only in a process that has made other runs.
var needHistory = map[string]func(*sim.T){
	"a warm-up run": func(t *sim.T) {
		if warm.Swap(true) && lostUpdate() {
			t.Fatalf("depends on history")
		}
	},
	"the runs before it": func(t *sim.T) {
		if lostUpdate() {
			tokens -= 2
		}
		if tokens--; tokens < 0 {
			t.Fatalf("depends on history")
		}
	},
}

func lostUpdate() bool {
	var n atomic.Int32
	var wg sync.WaitGroup
	for range 2 {
		wg.Go(func() { n.Store(n.Load() + 1) })
	}
	wg.Wait()
	return n.Load() < 2
}

// One fresh process finds the failure and saves it, and another replays it.
func TestFailureThatNeedsHistoryReplays(t *testing.T) {
	for name, body := range needHistory {
		t.Run(name, func(t *testing.T) {
			switch file := os.Getenv(fileVariable); os.Getenv(stepVariable) {
			case "find":
				failure := sim.Explore(t, body, sim.Base(1), sim.Runs(200)).Failure
				require.Equal(t, "assertion", kindOf(failure))
				require.NoError(t, failure.Save(file))
			case "replay":
				failure := sim.Replay(t, file, body).Failure
				require.Equal(t, "assertion", kindOf(failure))
				require.Contains(t, failure.Message, "depends on history")
			default:
				file = filepath.Join(t.TempDir(), "history.seed")
				inFreshProcess(t, stepVariable+"=find", fileVariable+"="+file)
				inFreshProcess(t, stepVariable+"=replay", fileVariable+"="+file)
			}
		})
	}
}

func inFreshProcess(t *testing.T, env ...string) {
	t.Helper()
	self, err := os.Executable()
	require.NoError(t, err)
	cmd := exec.CommandContext(t.Context(), self, "-test.v", "-test.run="+t.Name())
	cmd.Env = slices.Concat(os.Environ(), env)
	output, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", output)
	require.Contains(t, string(output), "--- PASS: "+t.Name())
}
