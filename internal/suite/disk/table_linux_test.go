package disk

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"testing/fstest"
	"time"
	"unsafe"

	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/sim"
	"github.com/racelab/racelab/simdisk"
)

// A script works in one folder, and keeps a transcript of its results that does not name the folder.
type script struct {
	dir   string
	lines []string
}

func (s *script) at(name string) string { return s.dir + "/" + name }

func (s *script) see(results ...any) {
	for i, result := range results {
		switch r := result.(type) {
		case []byte:
			results[i] = fmt.Sprintf("%q", r)
		case *os.File:
			results[i] = r != nil
			if r != nil {
				must(r.Close())
			}
		case fs.FileInfo:
			results[i] = describe(r)
		}
	}
	s.lines = append(s.lines, strings.ReplaceAll(fmt.Sprintln(results...), s.dir, "$DIR"))
}

// describe leaves out a folder's size and links, in which real file systems differ.
func describe(info fs.FileInfo) string {
	if info.IsDir() {
		return fmt.Sprint(info.Mode().Type(), " folder")
	}
	return fmt.Sprint(info.Mode(), info.Size(), info.Sys().(*syscall.Stat_t).Nlink)
}

func (s *script) file(name, text string) *os.File {
	must(os.WriteFile(s.at(name), []byte(text), 0o600))
	return s.open(name, os.O_RDWR)
}

func (s *script) open(name string, flags int) *os.File {
	return get(os.OpenFile(s.at(name), flags, 0o600))
}

// seeAll adds everything in the folder.
func (s *script) seeAll() {
	s.see(filepath.WalkDir(s.dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		s.see(path, entry.Type(), get(entry.Info()))
		if entry.Type().IsRegular() {
			s.see(os.ReadFile(path))
		}
		return nil
	}))
}

func errorOf(_ int, err error) error { return err }

func fd(f *os.File) int { return int(f.Fd()) }

func lockRange(f *os.File, command int, kind int16, start, length int64) error {
	return syscall.FcntlFlock(f.Fd(), command, &syscall.Flock_t{Type: kind, Start: start, Len: length})
}

func mapFile(f *os.File, length, protection, flags int) []byte {
	return get(syscall.Mmap(fd(f), 0, length, protection, flags))
}

func msync(memory []byte) error {
	if _, _, errno := syscall.Syscall(syscall.SYS_MSYNC, uintptr(unsafe.Pointer(&memory[0])), uintptr(len(memory)), syscall.MS_SYNC); errno != 0 {
		return errno
	}
	return nil
}

const (
	readWrite              = syscall.PROT_READ | syscall.PROT_WRITE
	ofdGetLock, ofdSetLock = 36, 37
	keepSize, punchHole    = 1, 2
)

