package format1

import (
	"go/version"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/build/twin"
	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/model/protocol"
	"github.com/racelab/racelab/internal/model/seedfile"
	"github.com/racelab/racelab/internal/suite/format1/testdata/programs"
	"github.com/racelab/racelab/sim"
)

const changed = "a format 1 file replays differently: put the change under a new choice.Rules"

// A storedFile is named after its program, with a suffix if that has two.
type storedFile struct {
	*protocol.Outcome
	path, name, program string
}

func storedFiles(t *testing.T, dir string) (files []storedFile) {
	if rt.RaceEnabled {
		t.Skip("the programs have data races")
	}
	paths, err := filepath.Glob(filepath.Join(dir, "*.seed"))
	require.NoError(t, err)
	for _, path := range paths {
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		require.Regexp(t, `^racelab seed 1\s`, string(text), "%s was regenerated", path)
		f := storedFile{name: strings.TrimSuffix(filepath.Base(path), ".seed")}
		f.program, _, _ = strings.Cut(f.name, ".")
		f.path, err = filepath.Abs(path)
		require.NoError(t, err)
		f.Outcome, err = seedfile.Read(path)
		require.NoError(t, err)
		files = append(files, f)
	}
	return files
}

// exactHere reports whether this build owes the file's hash.
func (f storedFile) exactHere() bool {
	sameRelease := version.Lang(strings.Fields(runtime.Version())[0]) == version.Lang(f.GoVersion)
	switch {
	case runtime.GOOS != "linux": // files and pipes may take other steps elsewhere
		return false
	case f.Script.Points.Has(choice.AccessPoints): // the compiler decides which there are
		return sameRelease && runtime.GOARCH == "amd64" && twin.Mode() == f.BuildMode
	case f.program == "maps": // Go 1.27 gives another order
		return sameRelease
	}
	return true
}

// requireSame holds a replay to the file, as far as this build allows.
func (f storedFile) requireSame(t *testing.T, replayed *protocol.Outcome) {
	t.Helper()
	if !f.exactHere() && f.Script.Points.Has(choice.AccessPoints) && (replayed == nil || replayed.Failure == nil) {
		t.Skip("the failure needs the plain accesses of another build")
	}
	require.NotNil(t, replayed, changed)
	require.NotNil(t, replayed.Failure, changed)
	require.Equal(t, f.Failure.Kind, replayed.Failure.Kind, "%s\n%s", changed, replayed.Failure.Message)
	require.Equal(t, f.Failure.Cause, replayed.Failure.Cause, changed)
	if f.exactHere() {
		require.Equal(t, f.Hash, replayed.Hash, changed)
		require.True(t, replayed.Failure.Repeats(f.Failure), "%q is no longer an exact replay of %q", replayed.Failure.Message, f.Failure.Message)
	}
}

// replay follows the file at path. It returns the run as it is saved today, and
// where, or nil if the run passes.
func (f storedFile) replay(t *testing.T, path, salt string) (*protocol.Outcome, string) {
	program, ok := programs.All[f.program]
	require.True(t, ok, "no program is named %s", f.program)
	dir, err := os.MkdirTemp("", "format1") // t.TempDir is too long for a socket's name
	require.NoError(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })

	programs.Forget()
	run := sim.Replay(t, path, program.Body(dir, salt), program.Options...)
	if run.Failure == nil {
		return nil, ""
	}
	saved := filepath.Join(dir, "saved.seed")
	require.NoError(t, run.Failure.Save(saved))
	o, err := seedfile.Read(saved)
	require.NoError(t, err)
	return o, saved
}

func TestPrograms(t *testing.T) {
	covered := map[string]bool{}
	for _, f := range storedFiles(t, "testdata/files") {
		covered[f.program] = true
		t.Run(f.name, func(t *testing.T) {
			replayed, saved := f.replay(t, f.path, "")
			f.requireSame(t, replayed)

			// Saved again, as by simrun shrink, it keeps its rules.
			require.Equal(t, choice.FirstRules, replayed.Script.Rules)
			again, _ := f.replay(t, saved, "")
			f.requireSame(t, again)
		})
	}
	require.Len(t, covered, len(programs.All), "programs with a file")
}

func TestAChangedValueChangesTheHash(t *testing.T) {
	for _, f := range storedFiles(t, "testdata/files") {
		if f.Script.Points.Has(choice.AccessPoints) {
			continue
		}
		t.Run(f.name, func(t *testing.T) {
			replayed, _ := f.replay(t, f.path, "another value")
			require.NotNil(t, replayed)
			require.NotEqual(t, f.Hash, replayed.Hash)
		})
	}
}
