package processes

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/sim"
)

func scratchFile(t *testing.T) string {
	path := filepath.Join(t.TempDir(), "data")
	require.NoError(t, os.WriteFile(path, []byte("data"), 0o600))
	return path
}

// uses counts the real process's descriptors and mappings in a directory.
func uses(t *testing.T, dir string) int {
	maps, err := os.ReadFile("/proc/self/maps")
	require.NoError(t, err)
	n := strings.Count(string(maps), dir)
	links, err := filepath.Glob("/proc/self/fd/*")
	require.NoError(t, err)
	for _, link := range links {
		if target, _ := os.Readlink(link); strings.HasPrefix(target, dir) {
			n++
		}
	}
	return n
}

// lockAndMap holds a file in a way that outlasts closing it, as bbolt does.
func lockAndMap(t *sim.T, fd int) []byte {
	require.NoError(t, syscall.Flock(fd, syscall.LOCK_EX|syscall.LOCK_NB))
	data, err := syscall.Mmap(fd, 0, 4, syscall.PROT_READ, syscall.MAP_SHARED)
	require.NoError(t, err)
	return data
}

func TestWhatAProcessHoldsEndsWithIt(outer *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(-1)) // or finalizers would close the files
	path := scratchFile(outer)
	for name, open := range map[string]func(*sim.T) int{
		"os": func(t *sim.T) int {
			_, err := os.OpenRoot(filepath.Dir(path))
			require.NoError(t, err)
			f, err := os.Open(path)
			require.NoError(t, err)
			return int(f.Fd())
		},
		"syscall": func(t *sim.T) int {
			fd, err := syscall.Open(path, syscall.O_RDONLY, 0)
			require.NoError(t, err)
			return fd
		},
	} {
		outer.Run(name, func(outer *testing.T) {
			check(outer, func(t *sim.T) {
				held := make(chan []byte)
				db := t.Node("db", func() { held <- lockAndMap(t, open(t)) })
				first := <-held
				db.Restart()
				assert.Equal(t, "data", string(<-held))
				assert.Equal(t, make([]byte, 4), first, "a dead node's mapping is blank, and safe to read")
				db.Crash()
				lockAndMap(t, open(t))
			})
			assert.Zero(outer, uses(outer, filepath.Dir(path)))
		})
	}
}

func TestWhatAOnceOpensLasts(outer *testing.T) {
	path := scratchFile(outer)
	file := sync.OnceValues(func() (*os.File, error) { return os.Open(path) })
	check(outer, func(t *sim.T) {
		on(t, "n", func() {
			f, err := file()
			require.NoError(t, err)
			require.NoError(t, syscall.Flock(int(f.Fd()), syscall.LOCK_SH))
			_, err = f.ReadAt(make([]byte, 1), 0)
			assert.NoError(t, err)
		})
	})
}

func TestAFileFromOutsideKeepsItsMappings(outer *testing.T) {
	f, err := os.Open(scratchFile(outer))
	require.NoError(outer, err)
	var data []byte
	sim.Check(outer, func(t *sim.T) {
		on(t, "n", func() { data = lockAndMap(t, int(f.Fd())) })
	}, sim.Runs(1))
	assert.Equal(outer, "data", string(data))
	assert.NoError(outer, errors.Join(syscall.Munmap(data), f.Close()))
}

func TestWaitingForAFileLock(outer *testing.T) {
	path := scratchFile(outer)
	check(outer, func(t *sim.T) {
		start := time.Now()
		for _, name := range []string{"a", "b", "c"} {
			defer t.Start(name, sim.Program{Main: func() {
				f, err := os.Open(path)
				require.NoError(t, err)
				require.NoError(t, syscall.Flock(int(f.Fd()), syscall.LOCK_EX))
				time.Sleep(time.Second)
				runtime.KeepAlive(f) // or its finalizer could unlock it
			}}).Wait()
		}
		t.Cleanup(func() { assert.Equal(t, 3*time.Second, time.Since(start)) })
	})
}

func TestTheKernelsStatisticsRepeat(outer *testing.T) {
	path := scratchFile(outer)
	repeats(outer, func(t *sim.T) string {
		var (
			usage   syscall.Rusage
			machine syscall.Sysinfo_t
			disk    syscall.Statfs_t
		)
		require.NoError(t, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
		require.NoError(t, syscall.Sysinfo(&machine))
		require.NoError(t, syscall.Statfs(path, &disk))
		text := fmt.Sprint(usage, machine, disk.Bavail)
		self := fmt.Sprintf("/proc/%d/", os.Getpid())
		require.DirExists(t, self)
		for _, name := range []string{self + "stat", self + "status", self + "limits", "/proc/self/statm", "/proc/self/io", "/proc/stat", "/proc/meminfo", "/proc/uptime"} {
			content, err := os.ReadFile(name)
			require.NoError(t, err)
			text += string(content)
		}

		stat, err := os.ReadFile(self + "stat")
		require.NoError(t, err)
		fields := strings.Fields(string(stat))
		require.Len(t, fields, 52)
		assert.Equal(t, []string{fmt.Sprint(os.Getpid()), "8", "1073741824"}, []string{fields[0], fields[19], fields[22]})

		_, err = os.Open(path)
		require.NoError(t, err)
		open, err := os.ReadDir(self + "fd")
		require.NoError(t, err)
		assert.Len(t, open, 4)
		return text
	})
}

func TestRealSyncsKeepTheirErrors(t *testing.T) {
	path := scratchFile(t)
	sim.Check(t, func(t *sim.T) {
		f, err := os.Open(path)
		require.NoError(t, err)
		assert.NoError(t, f.Sync())
		fd := int(f.Fd())
		require.NoError(t, f.Close())
		assert.Equal(t, syscall.EBADF, syscall.Fdatasync(fd))

		null, err := os.Open(os.DevNull)
		require.NoError(t, err)
		assert.ErrorIs(t, null.Sync(), syscall.EINVAL)
	}, sim.Runs(3))
}

func TestABrokenStandardOutputEndsTheProgram(t *testing.T) {
	check(t, func(t *sim.T) {
		n := t.Start("n", sim.Program{Main: func() {
			r, w, err := os.Pipe()
			require.NoError(t, errors.Join(err, r.Close(), syscall.Dup3(int(w.Fd()), syscall.Stdout, 0)))
			_, _ = os.Stdout.WriteString("x")
		}})
		require.Equal(t, 128+int(syscall.SIGPIPE), n.Wait())
	})
}
