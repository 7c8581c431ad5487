package e2e

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const racelab = "github.com/racelab/racelab"

// A module is a user's module in a temporary directory, with a racelab cache of its own.
type module struct {
	t          *testing.T
	dir, cache string
	env        []string
}

func needFull(t *testing.T) {
	if os.Getenv("RACELAB_FULL") != "1" {
		t.Skip("slow; set RACELAB_FULL=1")
	}
}

func emptyModule(t *testing.T) *module {
	root, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	m := &module{t: t, dir: filepath.Join(root, "my app"), cache: filepath.Join(root, "cache")}
	m.env = []string{"RACELAB_CACHE=" + m.cache, "GOFLAGS=-buildvcs=false", "GOWORK=", "GOPROXY=off", "SIM_BASE=1"}
	return m
}

// newApp copies testdata/app, which uses this checkout of racelab.
func newApp(t *testing.T) *module {
	m := emptyModule(t)
	checkout, err := filepath.Abs("../../..")
	require.NoError(t, err)
	require.NoError(t, os.CopyFS(m.dir, os.DirFS("testdata/app")))
	require.NoError(t, os.CopyFS(m.path("../lib"), os.DirFS("testdata/lib")))
	m.write("../lib/go.mod", "module example.test/lib\n\ngo 1.26.0\n")

	// Starting from our own requirements keeps the go command off the network.
	requirements := strings.Replace(readFile(t, filepath.Join(checkout, "go.mod")), racelab, "example.test/app", 1)
	m.write("go.mod", requirements+fmt.Sprintf(`
require (
	example.test/lib v0.0.0
	%[1]s v0.0.0
)
replace example.test/lib => ../lib
replace %[1]s => %[2]q
`, racelab, checkout))
	m.write("go.sum", readFile(t, filepath.Join(checkout, "go.sum")))
	return m
}

func readFile(t *testing.T, path string) string {
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(data)
}

// in returns the same module, reporting to a subtest.
func (m module) in(t *testing.T) *module {
	m.t = t
	return &m
}

func (m module) with(env ...string) *module {
	m.env = append(m.env[:len(m.env):len(m.env)], env...)
	return &m
}

func (m *module) path(name string) string { return filepath.Join(m.dir, filepath.FromSlash(name)) }

func (m *module) read(name string) string { return readFile(m.t, m.path(name)) }

func (m *module) write(name, content string) {
	require.NoError(m.t, os.MkdirAll(filepath.Dir(m.path(name)), 0o777))
	require.NoError(m.t, os.WriteFile(m.path(name), []byte(content), 0o666))
}

func (m *module) edit(name, old, replacement string) {
	require.Contains(m.t, m.read(name), old)
	m.write(name, strings.Replace(m.read(name), old, replacement, 1))
}

func (m *module) run(program string, args ...string) (output string, passed bool) {
	cmd := exec.CommandContext(m.t.Context(), program, args...)
	cmd.Dir = m.dir
	cmd.Env = append(cmd.Environ(), m.env...)
	out, err := cmd.CombinedOutput()
	if _, exited := errors.AsType[*exec.ExitError](err); !exited {
		require.NoError(m.t, err)
	}
	return string(out), err == nil
}

func (m *module) pass(program string, args ...string) string {
	m.t.Helper()
	output, passed := m.run(program, args...)
	require.True(m.t, passed, "%s %s:\n%s", program, args, output)
	return output
}

func (m *module) fail(program string, args ...string) string {
	m.t.Helper()
	output, passed := m.run(program, args...)
	require.False(m.t, passed, "%s %s:\n%s", program, args, output)
	return output
}

// twins returns the binaries in the cache.
func (m *module) twins() []string {
	paths, err := filepath.Glob(filepath.Join(m.cache, "racelab-twins", "*", "bin", "*"))
	require.NoError(m.t, err)
	return paths
}
