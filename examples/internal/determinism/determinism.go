// Package determinism checks that a simulation's runs are the same in every
// process, by running the calling test again in fresh ones.
package determinism

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/sim"
)

// hashFileVar tells a child process where to write its hashes.
const hashFileVar = "RACELAB_EXAMPLE_HASHES"

// Check runs the same sequence of seeds in two fresh processes, one of them with
// the garbage collector running constantly, and requires equal trace hashes. It
// uses 4 seeds, or 200 if RACELAB_FULL is 1.
//
// Libraries keep state between runs, so a seed's hash may depend on the seeds
// before it. That is why the sequences are compared, each from a clean start.
func Check(t *testing.T, body func(*sim.T), opts ...sim.Option) {
	t.Helper()
	if path := os.Getenv(hashFileVar); path != "" {
		writeHashes(t, path, body, opts)
		return
	}
	plain := hashesFromChild(t, "GOGC=100", "GOMAXPROCS=1")
	collecting := hashesFromChild(t, "GOGC=1", "GOMAXPROCS=8")
	for i := range plain {
		require.Equal(t, plain[i], collecting[i], "seed %x gave two traces", i+1)
	}
	distinct := slices.Compact(slices.Sorted(slices.Values(plain)))
	require.Greater(t, len(distinct), len(plain)/2, "different seeds should give different traces")
}

func seeds() int {
	if os.Getenv("RACELAB_FULL") == "1" {
		return 200
	}
	return 4
}

func writeHashes(t *testing.T, path string, body func(*sim.T), opts []sim.Option) {
	var hashes strings.Builder
	for seed := 1; seed <= seeds(); seed++ {
		run := sim.Replay(t, strconv.FormatInt(int64(seed), 16), body, opts...)
		if run.Failure != nil {
			t.Fatalf("seed %x failed: %s", seed, run.Failure.Message)
		}
		fmt.Fprintln(&hashes, run.Hash)
	}
	require.NoError(t, os.WriteFile(path, []byte(hashes.String()), 0o600))
}

func hashesFromChild(t *testing.T, env ...string) []string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "hashes")
	Rerun(t, append(env, hashFileVar+"="+path)...)
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	hashes := strings.Fields(string(text))
	require.Len(t, hashes, seeds())
	return hashes
}

// Rerun runs the calling test alone in a fresh process, with env added to its
// environment, and requires it to pass.
func Rerun(t *testing.T, env ...string) {
	t.Helper()
	binary, err := os.Executable()
	require.NoError(t, err)
	levels := strings.Split(t.Name(), "/")
	for i, name := range levels {
		levels[i] = "^" + regexp.QuoteMeta(name) + "$"
	}
	cmd := exec.CommandContext(t.Context(), binary, "-test.v", "-test.run="+strings.Join(levels, "/"))
	cmd.Env = append(os.Environ(), env...)
	output, err := cmd.CombinedOutput()
	require.NoError(t, err, "with %v:\n%s", env, output)
	require.Contains(t, string(output), "--- PASS: "+t.Name()+" ")
}
