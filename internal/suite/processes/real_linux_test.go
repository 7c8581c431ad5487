package processes

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/racelab/racelab/sim"
	"github.com/racelab/racelab/simdisk"
)

// This file shows that no simulated process reaches the real one.

// keepsRealStreams fails the test if descriptors 0 to 2, or their variables, are not as they were when it ends.
func keepsRealStreams(t *testing.T) {
	describe := func() (text string) {
		for fd, f := range []*os.File{os.Stdin, os.Stdout, os.Stderr} {
			var st syscall.Stat_t
			require.NoError(t, syscall.Fstat(fd, &st))
			_, err := f.Stat()
			require.NoError(t, err)
			flags, _ := unix.FcntlInt(uintptr(fd), unix.F_GETFL, 0)
			text += fmt.Sprintf("%p %d %d\n", f, st.Ino, flags)
		}
		return text
	}
	before := describe()
	t.Cleanup(func() { assert.Equal(t, before, describe()) })
}

func TestANodeClosesOnlyItsOwnStreams(outer *testing.T) {
	keepsRealStreams(outer)
	check(outer, func(t *sim.T) {
		for _, name := range []string{"first", "second"} {
			on(t, name, func() {
				_, err := fmt.Println("result")
				assert.NoError(t, err)
				assert.NoError(t, os.Stdout.Close())
				_, err = fmt.Println("more")
				assert.ErrorIs(t, err, os.ErrClosed)
				assert.ErrorIs(t, os.Stdout.Close(), os.ErrClosed)
				_, err = syscall.Write(1, []byte("more"))
				assert.Equal(t, syscall.EBADF, err)

				assert.NoError(t, syscall.SetNonblock(2, true))
				assert.NoError(t, syscall.Close(2))
				_, err = fmt.Fprintln(os.Stderr, "more")
				assert.ErrorIs(t, err, syscall.EBADF)

				input, err := io.ReadAll(os.Stdin)
				assert.NoError(t, err)
				assert.Empty(t, input)
				assert.NoError(t, os.NewFile(0, "input").Close())
				os.Stdout = nil
			})
		}
		assert.NoError(t, os.Stdout.Close(), "and so does the body")
		os.Stderr = nil
	})
}

func TestANodeRedirectsOnlyItsOwnStreams(outer *testing.T) {
	keepsRealStreams(outer)
	for _, onDisk := range []bool{false, true} {
		f := failure(outer, func(t *sim.T) {
			dir := t.TempDir()
			if onDisk {
				simdisk.Mount(t, dir)
			}
			on(t, "daemon", func() {
				log, err := os.Create(dir + "/log")
				require.NoError(t, err)
				saved, err := syscall.Dup(1)
				require.NoError(t, err)
				require.NoError(t, syscall.Dup3(int(log.Fd()), 1, 0))
				require.NoError(t, log.Close())
				fmt.Print("to the file")
				on(t, "other", func() { fmt.Print("to its own") })
				require.NoError(t, syscall.Dup3(saved, 1, 0))
				fmt.Print("back again")
				_, err = syscall.Write(saved, []byte("by a duplicate"))
				require.NoError(t, err)
				require.NoError(t, os.WriteFile("/dev/stderr", []byte("by its name"), 0o600))
				text, err := os.ReadFile(dir + "/log")
				require.NoError(t, err)
				require.Equal(t, "to the file", string(text))
			})
			t.Fatal("show the trace")
		})
		require.Equal(outer, "show the trace", f.Message)
		for _, line := range []string{"other stdout: to its own", "daemon stdout: back again", "daemon stdout: by a duplicate", "daemon stderr: by its name"} {
			assert.Contains(outer, f.Report, line)
		}
		assert.NotContains(outer, f.Report, "stdout: to the file")
	}
}

func TestAStreamThatIsAPipeEndsWithItsNode(t *testing.T) {
	check(t, func(t *sim.T) {
		r, w, err := os.Pipe()
		require.NoError(t, err)
		t.Start("n", sim.Program{Main: func() {
			require.NoError(t, syscall.Dup3(int(w.Fd()), 1, 0))
			require.NoError(t, w.Close())
			fmt.Print("captured")
		}})
		text, err := io.ReadAll(r)
		require.NoError(t, err)
		assert.Equal(t, "captured", string(text))
	})
}

// Each code is 7, so that one which reached the real process would fail go test.
func TestEveryWayToExitEndsOnlyTheNode(t *testing.T) {
	for name, exit := range map[string]func(){
		"syscall":    func() { syscall.Exit(7) },
		"x/sys":      func() { unix.Exit(7) },
		"exit_group": func() { _, _, _ = syscall.RawSyscall(syscall.SYS_EXIT_GROUP, 7, 0, 0) },
	} {
		check(t, func(t *sim.T) { assert.Equal(t, 7, t.Start("n", sim.Program{Main: exit}).Wait(), name) })
		assert.Contains(t, failure(t, func(t *sim.T) { t.Node("n", exit).Wait() }).Message, "Exit(7)", name)
	}
}

