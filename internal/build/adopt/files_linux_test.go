package adopt

import (
	"bufio"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/internal/build/twin"
)

// fingerprint changes with any change to the files below some folders.
func fingerprint(t *testing.T, dirs ...string) (lines []string) {
	for _, dir := range dirs {
		require.NoError(t, filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
			if err == nil {
				data, _ := os.ReadFile(path)
				lines = append(lines, fmt.Sprintf("%s %v %q", path, info.Mode(), data))
				if !info.IsDir() {
					lines = append(lines, fmt.Sprint(info.Sys().(*syscall.Stat_t).Ctim))
				}
			}
			return err
		}))
	}
	return lines
}

func TestAnAdoptedTestChangesNoRealFile(t *testing.T) {
	dir, shared, scratch := t.TempDir(), t.TempDir(), t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS("testdata/files")))
	require.NoError(t, os.Mkdir(dir+"/fixtures", 0o777))
	for _, path := range []string{dir + "/settings", dir + "/local", dir + "/fixtures/one", dir + "/fixtures/two", shared + "/theirs"} {
		require.NoError(t, os.WriteFile(path, []byte(filepath.Base(path)), 0o666))
	}
	require.NoError(t, os.WriteFile(dir+"/go.mod", []byte("module a.test/files\n\ngo 1.25\n"), 0o666))
	files := build(t, twin.Options{Dir: dir, Env: []string{"GOWORK=off", "GOFLAGS=-mod=readonly", "GOPROXY=off"}})
	env := []string{"TMPDIR=" + shared, "FILES_SHARED=" + shared, twin.EnvScratch + "=" + scratch, "SIM_SEEDS=" + t.TempDir()}
	before := fingerprint(t, dir, shared)
	harmless := func(name string, f func(t *testing.T)) {
		t.Run(name, func(t *testing.T) {
			f(t)
			require.Equal(t, before, fingerprint(t, dir, shared))
		})
	}

	harmless("each run of each worker has its own", func(t *testing.T) {
		out, passed := files.run("^TestOwn", append(env, "SIM_WORKERS=2", "SIM_RUNS=100")...)
		require.True(t, passed, out)
		require.Equal(t, 4, strings.Count(out, "100 runs passed"), out)
	})

	harmless("C code works in the temporary folder", func(t *testing.T) {
		out, passed := files.run("^TestC$", append(env, "SIM_RUNS=10")...)
		require.True(t, passed, out)
		if strings.Contains(out, "no cgo") {
			t.Skip("there is no C compiler")
		}
		require.Contains(t, out, "10 runs passed")
		require.Contains(t, out, "C code sees the real files")
	})

	harmless("C code cannot write elsewhere", func(t *testing.T) {
		const createRuleset, askVersion = 444, 1
		if version, _, errno := syscall.Syscall(createRuleset, 0, 0, askVersion); errno != 0 || version < 2 {
			t.Skip("this kernel has no Landlock")
		}
		out, passed := files.run("^TestCElsewhere$", append(env, "SIM_RUNS=2")...)
		require.True(t, passed, out)
		require.Regexp(t, "runs? passed|no cgo", out)
	})

	harmless("TestMain can remove what its subprocess made", func(t *testing.T) {
		out, passed := files.run("^TestOwnWrites$", append(env, "FILES_BUILD=1", "SIM_RUNS=2")...)
		require.True(t, passed, out)
		require.Contains(t, out, "a subprocess sees the real files")
	})

	harmless("what cannot be kept private is refused by name", func(t *testing.T) {
		inherited, err := os.OpenFile(dir+"/settings", os.O_WRONLY, 0)
		require.NoError(t, err)
		defer func() { _ = inherited.Close() }()
		for test, why := range map[string]string{
			"TestCutShort":            "starting a process",
			"TestKernelsFile":         "comm, which is the kernel's",
			"TestInheritedDescriptor": "settings, which was opened for writing",
		} {
			cmd := files.command("^"+test+"$", env...)
			cmd.ExtraFiles = []*os.File{inherited}
			out, err := cmd.CombinedOutput()
			require.NoError(t, err, "%s", out)
			require.Regexp(t, "(?s)"+why+".*--- SKIP", string(out))
		}
	})

	harmless("nor does a plain run", func(t *testing.T) {
		out, passed := files.run("^TestKilled$", append(env, "FILES_FAIL=1", "SIM_SHRINK=0")...)
		require.True(t, passed, out)
		require.Contains(t, out, "a plain run passed")
	})

	harmless("nor a killed one, whose folder a later process removes", func(t *testing.T) {
		cmd := files.command("^TestKilled$", env...)
		killWhenReady(t, cmd)
		left, err := filepath.Glob(scratch + "/*/tmp/settings")
		require.NoError(t, err)
		require.Len(t, left, 1)
		out, passed := files.run("^$", env...)
		require.True(t, passed, out)
		require.NoFileExists(t, left[0])
	})
}

func killWhenReady(t *testing.T, cmd *exec.Cmd) {
	out, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	for lines := bufio.NewScanner(out); lines.Scan() && lines.Text() != "ready"; {
	}
	require.NoError(t, cmd.Process.Kill())
	require.ErrorContains(t, cmd.Wait(), "killed")
}
