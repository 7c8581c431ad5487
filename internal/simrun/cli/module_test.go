package cli

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

// checkout is racelab's root. Tests change folder, so it is found first.
var checkout, _ = filepath.Abs("../../..")

// shared holds what several tests use.
var shared string

func TestMain(m *testing.M) {
	var err error
	if shared, err = os.MkdirTemp("", "simrun-test-"); err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
	defer func() { _ = os.RemoveAll(shared) }()
	m.Run()
}

func needFull(t *testing.T) {
	if os.Getenv("RACELAB_FULL") != "1" {
		t.Skip("slow; set RACELAB_FULL=1")
	}
}

func read(t *testing.T, path string) string {
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(data)
}

func write(t *testing.T, path, content string) {
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o777))
	require.NoError(t, os.WriteFile(path, []byte(content), 0o666))
}

func edit(t *testing.T, path, old, replacement string) {
	require.Contains(t, read(t, path), old)
	write(t, path, strings.Replace(read(t, path), old, replacement, 1))
}

// enterModule moves to a new module, whose package shop is a copy of testdata/shop.
func enterModule(t *testing.T) string {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	dir = filepath.Join(dir, "my module")
	require.NoError(t, os.CopyFS(filepath.Join(dir, "shop"), os.DirFS(filepath.Join(checkout, "internal/simrun/cli/testdata/shop"))))
	// Starting from our own requirements keeps the go command off the network.
	requirements := strings.Replace(read(t, filepath.Join(checkout, "go.mod")), racelabModule, "example.test/app", 1)
	write(t, filepath.Join(dir, "go.mod"), fmt.Sprintf("%s\nrequire %s v0.0.0\nreplace %[2]s => %q\n", requirements, racelabModule, checkout))
	write(t, filepath.Join(dir, "go.sum"), read(t, filepath.Join(checkout, "go.sum")))
	t.Setenv("GOWORK", "off")
	t.Setenv("SIM_BASE", "1")
	t.Chdir(dir)
	return dir
}

var buildShop sync.Once

// prebuilt moves to an empty folder with no Go toolchain in reach, and returns
// the flag that selects shop's test binary.
func prebuilt(t *testing.T) string {
	binary := filepath.Join(shared, "shop.test")
	buildShop.Do(func() {
		enterModule(t)
		simrun(t, exitPassed, "build", "-o", binary, "./shop")
	})
	t.Chdir(t.TempDir())
	t.Setenv("PATH", "")
	t.Setenv("SIM_BASE", "1")
	return "--binary=" + binary
}

// simrun checks the exit status, and returns standard output followed by standard error.
func simrun(t *testing.T, status int, args ...string) string {
	t.Helper()
	return simrunUntil(t.Context(), t, status, args...)
}

func simrunUntil(ctx context.Context, t *testing.T, status int, args ...string) string {
	t.Helper()
	var stdout, stderr bytes.Buffer
	got := (&app{stdout: &stdout, stderr: &stderr}).execute(ctx, args)
	output := stdout.String() + stderr.String()
	require.Equal(t, status, got, "simrun %s\n%s", strings.Join(args, " "), output)
	return output
}

func seedFiles(t *testing.T, dir string) []string {
	files, err := filepath.Glob(filepath.Join(dir, "testdata", "seeds", "*.seed"))
	require.NoError(t, err)
	return files
}
