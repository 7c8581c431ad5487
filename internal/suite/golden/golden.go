// Package golden pins what seeds mean. It digests the trace hashes of a
// program's runs, and compares them with those stored under testdata/golden in
// the caller's package.
//
// A change that is meant to alter runs stores new digests with make golden.
// A toolchain that has none skips the check, unless RACELAB_GOLDEN is "require".
package golden

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/internal/build/twin"
	"github.com/racelab/racelab/internal/model/protocol"
	"github.com/racelab/racelab/sim"
)

const replayedSeeds = 4

// Check pins body twice: over a search of so many runs, which records nothing
// and takes the engine's short cuts, and over a few replays, which record.
// The runs after the first searcher.Batch come from feedback.
func Check(t *testing.T, name string, runs int, body func(*sim.T), opts ...sim.Option) {
	t.Helper()
	t.Run("golden", func(t *testing.T) {
		path, mode := storePath(), os.Getenv("RACELAB_GOLDEN")
		storing := mode == "store"
		stored, err := os.ReadFile(path)
		if os.IsNotExist(err) && !storing {
			require.NotEqual(t, "require", mode, "there is no %s: run make golden with this toolchain", path)
			t.Skipf("there is no %s: a hash covers the compiler's plain accesses and the standard library's lines, so each toolchain has its own digests", path)
		}
		got := fmt.Sprintf("%q search=%s replay=%s", name, searchDigest(t, runs, body, opts), replayDigest(t, body, opts))
		lines := strings.FieldsFunc(string(stored), func(r rune) bool { return r == '\n' || r == '\r' })
		named := func(line string) bool { return strings.HasPrefix(line, fmt.Sprintf("%q ", name)) }
		if storing {
			lines = append(slices.DeleteFunc(lines, named), got)
			slices.Sort(lines)
			require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o777))
			require.NoError(t, os.WriteFile(path, []byte(strings.Join(lines, "\n")+"\n"), 0o666))
			return
		}
		i := slices.IndexFunc(lines, named)
		require.GreaterOrEqual(t, i, 0, "%s has no line for %s: run make golden", path, name)
		require.Equal(t, lines[i], got, "the same seeds now give other runs; if that is meant, see docs/architecture.md and run make golden")
	})
}

func storePath() string {
	release := strings.Fields(runtime.Version())[0]
	return filepath.Join("testdata", "golden", fmt.Sprintf("%s-%s-%s-%s.txt", release, runtime.GOOS, runtime.GOARCH, twin.Mode()))
}

// searchDigest asks for each run's hash as simrun verify does, but with feedback.
func searchDigest(t *testing.T, runs int, body func(*sim.T), opts []sim.Option) string {
	events := filepath.Join(t.TempDir(), "events")
	t.Setenv(protocol.EnvEvents, events)
	t.Setenv(protocol.EnvMode, string(protocol.ModeHashes))
	t.Setenv(protocol.EnvSignal, "all")
	sim.Check(t, body, slices.Concat(opts, []sim.Option{sim.Base(1), sim.Runs(runs)})...)

	text, err := os.ReadFile(events)
	require.NoError(t, err)
	digest, seen := sha256.New(), 0
	for decoder := json.NewDecoder(bytes.NewReader(text)); decoder.More(); {
		var event protocol.Event
		require.NoError(t, decoder.Decode(&event))
		for _, run := range event.Hashes {
			_, _ = io.WriteString(digest, run.Seed+run.Hash)
			seen++
		}
	}
	require.Equal(t, runs, seen, "runs that reported a hash")
	return fmt.Sprintf("%.8x", digest.Sum(nil))
}

func replayDigest(t *testing.T, body func(*sim.T), opts []sim.Option) string {
	digest := sha256.New()
	for seed := 1; seed <= replayedSeeds; seed++ {
		run := sim.Replay(t, fmt.Sprint(seed), body, opts...)
		_, _ = fmt.Fprintln(digest, run.Hash, run.Steps, run.Elapsed)
		if run.Failure != nil {
			_, _ = fmt.Fprintln(digest, run.Failure.Kind)
		}
	}
	return fmt.Sprintf("%.8x", digest.Sum(nil))
}