var table = map[string]func(*script){
	"open flags": func(s *script) {
		s.file("f", "text")
		must(os.Mkdir(s.at("d"), 0o700))
		must(os.Symlink("f", s.at("link")))
		must(os.Symlink("target", s.at("dangling")))
		for _, flags := range []int{
			os.O_RDONLY, os.O_WRONLY, syscall.O_DIRECTORY, syscall.O_NOFOLLOW,
			os.O_CREATE | os.O_EXCL, os.O_CREATE | os.O_RDWR, os.O_TRUNC | os.O_WRONLY,
		} {
			for _, name := range []string{"f", "f/", "f/x", "d", "d/", "d/.", "d/../f", "link", "dangling", "new", "absent/x", "slash/", strings.Repeat("n", 256)} {
				s.see(os.OpenFile(s.at(name), flags, 0o600))
			}
		}
	},
	"read, write and seek": func(s *script) {
		f, buffer := s.file("f", "0123456789"), make([]byte, 4)
		s.see(f.Read(buffer))
		s.see(f.WriteString("ab"))
		s.see(f.Seek(0, io.SeekCurrent))
		s.see(f.ReadAt(buffer, 8))
		s.see(buffer)
		s.see(f.ReadAt(buffer, 100))
		s.see(f.Seek(-100, io.SeekEnd))
		s.see(f.Seek(5000, io.SeekEnd))
		s.see(f.Read(buffer))
		s.see(f.Write(nil))
		s.see(f.Stat())
		s.see(f.WriteString("after a hole"))
		s.see(f.WriteAt([]byte("across pages"), 4090))
		s.see(syscall.Pread(fd(f), buffer, -1))
	},
	"append": func(s *script) {
		other, f := s.file("f", "start"), s.open("f", os.O_RDWR|os.O_APPEND)
		s.see(f.WriteString("1"))
		s.see(other.WriteAt([]byte("far"), 10))
		s.see(f.WriteString("2"))
		s.see(f.Seek(0, io.SeekCurrent))
		s.see(syscall.Pwrite(fd(f), []byte("3"), 0))
		s.see(os.NewFile(uintptr(get(syscall.Dup(fd(f)))), "copy").WriteAt([]byte("4"), 0))
	},
	"the wrong kind of descriptor": func(s *script) {
		closed := s.file("f", "text")
		reader, writer, folder := s.open("f", os.O_RDONLY), s.open("f", os.O_WRONLY), s.open(".", os.O_RDONLY)
		must(closed.Close())
		for _, f := range []*os.File{closed, reader, writer, folder} {
			s.see(f.Read(make([]byte, 1)))
			s.see(f.WriteString("x"))
			s.see(f.Truncate(2))
			s.see(f.Sync())
			s.see(f.Readdirnames(0))
			s.see(f.Close())
		}
	},
	"truncate": func(s *script) {
		f := s.file("f", strings.Repeat("x", 9000))
		s.see(f.Truncate(10), f.Truncate(5000), f.Truncate(-1))
		s.see(os.Truncate(s.at("f"), 4097), os.Truncate(s.at("."), 0), os.Truncate(s.at("absent"), 0))
	},
	"make and remove": func(s *script) {
		s.file("f", "")
		s.see(os.MkdirAll(s.at("a/b/c"), 0o700), os.MkdirAll(s.at("a/b"), 0o700), os.MkdirAll(s.at("f/x"), 0o700))
		for _, name := range []string{"a", "f", "f/", "absent/x", "a/.", "a/b/..", "new/", "a/b/c/"} {
			s.see(os.Mkdir(s.at(name), 0o700))
			s.see(syscall.Unlink(s.at(name) + "/"))
			s.see(syscall.Rmdir(s.at(name)))
		}
		s.see(os.Remove(s.at("f")), os.Remove(s.at("f")), os.Remove(s.at("a")))
		s.file("a/b/g", "text")
		s.see(os.RemoveAll(s.at("a")), os.RemoveAll(s.at("a")))
	},
	"rename": func(s *script) {
		names := []string{"file", "other", "hard", "empty", "full", "full/inner", "link", "absent", "absent/x", "file/", "empty/."}
		for _, from := range names {
			for _, to := range names {
				must(os.MkdirAll(s.at("w/full/inner"), 0o700))
				must(os.Mkdir(s.at("w/empty"), 0o700))
				must(errors.Join(s.file("w/file", "1").Close(), s.file("w/other", "2").Close()))
				must(errors.Join(os.Link(s.at("w/file"), s.at("w/hard")), os.Symlink("full", s.at("w/link"))))
				s.see(from, to, syscall.Rename(s.at("w/"+from), s.at("w/"+to)))
				s.see(os.ReadDir(s.at("w")))
				must(os.RemoveAll(s.at("w")))
			}
		}
	},
	"a removed file stays open": func(s *script) {
		f := s.file("f", "old")
		must(os.Remove(s.at("f")))
		s.file("f", "new")
		s.see(f.WriteAt([]byte("er"), 3))
		s.see(io.ReadAll(f))
		s.see(f.Stat())
	},
	"links": func(s *script) {
		s.file("f", "text")
		must(os.Mkdir(s.at("d"), 0o700))
		s.see(os.Link(s.at("f"), s.at("hard")), os.Link(s.at("f"), s.at("hard")), os.Link(s.at("d"), s.at("e")), os.Link(s.at("absent"), s.at("g")))
		s.see(os.SameFile(get(os.Stat(s.at("f"))), get(os.Stat(s.at("hard")))), os.SameFile(get(os.Stat(s.at("f"))), get(os.Stat(s.at("d")))))
		s.see(os.Symlink("../f", s.at("d/up")), os.Symlink("loop", s.at("loop")), os.Symlink("d", s.at("dir")), os.Symlink("", s.at("none")))
		s.see(os.Symlink(s.at("dir/up"), s.at("absolute")), os.Symlink("/dev/null", s.at("outside")))
		for _, name := range []string{"d/up", "loop", "dir", "dir/", "dir/up", "absolute", "f"} {
			s.see(os.Stat(s.at(name)))
			s.see(os.Readlink(s.at(name)))
			s.see(filepath.EvalSymlinks(s.at(name)))
		}
		s.see(os.ReadFile(s.at("outside")))
		must(os.Remove(s.at("absolute"))) // its size is that of the folder's name
	},
	"attributes": func(s *script) {
		f, then := s.file("f", "text"), time.Unix(1e9, 0)
		s.see(f.Chmod(0o751), os.Chmod(s.at("absent"), 0), os.Chown(s.at("f"), os.Geteuid(), -1))
		s.see(os.Chtimes(s.at("f"), time.Time{}, then), get(f.Stat()).ModTime().Equal(then))
		s.see(f.WriteString("x"))
		s.see(get(f.Stat()).ModTime().Equal(then))
		s.see(os.Chmod(s.at("f"), 0o400), syscall.Access(s.at("f"), 1), syscall.Access(s.at("f"), 2), syscall.Access(s.at("f"), 4))
		s.see(os.OpenFile(s.at("f"), os.O_WRONLY, 0))
	},
	"a long listing": func(s *script) {
		for i := range 300 {
			must(os.Mkdir(s.at(fmt.Sprint(strings.Repeat("n", i%90), i)), 0o700))
		}
		folder := s.open(".", os.O_RDONLY)
		names := slices.Concat(get(folder.Readdirnames(7)), get(folder.Readdirnames(0)))
		s.see(slices.Sorted(slices.Values(names)))
		s.see(folder.Readdirnames(1))
		s.see(folder.Seek(0, io.SeekStart))
		s.see(len(get(folder.ReadDir(0))))
	},
	"os.Root": func(s *script) {
		must(os.Mkdir(s.at("jail"), 0o700))
		s.file("secret", "text")
		root := get(os.OpenRoot(s.at("jail")))
		s.see(root.MkdirAll("a/b", 0o700), root.WriteFile("a/b/f", []byte("text"), 0o600), root.Symlink("../secret", "out"), root.Symlink("a/b", "in"))
		for _, name := range []string{"in/f", "out", "../secret", "a/../a/b/f", "absent"} {
			s.see(root.ReadFile(name))
			s.see(root.Lstat(name))
		}
		s.see(root.Rename("in/f", "a/g"), root.Link("a/g", "h"), root.Chmod("h", 0o640), root.Remove("a"), root.RemoveAll("a/b"))
		s.see(fs.Glob(root.FS(), "*/*"))
		s.see(root.Close())
	},
	"io/fs": func(s *script) {
		s.see(os.CopyFS(s.at("copy"), fstest.MapFS{"a/b": {Data: []byte("1")}, "c": {Data: []byte("2")}}))
		s.see(fstest.TestFS(os.DirFS(s.at("copy")), "a/b", "c"))
		must(errors.Join(os.Chmod(s.at("copy/a/b"), 0o600), os.Chmod(s.at("copy/c"), 0o600))) // whatever the umask
	},
	"copies and temporary files": func(s *script) {
		from, to := s.file("from", strings.Repeat("text", 3000)), get(os.CreateTemp(s.dir, "*.tmp"))
		s.see(io.Copy(to, from))
		s.see(os.Rename(to.Name(), s.at("to")), os.Remove(get(os.MkdirTemp(s.dir, ""))))
		s.see(io.CopyN(to, get(os.Open("/dev/zero")), 3))
	},
	"descriptors": func(s *script) {
		f := s.file("f", "0123456789")
		twin, buffer := get(syscall.Dup(fd(f))), make([]byte, 3)
		s.see(syscall.Read(twin, buffer))
		s.see(f.Seek(0, io.SeekCurrent))
		s.see(syscall.Close(twin), syscall.Fsync(twin), syscall.Fdatasync(fd(f)))
		folder := s.open(".", os.O_RDONLY)
		s.see(syscall.Mkdirat(fd(folder), "d", 0o700), syscall.Renameat(fd(folder), "f", fd(folder), "d/g"), syscall.Mkdirat(fd(f), "d", 0o700))

		first, second := []byte("ab"), []byte("cde")
		vectors := []syscall.Iovec{{Base: &first[0], Len: 2}, {Base: &second[0], Len: 3}}
		for _, trap := range []uintptr{syscall.SYS_WRITEV, syscall.SYS_READV} {
			n, _, errno := syscall.Syscall(trap, f.Fd(), uintptr(unsafe.Pointer(&vectors[0])), 2)
			s.see(n, errno, first, second)
		}
	},
	"fallocate": func(s *script) {
		f := s.file("f", strings.Repeat("x", 100))
		s.see(syscall.Fallocate(fd(f), keepSize, 0, 9000), get(f.Stat()))
		s.see(syscall.Fallocate(fd(f), 0, 0, 200), get(f.Stat()))
		s.see(syscall.Fallocate(fd(f), 0, 0, 0), syscall.Fallocate(fd(f), keepSize|punchHole, 10, 20))
		s.see(syscall.Fallocate(fd(s.open("f", os.O_RDONLY)), 0, 0, 1))
	},
	"room": func(s *script) {
		f := s.file("f", "")
		pages := func(err error) { s.see(err, get(f.Stat()).Sys().(*syscall.Stat_t).Blocks/8) }
		pages(f.Truncate(1 << 20))
		pages(errorOf(f.WriteAt([]byte("ab"), 8191)))
		pages(syscall.Fallocate(fd(f), keepSize, 1<<20, 9000))
		pages(syscall.Fallocate(fd(f), keepSize|punchHole, 4000, 5000))
		pages(f.Truncate(1 << 20))
		pages(f.Truncate(10))
	},
	"times": func(s *script) {
		f, then := s.file("f", "text"), time.Unix(1e9, 0)
		memory := mapFile(f, 4, readWrite, syscall.MAP_SHARED)
		for _, call := range []func() error{
			func() error { memory[0]++; return nil },
			func() error { return os.Link(s.at("f"), s.at("g")) },
			func() error { return os.Rename(s.at("g"), s.at("h")) },
			func() error { return os.Remove(s.at("h")) },
			func() error { return f.Truncate(4) },
			func() error { return syscall.Fallocate(fd(f), 0, 0, 9) },
			func() error { return f.Chmod(0o600) },
			func() error { return errorOf(f.Write(nil)) },
			func() error { return os.Chtimes(s.at("f"), time.Time{}, time.Time{}) },
			f.Sync,
		} {
			var before, after syscall.Stat_t
			must(errors.Join(os.Chtimes(s.at("f"), then, then), syscall.Fstat(fd(f), &before)))
			time.Sleep(20 * time.Millisecond)
			s.see(call(), syscall.Fstat(fd(f), &after), before.Mtim != after.Mtim, before.Ctim != after.Ctim)
		}
	},
	"a file with no name": func(s *script) {
		const temporary, follow = 0x400000 | syscall.O_DIRECTORY, 0x400
		s.see(os.OpenFile(s.dir, temporary, 0o600))
		removed := s.file("removed", "text")
		must(os.Remove(s.at("removed")))
		for i, f := range []*os.File{s.open(".", temporary|os.O_RDWR), s.open(".", temporary|os.O_RDWR|os.O_EXCL), removed, s.file("named", "")} {
			inProc, name := fmt.Sprint("/proc/self/fd/", f.Fd()), s.at(fmt.Sprint("link", i))
			get(f.WriteString("whole"))
			s.see(os.ReadFile(inProc))
			for _, flags := range []uintptr{0, follow, follow} {
				from, to := get(syscall.BytePtrFromString(inProc)), get(syscall.BytePtrFromString(name))
				_, _, errno := syscall.Syscall6(syscall.SYS_LINKAT, 0, uintptr(unsafe.Pointer(from)), 0, uintptr(unsafe.Pointer(to)), flags, 0)
				s.see(errno, os.Remove(name))
			}
		}
		s.see(os.Readlink(fmt.Sprint("/proc/self/fd/", removed.Fd())))
	},
	"mremap": func(s *script) {
		const mayMove, page = 1, 1 << 16
		f := s.file("f", "")
		must(f.Truncate(4 * page))
		address, _, _ := syscall.Syscall6(syscall.SYS_MMAP, 0, page, readWrite, syscall.MAP_SHARED, f.Fd(), page)
		size := uintptr(page)
		for _, next := range []uintptr{3 * page, 2 * page, 0, page} {
			*(*byte)(unsafe.Add(*(*unsafe.Pointer)(unsafe.Pointer(&address)), size-1))++
			moved, second, errno := syscall.Syscall6(syscall.SYS_MREMAP, address, size, next, mayMove, 0, 0)
			if s.see(second, errno); errno == 0 {
				address, size = moved, next
			}
		}
		_, _, errno := syscall.Syscall(syscall.SYS_MUNMAP, address, size, 0)
		s.see(errno, crc32.ChecksumIEEE(get(io.ReadAll(f))), f.Truncate(0))
	},
	"flock": func(s *script) {
		a, b := s.file("f", "x"), s.open("f", os.O_RDONLY)
		try := func(f *os.File, how int) error { return syscall.Flock(fd(f), how|syscall.LOCK_NB) }
		s.see(try(a, syscall.LOCK_SH), try(b, syscall.LOCK_SH), try(a, syscall.LOCK_EX), try(b, syscall.LOCK_UN), try(a, syscall.LOCK_EX), try(b, syscall.LOCK_SH))
		memory := mapFile(a, 1, syscall.PROT_READ, syscall.MAP_SHARED)
		s.see(a.Close(), try(b, syscall.LOCK_SH), syscall.Munmap(memory), try(b, syscall.LOCK_EX), try(b, 0))
	},
	"range locks": func(s *script) {
		a, b := s.file("f", ""), s.open("f", os.O_RDWR)
		s.see(lockRange(a, syscall.F_SETLK, syscall.F_WRLCK, 0, 10), lockRange(b, syscall.F_SETLK, syscall.F_WRLCK, 5, 10))
		s.see(lockRange(b, ofdSetLock, syscall.F_RDLCK, 0, 1), s.open("f", os.O_RDONLY).Close(), lockRange(b, ofdSetLock, syscall.F_RDLCK, 0, 1))
		s.see(lockRange(a, ofdSetLock, syscall.F_WRLCK, 10, 0), lockRange(a, ofdSetLock, syscall.F_UNLCK, 20, 5))
		for _, start := range []int64{5, 12, 22, 30} {
			held := syscall.Flock_t{Type: syscall.F_RDLCK, Start: start, Len: 1}
			s.see(syscall.FcntlFlock(b.Fd(), ofdGetLock, &held), held.Type, held.Start, held.Len)
		}
		s.see(lockRange(s.open("f", os.O_RDONLY), syscall.F_SETLK, syscall.F_WRLCK, 0, 1), lockRange(a, ofdSetLock, syscall.F_WRLCK, -1, 1))
	},
	"mappings": func(s *script) {
		f := s.file("f", "0123456789")
		viewer, shared := mapFile(f, 1<<20, syscall.PROT_READ, syscall.MAP_SHARED), mapFile(f, 10, readWrite, syscall.MAP_SHARED)
		private := mapFile(f, 10, readWrite, syscall.MAP_PRIVATE)
		copy(private, "private")
		copy(shared[2:], "ab")
		writeAt(f, 5, "cd")
		s.see(viewer[:12], private)
		s.see(os.ReadFile(s.at("f")))
		writeAt(f, 70_000, "grown")
		s.see(viewer[69_999:70_006])
		s.see(f.Truncate(3), viewer[:5])
		s.see(f.Truncate(10))
		shared[9] = 'z'
		s.see(msync(shared), syscall.Munmap(shared), syscall.Munmap(viewer), syscall.Munmap(private))
		s.see(syscall.Mmap(fd(s.open("f", os.O_RDONLY)), 0, 10, readWrite, syscall.MAP_SHARED))
		s.see(syscall.Mmap(fd(f), 1, 10, readWrite, syscall.MAP_SHARED))
	},
}

