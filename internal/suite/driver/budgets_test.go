//go:build linux

package driver

import (
	"bytes"
	"flag"
	"fmt"
	"maps"
	"os"
	ossignal "os/signal"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/sim"
)

var ownFlag = flag.String("own.flag", "", "a flag of the test binary's own")

// nap takes real time inside a run.
func nap(d time.Duration) {
	length := syscall.NsecToTimespec(int64(d))
	for syscall.Nanosleep(&length, &length) == syscall.EINTR {
	}
}

func init() {
	maps.Copy(scenarios, map[string]func(*testing.T){
		"two searches": func(t *testing.T) {
			sim.Check(t, func(*sim.T) { count(2) })
			sim.Check(t, func(*sim.T) { count(3) })
		},
		"one endless run": func(t *testing.T) { sim.Check(t, func(*sim.T) { nap(time.Minute) }) },
		"slow to shrink": func(t *testing.T) {
			sim.Check(t, func(t *sim.T) {
				if count(8) < 8 {
					nap(100 * time.Millisecond)
					t.Fatal("an update was lost")
				}
				nap(50 * time.Millisecond)
			}, sim.ShrinkTime(time.Hour))
		},
		"workers": func(t *testing.T) {
			require.NoError(t, os.WriteFile(fmt.Sprint(os.Getpid(), ".pid"), nil, 0o600))
			if os.Getenv("GOMAXPROCS") == "1" { // a worker, which is not yet listening to its parent
				time.Sleep(time.Hour)
			}
			sim.Check(t, func(*sim.T) {}, sim.Workers(2))
		},
		"killed worker": func(t *testing.T) {
			var runs atomic.Int32
			sim.Check(t, func(*sim.T) {
				if runs.Add(1) == 100 {
					rt.Enter() // which is how the engine reaches the real process
					syscall.Exit(9)
				}
			}, sim.Workers(2))
		},
		"own flag": func(t *testing.T) { sim.Check(t, func(t *sim.T) { require.Empty(t, *ownFlag) }) },
	})
}

func TestSearchesEndBeforeTheTimeOut(t *testing.T) {
	out := pass(t, t.TempDir(), "two searches", "-test.timeout=4s", "-sim.time=1h", "-sim.workers=1")
	assert.Len(t, regexp.MustCompile(`runs? passed.*ended early, because go test -timeout was near`).FindAllString(out, -1), 2, out)
}

func TestATimeOutBlamesNoSeed(t *testing.T) {
	out := fail(t, t.TempDir(), "one endless run", "-test.timeout=500ms", "-sim.stuck=0")
	assert.Contains(t, out, "test timed out")
	assert.NotContains(t, out, "-sim.seed")
}

func TestShrinkingEndsBeforeTheTimeOut(t *testing.T) {
	dir := t.TempDir()
	out := fail(t, dir, "slow to shrink", "-test.timeout=4s")
	assert.Contains(t, out, "shrinking ended early, because go test -timeout was near")
	assert.NotContains(t, out, "test timed out")
	assert.Len(t, savedSeeds(t, dir), 1)
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	require.Eventually(t, holds, time.Minute, 10*time.Millisecond, what)
}

func TestASignalDuringShrinkingKeepsTheFailure(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGKILL} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			if signal == syscall.SIGINT && ossignal.Ignored(signal) {
				t.Skip("this is a shell's background job, and its children ignore Ctrl-C too")
			}
			dir := t.TempDir()
			var out bytes.Buffer
			cmd := command(t, dir, "slow to shrink")
			cmd.Stdout, cmd.Stderr = &out, &out
			require.NoError(t, cmd.Start())
			eventually(t, "the unshrunk run is saved", func() bool { return len(savedSeeds(t, dir)) > 0 })
			require.NoError(t, cmd.Process.Signal(signal))
			require.ErrorContains(t, cmd.Wait(), signal.String(), "the signal still ends the process")

			saved := savedSeeds(t, dir)
			require.Len(t, saved, 1)
			if signal != syscall.SIGKILL {
				assert.Regexp(t, `(?s)interrupted.*an update was lost.*`+filepath.Base(saved[0]), out.String())
			}
			assert.Contains(t, fail(t, dir, "slow to shrink", "-sim.seed="+saved[0]), "an update was lost")
		})
	}
}

func TestWorkersDieWithTheirParent(t *testing.T) {
	dir := t.TempDir()
	cmd := command(t, dir, "workers")
	cmd.Env = append(cmd.Env, "GOMAXPROCS=2")
	require.NoError(t, cmd.Start())
	var files []string
	eventually(t, "both workers start", func() bool {
		files, _ = filepath.Glob(filepath.Join(dir, "*.pid"))
		return len(files) == 3
	})
	require.NoError(t, cmd.Process.Kill())
	require.Error(t, cmd.Wait())
	for _, file := range files {
		pid, err := strconv.Atoi(strings.TrimSuffix(filepath.Base(file), ".pid"))
		require.NoError(t, err)
		eventually(t, "the worker ends", func() bool {
			stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
			return err != nil || strings.Contains(string(stat), ") Z ")
		})
	}
}

func TestNoCommandIsPrintedThatWasNotSeenToWork(t *testing.T) {
	out := fail(t, t.TempDir(), "killed worker")
	assert.Contains(t, out, "this seed alone did not end a fresh process")
	assert.NotContains(t, out, "-sim.seed")
}

func TestCommandsCarryTheBinarysOwnFlags(t *testing.T) {
	out := fail(t, t.TempDir(), "own flag", "-own.flag", "it's on")
	assert.Regexp(t, `simrun replay \S+ -- -own.flag 'it'\\''s on'\n`, out)
	assert.Regexp(t, `-sim.seed=\w+ -args -own.flag 'it'\\''s on'\n`, out)
}