func TestWhatWouldActOnTheRealProcessIsRefused(t *testing.T) {
	// Each would be harmless if it got through.
	const noSuchProcess = 1<<22 + 1
	for want, call := range map[string]func(){
		"starting a process": func() { _ = syscall.Exec("/missing", nil, nil) },
		"execve":             func() { _, _, _ = syscall.RawSyscall(syscall.SYS_EXECVE, 0, 0, 0) },
		"chroot":             func() { _ = syscall.Chroot("/missing") },
		"setuid":             func() { _ = syscall.Setuid(os.Getuid()) },
		"unshare":            func() { _ = syscall.Unshare(0) },
		"to a real process":  func() { _ = syscall.Kill(noSuchProcess, syscall.SIGWINCH) },
	} {
		assert.Contains(t, failure(t, func(t *sim.T) { on(t, "n", call) }).Message, want)
	}
}

func TestSignalsStayInTheWorld(outer *testing.T) {
	realPid, realGroup := os.Getpid(), syscall.Getpgrp()
	check(outer, func(t *sim.T) {
		// Only signal 0 goes to many processes. The real kernel would find some.
		assert.Equal(t, syscall.ESRCH, syscall.Kill(-1, 0))
		assert.NoError(t, syscall.Kill(os.Getppid(), 0))
		on(t, "childless", func() { assert.Equal(t, syscall.ESRCH, syscall.Kill(-1, 0)) })
		on(t, "grouped", func() {
			assert.NoError(t, syscall.Kill(0, 0))
			assert.NoError(t, syscall.Kill(-realGroup, 0))
			group, err := syscall.Getpgid(0)
			assert.NoError(t, err)
			assert.Equal(t, []int{os.Getpid(), os.Getpid(), os.Getppid()}, []int{group, unix.Getpid(), unix.Getppid()})
		})
		for i, send := range []func(){
			func() { _ = syscall.Kill(realPid, syscall.SIGTERM) },
			func() { _ = syscall.Tgkill(realPid, syscall.Gettid(), syscall.SIGTERM) },
			func() { _ = unix.Tgkill(unix.Getpid(), unix.Gettid(), unix.SIGTERM) },
			func() {
				_, _, _ = syscall.RawSyscall6(syscall.SYS_TKILL, uintptr(syscall.Gettid()), uintptr(syscall.SIGTERM), 0, 0, 0, 0)
			},
		} {
			assert.Equal(t, 128+int(syscall.SIGTERM), t.Start(fmt.Sprint("n", i), sim.Program{Main: send}).Wait())
		}
	})
}

func TestSettingsAreEachProcesssOwn(outer *testing.T) {
	defer syscall.Umask(syscall.Umask(0o022))
	var real, after syscall.Rlimit
	require.NoError(outer, syscall.Getrlimit(syscall.RLIMIT_NOFILE, &real))
	check(outer, func(t *sim.T) {
		dir, disk := t.TempDir(), t.TempDir()
		simdisk.Mount(t, disk)
		makes := func(name string, want os.FileMode) {
			for _, path := range []string{filepath.Join(dir, name), filepath.Join(disk, name)} {
				require.NoError(t, os.Mkdir(path, 0o777))
				require.NoError(t, os.WriteFile(path+"/file", nil, 0o777))
				for _, made := range []string{path, path + "/file"} {
					info, err := os.Stat(made)
					require.NoError(t, err)
					assert.Equal(t, want, info.Mode().Perm(), made)
				}
			}
		}
		on(t, "strict", func() {
			assert.Equal(t, 0o022, syscall.Umask(0o077))
			makes("strict", 0o700)
			var limit syscall.Rlimit
			require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_NOFILE, &syscall.Rlimit{Cur: 100, Max: real.Max}))
			require.NoError(t, syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit))
			assert.EqualValues(t, 100, limit.Cur)
		})
		on(t, "lax", func() {
			assert.Equal(t, 0o022, unix.Umask(0))
			makes("lax", 0o777)
			var limit syscall.Rlimit
			require.NoError(t, syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit))
			assert.Equal(t, real, limit)
		})
		makes("body", 0o755)
		syscall.Umask(0o027)
		on(t, "heir", func() { makes("heir", 0o750) })
	})
	assert.Equal(outer, 0o022, syscall.Umask(0o022))
	require.NoError(outer, syscall.Getrlimit(syscall.RLIMIT_NOFILE, &after))
	assert.Equal(outer, real, after)
}

func TestADirectCallStartsFromItsNodesDirectory(outer *testing.T) {
	real, err := os.Getwd()
	require.NoError(outer, err)
	check(outer, func(t *sim.T) {
		t.Chdir(t.TempDir())
		dir, err := filepath.EvalSymlinks(t.TempDir())
		require.NoError(t, err)
		on(t, "n", func() {
			require.NoError(t, syscall.Chdir(dir))
			fd, err := syscall.Creat("made", 0o600)
			require.NoError(t, err)
			require.NoError(t, syscall.Close(fd))
			require.NoError(t, syscall.Truncate("made", 1))
			require.NoError(t, os.Rename(dir, dir+"-moved"))
			assert.FileExists(t, "made")
			now, err := syscall.Getwd()
			assert.NoError(t, err)
			assert.Equal(t, dir+"-moved", now)
		})
		assert.FileExists(t, dir+"-moved/made")
		assert.NoFileExists(t, "made")
		stayed, err := os.Readlink(fmt.Sprintf("/proc/self/task/%d/cwd", syscall.Gettid()))
		require.NoError(t, err)
		assert.Equal(t, real, stayed)
	})
}