func TestDirectCallsMustBeAligned(t *testing.T) {
	memory := get(syscall.Mmap(-1, 0, 8192, readWrite, syscall.MAP_PRIVATE|syscall.MAP_ANON))
	steps := func(s *script) {
		s.file("f", strings.Repeat("x", 9000))
		f := s.open("f", os.O_RDWR|syscall.O_DIRECT)
		for _, c := range [][3]int{{0, 4096, 4096}, {0, 100, 0}, {0, 4096, 100}, {1, 4096, 0}, {0, 0, 100}} {
			s.see(syscall.Pread(fd(f), memory[c[0]:][:c[1]], int64(c[2])))
			s.see(syscall.Pwrite(fd(f), memory[c[0]:][:c[1]], int64(c[2])))
		}
		s.see(syscall.Pread(fd(f), memory[:4096], 8192))
		s.see(syscall.Pread(fd(f), memory[:100], 9001))
	}
	dir, kind := t.TempDir(), syscall.Statfs_t{}
	if must(syscall.Statfs(dir, &kind)); kind.Type != 0xef53 {
		t.Skip("other file systems than ext4 have rules of their own")
	}
	want := transcript(dir, steps)
	require.Contains(t, want, "invalid argument")
	check(t, func(t *sim.T) {
		simdisk.Mount(t, data)
		require.Equal(t, want, transcript(data, steps))
	}, sim.Runs(2), sim.NoShrink())
}

