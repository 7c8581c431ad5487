package processes

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/racelab/racelab/internal/build/twin"
	"github.com/racelab/racelab/internal/machine/layer"
	"github.com/racelab/racelab/internal/machine/syscalls"
)

// side is one of two copies of a tree. Both draw the same operations, from dice with one seed.
type side struct {
	root  string // has the folders tree and temp
	dice  *rand.Rand
	open  [3]int
	lines []string
}

func pick[T any](s *side, from ...T) T { return from[s.dice.IntN(len(from))] }

func (s *side) name() string { return pick(s, "a", "b", "c", "d") }

// target is a symbolic link's. None leads further up than the root.
func (s *side) target() string {
	return pick(s, s.name(), s.name()+"/"+s.name(), "../"+s.name(), s.name()+"/", s.root+"/tree/"+s.name(), s.root+"/temp/"+s.name())
}

// path returns a name, and the descriptor that it starts from.
func (s *side) path() (folder int, name string) {
	name = pick(s, s.name(), s.name(), s.name()+"/"+s.name(), s.name()+"/"+s.name(), s.name()+"/"+s.name()+"/"+s.name(), s.name()+"/../"+s.name())
	name += pick(s, "", "", "", "", "", "", "", "", "", "", "", "", "/", "/.")
	if s.dice.IntN(5) == 0 {
		return s.fd(), name
	}
	return unix.AT_FDCWD, s.root + pick(s, "/tree/", "/tree/", "/tree/", "/temp/") + name
}

func (s *side) absolute() string { return s.root + "/tree/" + pick(s, s.name(), s.name()+"/"+s.name()) }

func (s *side) fd() int { return pick(s, s.open[:]...) }

func (s *side) see(values ...any) {
	s.lines = append(s.lines, strings.ReplaceAll(fmt.Sprintln(values...), s.root, ""))
}

// longAgo is when the first files were written. Later times differ between the sides.
var longAgo = time.Unix(1e9, 0)

func describe(st *unix.Stat_t) string {
	size := st.Size
	if st.Mode&unix.S_IFMT == unix.S_IFDIR {
		size = 0
	}
	return fmt.Sprintf("mode %o, %d links, %d bytes, owner %d, time %d", st.Mode, st.Nlink, size, st.Uid, min(st.Mtim.Sec, longAgo.Unix()+1000))
}

func (s *side) populate(t *testing.T, dir string, depth int, files *[]string) {
	for _, name := range []string{"a", "b", "c", "d"} {
		path := filepath.Join(dir, name)
		switch kind := s.dice.IntN(10); {
		case kind < 4 && depth < 2:
			require.NoError(t, os.Mkdir(path, 0o755))
			s.populate(t, path, depth+1, files)
			require.NoError(t, os.Chmod(path, pick[fs.FileMode](s, 0o755, 0o755, 0o755, 0o555)))
		case kind == 4:
			require.NoError(t, os.Symlink(s.target(), path))
		case kind == 5 && len(*files) > 0:
			require.NoError(t, os.Link(pick(s, *files...), path))
		case kind < 9 && s.dice.IntN(depth+2) < 2:
			require.NoError(t, os.WriteFile(path, []byte("first "+path[len(s.root):]), 0o644))
			_ = unix.Setxattr(path, "user.mark", []byte("first"), 0) // not every file system has them
			require.NoError(t, os.Chmod(path, pick[fs.FileMode](s, 0o644, 0o644, 0o444)))
			*files = append(*files, path)
		default:
			continue
		}
		times := []unix.Timespec{{Sec: longAgo.Unix()}, {Sec: longAgo.Unix()}}
		require.NoError(t, unix.UtimesNanoAt(unix.AT_FDCWD, path, times, unix.AT_SYMLINK_NOFOLLOW))
	}
}

func newSide(t *testing.T, root string, seed uint64) *side {
	s := &side{root: root, dice: rand.New(rand.NewPCG(seed, 0)), open: [...]int{-1, -1, -1}}
	require.NoError(t, os.MkdirAll(root+"/tree", 0o755))
	require.NoError(t, os.MkdirAll(root+"/temp", 0o755))
	s.populate(t, root+"/tree", 0, new([]string))
	return s
}

