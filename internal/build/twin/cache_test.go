package twin

import (
	"context"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func tempCache(t *testing.T) cache {
	t.Setenv("RACELAB_CACHE", t.TempDir())
	t.Setenv("RACELAB_CACHE_MB", "")
	c, err := openCache()
	require.NoError(t, err)
	return c
}

// addTwin stores a binary of one megabyte, last used some time ago.
func addTwin(t *testing.T, c cache, key string, age time.Duration) string {
	path := c.path(twinsDir, key, binDir, "x.test")
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o777))
	require.NoError(t, os.WriteFile(path, make([]byte, 1<<20), 0o777))
	used := time.Now().Add(-age)
	require.NoError(t, os.Chtimes(c.path(twinsDir, key), used, used))
	return path
}

func TestTrimDropsLeastRecentlyUsed(t *testing.T) {
	c := tempCache(t)
	t.Setenv("RACELAB_CACHE_MB", "2")
	oldest, older, old := addTwin(t, c, "c", 3*time.Hour), addTwin(t, c, "a", 2*time.Hour), addTwin(t, c, "b", time.Hour)
	c.trim()
	require.NoFileExists(t, oldest)
	require.FileExists(t, older)
	require.FileExists(t, old)
}

func TestTrimSparesWhatIsInUse(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("only a running program pins its file here")
	}
	c := tempCache(t)
	t.Setenv("RACELAB_CACHE_MB", "1")
	running, idle, fresh := addTwin(t, c, "a", 2*time.Hour), addTwin(t, c, "b", time.Hour), addTwin(t, c, "c", 0)
	pin(running)
	c.trim()
	require.FileExists(t, running)
	require.NoFileExists(t, idle)
	require.FileExists(t, fresh)
}

func TestCleanTouchesOnlyItsOwn(t *testing.T) {
	c := tempCache(t)
	addTwin(t, c, "a", 0)
	require.NoError(t, os.WriteFile(c.path("notes.txt"), nil, 0o666))
	modules := t.TempDir()
	tc := Toolchain{GOMODCACHE: modules, GOROOT: filepath.Join(modules, "toolchain")}
	require.NoError(t, os.MkdirAll(filepath.Join(tc.GOROOT, "src"), 0o777))
	link, err := tc.overlayRoot(c)
	require.NoError(t, err)
	require.False(t, within(modules, link))
	require.DirExists(t, filepath.Join(link, "src"))

	freed, err := Clean()
	require.NoError(t, err)
	require.EqualValues(t, 1<<20, freed)
	require.Empty(t, c.entries())
	require.FileExists(t, c.path("notes.txt"))
	require.DirExists(t, filepath.Join(tc.GOROOT, "src"))
}

func TestBadCacheSettings(t *testing.T) {
	tempCache(t)
	t.Setenv("RACELAB_CACHE_MB", "lots")
	_, err := openCache()
	require.ErrorContains(t, err, "positive number of megabytes")
	t.Setenv("RACELAB_CACHE", "relative")
	_, err = openCache()
	require.ErrorContains(t, err, "absolute path")
}

func TestLockAdmitsOne(t *testing.T) {
	c, key := tempCache(t), digest("key")
	unlock, err := c.lock(t.Context(), "twin", key)
	require.NoError(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
	defer cancel()
	_, err = c.lock(ctx, "twin", key)
	require.ErrorIs(t, err, context.DeadlineExceeded)
	unlock()
	unlock, err = c.lock(t.Context(), "twin", key)
	require.NoError(t, err)
	unlock()
}

func TestOverlayIsStableAndRepairsItself(t *testing.T) {
	c := tempCache(t)
	proc := filepath.Join(t.TempDir(), "proc.go")
	files := map[string][]byte{proc: []byte("package runtime")}
	first, err := c.writeOverlay(files, map[string]string{})
	require.NoError(t, err)
	replace, err := readOverlay(first, "")
	require.NoError(t, err)
	require.NoError(t, os.Remove(replace[proc]))

	second, err := c.writeOverlay(files, map[string]string{})
	require.NoError(t, err)
	require.Equal(t, first, second)
	require.FileExists(t, replace[proc])

	_, err = c.writeOverlay(files, map[string]string{proc: "mine.go"})
	require.ErrorContains(t, err, "which racelab must patch")
}

func TestInspectProcess(t *testing.T) {
	p, err := inspectProcess(os.Getpid())
	require.NoError(t, err)
	require.Equal(t, os.Args, p.args)
	require.Equal(t, os.Getppid(), p.parent)
	require.True(t, sameFile(p.dir, "."))
}
