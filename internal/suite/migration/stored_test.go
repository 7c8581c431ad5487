package migration

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/model/protocol"
	"github.com/racelab/racelab/internal/model/seedfile"
	"github.com/racelab/racelab/internal/model/trace"
	"github.com/racelab/racelab/internal/simrun/cli"
	"github.com/racelab/racelab/internal/simrun/testbin"
)

// A stored is a seed file, as a user would have it.
type stored struct {
	*protocol.Outcome
	name string
	text []byte
}

// read returns the files of a folder under testdata that this build can reproduce.
func read(t *testing.T, folder string) (files []stored) {
	paths, err := filepath.Glob(filepath.Join("testdata", folder, "*.seed"))
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		f := stored{name: strings.TrimSuffix(filepath.Base(path), ".seed")}
		f.text, err = os.ReadFile(path)
		require.NoError(t, err)
		f.Outcome, err = seedfile.Parse(f.text)
		require.NoError(t, err)
		if (f.Failure.Kind == trace.Race) == rt.RaceEnabled && (f.name != "power-loss" || runtime.GOOS == "linux") {
			files = append(files, f)
		}
	}
	return files
}

// perturbed returns files as a release would see them that has changed the meaning
// of every number in them: of points, goroutines' keys, noise and seeds.
func perturbed(files []stored) []stored {
	files = slices.Clone(files)
	for i, f := range files {
		o := *f.Outcome
		o.Rules, o.Hash = choice.CurrentRules-1, "0123456789abcdef"
		o.Script.Noise = choice.Mix(o.Script.Noise)
		o.Script.Choices, o.Prelude.Seeds = slices.Clone(o.Script.Choices), slices.Clone(o.Prelude.Seeds)
		for i := range o.Script.Choices {
			c := &o.Script.Choices[i]
			c.Point = 2*c.Point + 3
			c.Asker = choice.Key(choice.Mix(uint64(c.Asker)) >> 16) // the world's stays 0
			if c.Kind.IsSwitch() {
				c.Answer = choice.Mix(c.Answer) >> 16
			}
		}
		for i, seed := range o.Prelude.Seeds {
			o.Prelude.Seeds[i] = choice.Mix(seed)
		}
		files[i] = stored{&o, f.name, seedfile.Marshal(&o)}
	}
	return files
}

// inEachRelease runs a test on the files of each release under a folder, and on the latest's perturbed.
func inEachRelease(t *testing.T, folder string, test func(*testing.T, []stored)) {
	t.Run("1", func(t *testing.T) { test(t, read(t, folder+"/1")) })
	t.Run("2", func(t *testing.T) { test(t, read(t, folder+"/2")) })
	t.Run("perturbed", func(t *testing.T) { test(t, perturbed(read(t, folder+"/2"))) })
}

// A project is a test binary, with stored files in the folder that it runs in.
type project struct {
	*testbin.Binary
	files []stored
}

// build returns the path of the binary that simrun makes of a package.
func build(t *testing.T, args ...string) string {
	host, err := exec.Command("go", "env", "GOHOSTARCH").Output()
	require.NoError(t, err)
	if strings.TrimSpace(string(host)) != runtime.GOARCH || rt.RaceEnabled {
		t.Skip("an emulated test cannot start the binary that it builds, and that has no race detector")
	}
	out := filepath.Join(t.TempDir(), "test.exe")
	simrun(t, 0, slices.Concat([]string{"build", "-o", out}, args)...)
	return out
}

func simrun(t *testing.T, status int, args ...string) string {
	t.Helper()
	var stdout, stderr bytes.Buffer
	require.Equal(t, status, cli.Main(args, &stdout, &stderr), "%s%s", &stdout, &stderr)
	return stdout.String()
}

func newProject(t *testing.T, binary string, files []stored) project {
	b, err := testbin.Open(binary)
	require.NoError(t, err)
	b.Dir = t.TempDir()
	p := project{b, files}
	for _, f := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(p.path(f)), 0o777))
		require.NoError(t, os.WriteFile(p.path(f), f.text, 0o666))
	}
	return p
}

func (p project) path(f stored) string {
	return filepath.Join(p.Dir, "testdata", "seeds", seedfile.Prefix(f.Test)+"1.seed")
}

// run starts a file's test with a search of one run, and returns its events by type.
func (p project) run(t *testing.T, f stored, env ...string) (map[protocol.EventType][]protocol.Event, testbin.Exit) {
	env = append(env, protocol.EnvRuns+"=1", protocol.EnvBase+"=1")
	if f.Leaks {
		env = append(env, protocol.EnvLeaks+"=1")
	}
	events := map[protocol.EventType][]protocol.Event{}
	exit, err := p.Run(t.Context(), testbin.Call{Run: protocol.RunPattern(f.Test), Env: env}, func(e protocol.Event) {
		events[e.Type] = append(events[e.Type], e)
	})
	require.NoError(t, err)
	return events, exit
}

func (p project) requireUntouched(t *testing.T) {
	t.Helper()
	for _, f := range p.files {
		text, err := os.ReadFile(p.path(f))
		require.NoError(t, err)
		require.Equal(t, string(f.text), string(text))
	}
	all, err := os.ReadDir(filepath.Dir(p.path(p.files[0])))
	require.NoError(t, err)
	require.Len(t, all, len(p.files))
}

// requireCauses holds each file to failing its test, and then to an exact replay once simrun has migrated it.
func (p project) requireCauses(t *testing.T) {
	for _, f := range p.files {
		t.Run(f.name, func(t *testing.T) {
			events, exit := p.run(t, f)
			require.True(t, exit.Failed, exit.Output)
			o := events[protocol.Found][0].Outcome
			require.Equal(t, f.Failure.Cause, o.Failure.Cause, exit.Output)
			if f.IsOlder() { // or else another toolchain may have moved it to a new file
				require.Equal(t, p.path(f), filepath.Join(p.Dir, o.SeedFile))
				require.True(t, o.FileReplays, exit.Output)
			}
		})
	}
	if !p.files[0].IsOlder() {
		return
	}
	p.requireUntouched(t)
	require.Contains(t, simrun(t, 0, "migrate", "--binary", p.Path, p.Dir), " rewritten, 0 left, 0 up to date")
	for _, f := range p.files {
		t.Run(f.name+" migrated", func(t *testing.T) {
			events, exit := p.run(t, f, protocol.EnvSeed+"="+p.path(f))
			o := events[protocol.Replayed][0].Outcome
			require.True(t, o.Exact, exit.Output)
			require.Equal(t, f.Failure.Cause, o.Failure.Cause)
		})
	}
	require.Contains(t, simrun(t, 0, "migrate", "--binary", p.Path, p.Dir), ": 0 rewritten, 0 left")
}

// requireFixed holds each file to passing with at most a note.
func (p project) requireFixed(t *testing.T, env ...string) {
	for _, f := range p.files {
		t.Run(f.name, func(t *testing.T) {
			_, exit := p.run(t, f, env...)
			require.False(t, exit.Failed || exit.Skipped || exit.Crashed, exit.Output)
			require.Equal(t, 1, strings.Count(exit.Output, "seed file"), exit.Output)
		})
	}
	p.requireUntouched(t)
}