// contents describes all that is below a folder. If exact is set, it includes what any change at all would move.
func contents(dir string, exact bool) (lines []string) {
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		var st unix.Stat_t
		line := fmt.Sprint(path, " ", unix.Lstat(path, &st), " ", describe(&st), " ", err != nil, " ", entry.Type())
		switch st.Mode & unix.S_IFMT {
		case unix.S_IFREG:
			data, _ := os.ReadFile(path)
			mark := make([]byte, 16)
			n, _ := unix.Getxattr(path, "user.mark", mark)
			line += fmt.Sprintf(" %q %q", data, mark[:max(n, 0)])
		case unix.S_IFLNK:
			target, _ := os.Readlink(path)
			line += " -> " + target
		}
		if exact {
			line += fmt.Sprint(" ", st.Ino, st.Mtim, st.Ctim)
		}
		lines = append(lines, line)
		return nil
	})
	return lines
}

func onPath(f func(s *side, folder int, name string) error) func(*side) {
	return func(s *side) {
		folder, name := s.path()
		s.see(name, f(s, folder, name))
	}
}

func onPaths(f func(s *side, fromFolder int, from string, toFolder int, to string) error) func(*side) {
	return onPath(func(s *side, fromFolder int, from string) error {
		toFolder, to := s.path()
		s.see(to)
		return f(s, fromFolder, from, toFolder, to)
	})
}

func anyTimes() []unix.Timespec { return []unix.Timespec{{Sec: 5}, {Sec: 7}} }