// The same paths lead to the same files whether or not two of the folders are mounts.
func TestEveryWayToAMountLeadsToItsDisk(t *testing.T) {
	prepare := func() string {
		top := get(filepath.EvalSymlinks(t.TempDir()))
		must(errors.Join(os.Mkdir(top+"/one", 0o700), os.MkdirAll(top+"/deep/two", 0o700), os.Symlink("deep", top+"/alias"),
			os.Symlink(top+"/deep/two", top+"/short"), os.Symlink("one/target", top+"/dangling")))
		return top
	}
	steps := func(s *script) {
		must(errors.Join(os.Symlink(s.at("short"), s.at("one/out")), os.Symlink("../../one", s.at("short/back")), os.Symlink("../loop", s.at("one/loop"))))
		must(os.Symlink("one/loop", s.at("loop")))
		for i, way := range []string{"one/out/", "one/../deep/two/", "short/", "alias/two/", "short/../two/", "short/back/out/", "deep//./two/"} {
			name := fmt.Sprint("f", i)
			s.see(os.WriteFile(s.at(way+name), []byte(way), 0o600), os.Rename(s.at(way+name), s.at("deep/two/moved"+name)))
			s.see(os.ReadFile(s.at(way + "moved" + name)))
		}
		s.see(os.WriteFile(s.at("dangling"), nil, 0o600), os.WriteFile(s.at("loop"), nil, 0o600))
		s.see(os.WriteFile(s.at("one/../real"), nil, 0o600), os.Rename(s.at("one/../real"), s.at("short/../real")))
		s.see(get(os.Lstat(s.at("short"))).Mode().Type(), os.Remove(s.at("one/out")), os.Remove(s.at("loop")))
		s.see(os.ReadDir(s.at("one")))
		s.see(os.ReadDir(s.at("deep")))
	}
	want, top := &script{dir: prepare()}, prepare()
	steps(want)
	check(t, func(t *sim.T) {
		simdisk.Mount(t, top+"/one")
		simdisk.Mount(t, top+"/alias/two")
		got := &script{dir: top}
		steps(got)
		require.Equal(t, want.lines, got.lines)
	}, sim.Runs(2), sim.NoShrink())
	require.Empty(t, get(os.ReadDir(top+"/one")))
	require.Empty(t, get(os.ReadDir(top+"/deep/two")))
}

func transcript(dir string, steps func(*script)) string {
	s := &script{dir: dir}
	steps(s)
	s.seeAll()
	return strings.Join(s.lines, "")
}

func TestTheTableGivesWhatARealDiskDoes(t *testing.T) {
	for name, steps := range table {
		t.Run(name, func(t *testing.T) {
			want := transcript(get(filepath.EvalSymlinks(t.TempDir())), steps)
			check(t, func(t *sim.T) {
				simdisk.Mount(t, data)
				run(t, "db", func() { require.Equal(t, want, transcript(data, steps)) })
			}, sim.Runs(2), sim.NoShrink())
			require.NoDirExists(t, filepath.Dir(data))
		})
	}
}
