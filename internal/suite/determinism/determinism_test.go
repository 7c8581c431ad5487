package determinism

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/sim"
)

// jobVariable holds the job of a child process, as JSON.
const jobVariable = "RACELAB_DETERMINISM_JOB"

var full = os.Getenv("RACELAB_FULL") == "1"

// A job says which runs a child process makes, and how.
type job struct {
	Output         string
	Seeds          int
	Only           string // one program, and its last seed alone
	Reversed       bool
	Load           bool
	NoAccessPoints bool
	FreshGlobals   bool
}

// fingerprints holds the trace hash and the digest of each program's runs, by seed.
type fingerprints map[string]map[int]string

func TestSameSeedSameRun(t *testing.T) {
	if encoded := os.Getenv(jobVariable); encoded != "" {
		var j job
		require.NoError(t, json.Unmarshal([]byte(encoded), &j))
		j.work(t)
		return
	}
	t.Run("shared globals", func(t *testing.T) { compareProcesses(t, job{Seeds: seedCount(6)}) })
	t.Run("fresh globals", func(t *testing.T) { compareProcesses(t, job{Seeds: seedCount(2), FreshGlobals: true}) })
}

func seedCount(usually int) int {
	if full {
		return 1000
	}
	return usually
}

// compareProcesses has the job done in many ways, and requires the same runs of each.
func compareProcesses(t *testing.T, base job) {
	self, err := os.Executable()
	require.NoError(t, err)
	again := []string{self, "-test.run=^TestSameSeedSameRun$"}
	want := base.spawn(t, again)
	require.Len(t, want, len(programs))

	t.Run("different seeds differ", func(t *testing.T) {
		for name, runs := range want {
			hashes := make(map[string]bool)
			for _, fingerprint := range runs {
				hashes[strings.Fields(fingerprint)[0]] = true
			}
			assert.Greater(t, len(hashes), 1, "%s: every seed gives the same trace", name)
		}
	})
	for _, variant := range []struct {
		name string
		job  job
		env  []string
	}{
		{name: "GOMAXPROCS=1", env: []string{"GOMAXPROCS=1"}},
		{name: "GOMAXPROCS=8", env: []string{"GOMAXPROCS=8"}},
		{name: "GOGC=1", env: []string{"GOGC=1", "GOMAXPROCS=8"}},
		{name: "no AES", env: []string{"GODEBUG=cpu.aes=off"}},
		{name: "reversed", job: job{Reversed: true}},
		{name: "under load", job: job{Load: true}, env: []string{"GOMAXPROCS=8"}},
	} {
		t.Run(variant.name, func(t *testing.T) {
			variant.job.Seeds, variant.job.FreshGlobals = base.Seeds, base.FreshGlobals
			if variant.job.Load && base.FreshGlobals { // which need a process that comes to rest
				variant.job.Load = false
				go burn(t.Context())
			}
			assertSame(t, want, variant.job.spawn(t, again, variant.env...))
		})
	}
	t.Run("first in its process", func(t *testing.T) {
		for _, p := range programs {
			j := base
			j.Only = p.name
			assertSame(t, fingerprints{p.name: {j.Seeds: want[p.name][j.Seeds]}}, j.spawn(t, again))
		}
	})
	if !full {
		return
	}
	goTest := []string{"go", "test", "-count=1", "-timeout=0", "-run=^TestSameSeedSameRun$"}
	t.Run("trimpath", func(t *testing.T) {
		assertSame(t, want, base.spawn(t, append(goTest, "-trimpath")))
	})
	t.Run("unoptimised", func(t *testing.T) {
		// The optimiser decides which plain accesses there are.
		j := base
		j.NoAccessPoints = true
		assertSame(t, j.spawn(t, again), j.spawn(t, append(goTest, "-gcflags=all=-N -l")))
	})
}

func assertSame(t *testing.T, want, got fingerprints) {
	t.Helper()
	for name, runs := range want {
		var differ []int
		for seed, fingerprint := range runs {
			if got[name][seed] != fingerprint {
				differ = append(differ, seed)
			}
		}
		if len(differ) > 0 {
			seed := slices.Min(differ)
			t.Errorf("%s: %d of %d seeds differ; seed %x gave %q, and now %q", name, len(differ), len(runs), seed, runs[seed], got[name][seed])
		}
	}
}

// spawn has another process do the job.
func (j job) spawn(t *testing.T, command []string, env ...string) fingerprints {
	t.Helper()
	dir := t.TempDir()
	j.Output = filepath.Join(dir, "fingerprints.json")
	encoded, err := json.Marshal(j)
	require.NoError(t, err)
	cmd := exec.CommandContext(t.Context(), command[0], command[1:]...)
	cmd.Env = slices.Concat(os.Environ(), env, []string{jobVariable + "=" + string(encoded)})
	output, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", output)
	saved, err := os.ReadFile(j.Output)
	require.NoError(t, err, "%s", output)
	var got fingerprints
	require.NoError(t, json.Unmarshal(saved, &got))
	return got
}

func (j job) work(t *testing.T) {
	if j.Load {
		go burn(t.Context())
		go contend()
	}
	order, seeds := slices.Clone(programs), make([]int, j.Seeds)
	for i := range seeds {
		seeds[i] = i + 1
	}
	if j.Only != "" {
		order = slices.DeleteFunc(order, func(p program) bool { return p.name != j.Only })
		seeds = []int{j.Seeds}
	}
	if j.Reversed {
		slices.Reverse(order)
		slices.Reverse(seeds)
	}
	got := make(fingerprints)
	for _, p := range order {
		got[p.name] = make(map[int]string)
		options := slices.Clone(p.options)
		if j.NoAccessPoints {
			options = append(options, sim.NoAccessPoints())
		}
		if j.FreshGlobals {
			options = append(options, sim.FreshGlobals())
		}
		for _, seed := range seeds {
			var digest uint64
			run := sim.Replay(t, fmt.Sprintf("%x", seed), p.body(&digest), options...)
			if run.Failure != nil {
				t.Errorf("%s fails with seed %x: %s", p.name, seed, run.Failure.Message)
				break
			}
			got[p.name][seed] = fmt.Sprintf("%s %016x", run.Hash, digest)
		}
	}
	encoded, err := json.Marshal(got)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(j.Output, encoded, 0o600))
}

// burn keeps a core, the allocator and the map implementation busy outside the world.
func burn(ctx context.Context) {
	for ctx.Err() == nil {
		numbered(100, func(i int) *int { return &i })
		runtime.Gosched()
	}
}

// contend keeps taking a lock that a program uses too.
func contend() {
	for {
		sharedLock.Lock()
		time.Sleep(10 * time.Microsecond)
		sharedLock.Unlock()
		time.Sleep(100 * time.Microsecond)
	}
}