var operations = []struct {
	name    string
	perform func(*side)
}{
	{"open", onPath(func(s *side, folder int, name string) error {
		flags := pick(s, unix.O_RDONLY, unix.O_RDONLY, unix.O_RDONLY|unix.O_DIRECTORY, unix.O_PATH, unix.O_RDWR, unix.O_RDWR|unix.O_CREAT, unix.O_RDONLY|unix.O_CREAT,
			unix.O_WRONLY|unix.O_CREAT|unix.O_TRUNC, unix.O_RDWR|unix.O_APPEND, unix.O_RDWR|unix.O_CREAT|unix.O_EXCL, unix.O_RDWR|unix.O_NOFOLLOW, unix.O_RDWR|unix.O_TMPFILE)
		slot := s.dice.IntN(len(s.open))
		s.see(slot, flags)
		fd, err := unix.Openat(folder, name, flags|unix.O_NONBLOCK, 0o644)
		if err == nil {
			_ = unix.Close(s.open[slot])
			s.open[slot] = fd
		}
		return err
	})},
	{"open to read", func(s *side) {
		slot, name := s.dice.IntN(len(s.open)), s.absolute()
		_ = unix.Close(s.open[slot])
		var err error
		s.open[slot], err = unix.Open(name, unix.O_RDONLY|unix.O_NONBLOCK, 0)
		s.see(slot, name, err)
	}},
	{"mkdir", onPath(func(_ *side, folder int, name string) error { return unix.Mkdirat(folder, name, 0o755) })},
	{"mknod", onPath(func(_ *side, folder int, name string) error {
		return unix.Mknodat(folder, name, unix.S_IFSOCK|0o644, 0)
	})},
	{"unlink", onPath(func(_ *side, folder int, name string) error { return unix.Unlinkat(folder, name, 0) })},
	{"rmdir", onPath(func(_ *side, folder int, name string) error { return unix.Unlinkat(folder, name, unix.AT_REMOVEDIR) })},
	{"symlink", onPath(func(s *side, folder int, name string) error { return unix.Symlinkat(s.target(), folder, name) })},
	{"chmod", onPath(func(s *side, folder int, name string) error {
		return unix.Fchmodat(folder, name, pick[uint32](s, 0o700, 0o755, 0o555), 0)
	})},
	{"chown", onPath(func(s *side, folder int, name string) error {
		return unix.Fchownat(folder, name, 1, -1, pick(s, 0, unix.AT_SYMLINK_NOFOLLOW))
	})},
	{"utimes", onPath(func(s *side, folder int, name string) error {
		return unix.UtimesNanoAt(folder, name, anyTimes(), pick(s, 0, unix.AT_SYMLINK_NOFOLLOW))
	})},
	{"stat", onPath(func(s *side, folder int, name string) error {
		var st unix.Stat_t
		err := unix.Fstatat(folder, name, &st, pick(s, 0, unix.AT_SYMLINK_NOFOLLOW))
		s.see(describe(&st))
		return err
	})},
	{"statx", onPath(func(s *side, folder int, name string) error {
		var st unix.Stat_t
		var x unix.Statx_t
		s.see(unix.Fstatat(folder, name, &st, 0))
		err := unix.Statx(folder, name, 0, unix.STATX_BASIC_STATS, &x)
		s.see(x.Nlink, x.Mode, x.Ino == st.Ino, unix.Mkdev(x.Dev_major, x.Dev_minor) == st.Dev)
		return err
	})},
	{"rename", onPaths(func(_ *side, a int, from string, b int, to string) error { return unix.Renameat(a, from, b, to) })},
	{"renameat2", onPaths(func(s *side, a int, from string, b int, to string) error {
		return unix.Renameat2(a, from, b, to, pick[uint](s, 0, unix.RENAME_NOREPLACE, unix.RENAME_EXCHANGE))
	})},
	{"link", onPaths(func(s *side, a int, from string, b int, to string) error {
		return unix.Linkat(a, from, b, to, pick(s, 0, unix.AT_SYMLINK_FOLLOW))
	})},
	{"truncate", func(s *side) { s.see(unix.Truncate(s.absolute(), 3)) }},
	{"setxattr", func(s *side) { s.see(unix.Setxattr(s.absolute(), "user.mark", []byte("later"), 0)) }},
	{"remove all", func(s *side) { s.see(os.RemoveAll(s.absolute()) == nil) }},
	{"write in a Root", func(s *side) {
		dir, name := s.absolute(), s.name()
		if root, err := os.OpenRoot(dir); err == nil {
			s.see(root.WriteFile(name, []byte("rooted"), 0o644), root.Close())
		}
	}},
	{"same file", func(s *side) {
		name := s.absolute()
		before, _ := os.Stat(name)
		s.see(os.Chtimes(name, longAgo, longAgo))
		after, _ := os.Stat(name)
		s.see(os.SameFile(before, after))
	}},

	{"write", func(s *side) { s.see(unix.Write(s.fd(), []byte("later"))) }},
	{"read", func(s *side) {
		data := make([]byte, 4)
		_, err := unix.Read(s.fd(), data)
		s.see(data, err)
	}},
	{"list", func(s *side) {
		fd, names := s.fd(), []string{}
		_, err := unix.Seek(fd, 0, 0)
		for buffer, n := make([]byte, 48), 1; n > 0 && err == nil; {
			if n, err = unix.Getdents(fd, buffer); err == nil {
				_, _, names = unix.ParseDirent(buffer[:n], -1, names)
				_ = unix.Futimes(fd, []unix.Timeval{{Sec: 1}, {Sec: 2}}) // which raises the folder halfway
			}
		}
		s.see(slices.Sorted(slices.Values(names)), err)
	}},
	{"fstat", func(s *side) {
		var st unix.Stat_t
		s.see(unix.Fstat(s.fd(), &st), describe(&st))
	}},
	{"fchmod", func(s *side) { s.see(unix.Fchmod(s.fd(), 0o750)) }},
	{"fchown", func(s *side) { s.see(unix.Fchownat(s.fd(), "", 2, -1, unix.AT_EMPTY_PATH)) }},
	{"fsetxattr", func(s *side) { s.see(unix.Fsetxattr(s.fd(), "user.mark", []byte("by fd"), 0)) }},
	{"ftruncate", func(s *side) { s.see(unix.Ftruncate(s.fd(), 6)) }},
	{"flock", func(s *side) { s.see(unix.Flock(s.fd(), unix.LOCK_EX|unix.LOCK_NB)) }},
	{"store", func(s *side) {
		var st unix.Stat_t
		fd := s.fd()
		memory, err := unix.Mmap(fd, 0, 1, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
		if s.see(err); err == nil {
			if unix.Fstat(fd, &st) == nil && st.Size > 0 {
				memory[0]++
			}
			s.see(unix.Munmap(memory))
		}
	}},
	{"write through /proc", func(s *side) {
		s.see(os.WriteFile(layer.DescriptorLink(s.fd()), []byte("by /proc"), 0o644) == nil)
	}},
	{"link through /proc", onPath(func(s *side, folder int, name string) error {
		return unix.Linkat(unix.AT_FDCWD, layer.DescriptorLink(s.fd()), folder, name, unix.AT_SYMLINK_FOLLOW)
	})},
}

// play performs the operations that the side's dice give, and returns all that it saw.
func (s *side) play(succeeded map[string]int) []string {
	for range 60 {
		op := pick(s, operations...)
		s.see(op.name)
		op.perform(s)
		if last := s.lines[len(s.lines)-1]; strings.Contains(last, "<nil>") || strings.Contains(last, "true") {
			succeeded[op.name]++
		}
		if entries, _ := os.ReadDir(s.root); len(entries) != 2 {
			break // a link could now lead out of the test's folder
		}
	}
	for _, line := range slices.Concat(contents(s.root+"/tree", false), contents(s.root+"/temp", false)) {
		s.see(line)
	}
	for _, fd := range s.open {
		_ = unix.Close(fd)
	}
	return s.lines
}

// confined calls f with an empty layer, which ends with it.
func confined(t *testing.T, temp string, f func()) {
	require.NoError(t, twin.Err())
	store := filepath.Join(filepath.Dir(temp), "..", "store")
	require.NoError(t, os.Mkdir(store, 0o700))
	syscalls.Confine(layer.New(store, temp))
	defer syscalls.Confine(nil)
	f()
}

func realTempDir(t *testing.T) string {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, twin.RemoveAll(dir)) })
	return dir
}

func TestTheLayerAnswersAsTheKernelDoes(t *testing.T) {
	seeds := uint64(150)
	if os.Getenv("RACELAB_FULL") == "1" {
		seeds = 1000
	}
	top, succeeded := realTempDir(t), map[string]int{}
	for seed := range seeds {
		dir := filepath.Join(top, "sides")
		genuine, layered := newSide(t, dir+"/genuine", seed), newSide(t, dir+"/layered", seed)
		want, before := genuine.play(succeeded), contents(layered.root+"/tree", true)
		var got []string
		confined(t, layered.root+"/temp", func() { got = layered.play(map[string]int{}) })
		require.Equal(t, strings.Join(want, ""), strings.Join(got, ""), "seed %d", seed)
		require.Equal(t, before, contents(layered.root+"/tree", true), "seed %d", seed)
		entries, err := os.ReadDir(layered.root)
		require.NoError(t, err)
		require.Len(t, entries, 2, "seed %d", seed)
		require.NoError(t, twin.RemoveAll(dir))
	}
	for _, op := range operations {
		if needsPrivilege := strings.HasSuffix(op.name, "chown") || strings.HasSuffix(op.name, "xattr"); !needsPrivilege {
			require.NotZero(t, succeeded[op.name], op.name)
		}
	}
}

func TestTheLayerLeavesDevicesAndTheKernelsFiles(t *testing.T) {
	dir := realTempDir(t) + "/side"
	require.NoError(t, os.MkdirAll(dir+"/temp", 0o755))
	confined(t, dir+"/temp", func() {
		require.NoError(t, os.WriteFile(dir+"/new", nil, 0o644))
		require.NoError(t, os.WriteFile(os.DevNull, []byte("text"), 0o644))
		require.ErrorIs(t, os.WriteFile("/dev/full", []byte("text"), 0o644), syscall.ENOSPC)
		require.ErrorIs(t, os.Mkdir("/proc/missing", 0o755), syscall.ENOENT)
		require.ErrorIs(t, os.WriteFile("/proc/self/comm", []byte("renamed"), 0o644), syscall.EROFS, "a refusal, outside a run")

		socket, err := unix.Socket(unix.AF_UNIX, unix.SOCK_DGRAM, 0)
		require.NoError(t, err)
		address := &unix.SockaddrUnix{Name: filepath.Dir(dir) + "/s"}
		require.NoError(t, unix.Bind(socket, address))
		require.NoError(t, unix.Connect(socket, address))
		require.FileExists(t, address.Name)
		require.NoError(t, unix.Close(socket))
	})
	require.NoFileExists(t, dir+"/new")
	require.NoFileExists(t, filepath.Dir(dir)+"/s")
}
