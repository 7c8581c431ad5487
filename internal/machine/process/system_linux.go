package process

import (
	"errors"
	"os"
	"runtime"
	"slices"
	"syscall"
	"unsafe"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/engine/sched"
)

// This file hears of the system calls that libraries make without package os.

// openingCalls lists those that return a new descriptor.
func openingCalls() []uintptr {
	calls := []uintptr{syscall.SYS_OPENAT, syscall.SYS_DUP, syscall.SYS_INOTIFY_INIT1, syscall.SYS_EPOLL_CREATE1, syscall.SYS_EVENTFD2}
	if runtime.GOARCH == "amd64" {
		const open = 2 // which arm64 lacks
		calls = append(calls, open)
	}
	return calls
}

// Replace performs a system call in the kernel's place, or reports false.
func (h syscallHooks) Replace(trap, a1, a2 uintptr) (bool, syscall.Errno) {
	switch trap {
	case syscall.SYS_KILL:
		return h.Kill(int(int32(a1)), syscall.Signal(a2))
	case syscall.SYS_MUNMAP: // what was mapped before the runs is there again for the next process
		image := sched.Current().Image()
		return image != nil && image.Holds(a1), 0
	}
	return awaitLock(a1, int(a2))
}

// Called hears of a system call that succeeded. If that filled in a struct, out points to it.
func (syscallHooks) Called(trap uintptr, args [5]uintptr, result uintptr, out unsafe.Pointer) {
	if out != nil {
		disguise(trap, out)
		return
	}
	ps, _ := look()
	defer rt.Leave()
	switch {
	case slices.Contains(openingCalls(), trap):
		if from := callers(); from.program { // the standard library's have owners that close them
			ps, p := enter()
			ps.files.add(result, &descriptor{owner: p, id: identify(result), lasting: from.inOnce})
			rt.Leave()
		}
	case trap == syscall.SYS_MMAP && args[3]&(syscall.MAP_ANON|syscall.MAP_FIXED) == syscall.MAP_ANON:
		if sched.Current().Image() != nil && callers().program { // or else an allocator may keep it from run to run
			ps, p := enter()
			ps.files.mappings = append(ps.files.mappings, mapping{p, result, args[1]})
			rt.Leave()
		}
	case ps == nil:
	case trap == syscall.SYS_MMAP:
		// A mapping goes with its descriptor: a database that was opened elsewhere may map its file anew here.
		d := ps.files.open[args[4]]
		if d != nil && !d.lasting && args[3]&(syscall.MAP_ANON|syscall.MAP_FIXED) == 0 {
			ps.files.mappings = append(ps.files.mappings, mapping{d.owner, result, args[1]})
		}
	case trap == syscall.SYS_CLOSE:
		if ps.files.open[args[0]] != nil {
			ps.closed(args[0])
		}
	case trap == syscall.SYS_MUNMAP:
		ps.files.unmapped(args[0], args[1])
	case trap == syscall.SYS_MREMAP:
		if i := slices.IndexFunc(ps.files.mappings, func(m mapping) bool { return m.addr == args[0] }); i >= 0 {
			ps.files.mappings[i].addr, ps.files.mappings[i].length = result, args[2]
		}
	case trap == syscall.SYS_FLOCK && ps.files.lockWait:
		ps.w.Waiters.FileUsed()
	}
}

// unmapped forgets a range. An allocator trims a mapping to align it, so parts may be left.
func (fs *files) unmapped(addr, length uintptr) {
	page := uintptr(os.Getpagesize())
	end := (addr + length + page - 1) &^ (page - 1)
	var left []mapping
	for _, m := range fs.mappings {
		if m.addr < addr {
			left = append(left, mapping{m.owner, m.addr, min(m.length, addr-m.addr)})
		}
		if from := max(m.addr, end); from < m.addr+m.length {
			left = append(left, mapping{m.owner, from, m.addr + m.length - from})
		}
	}
	fs.mappings = left
}

// blank puts zeros in the file's place.
func (m mapping) blank() {
	_, _, _ = syscall.RawSyscall6(syscall.SYS_MMAP, m.addr, m.length, syscall.PROT_READ|syscall.PROT_WRITE,
		syscall.MAP_ANON|syscall.MAP_PRIVATE|syscall.MAP_FIXED|syscall.MAP_NORESERVE, ^uintptr(0), 0)
}

func (m mapping) unmap() {
	_, _, _ = syscall.RawSyscall(syscall.SYS_MUNMAP, m.addr, m.length, 0) // which the runtime hears of, unlike RawSyscall6
}

// fileID is zero for a descriptor that is not open.
type fileID struct{ device, inode uint64 }

func identify(fd uintptr) fileID {
	var stat syscall.Stat_t
	if syscall.Fstat(int(fd), &stat) != nil {
		return fileID{}
	}
	return fileID{uint64(stat.Dev), stat.Ino} //nolint:unconvert // narrower on some architectures
}

// blank puts the null device in the file's place.
func (d *descriptor) blank(fd uintptr) {
	if identify(fd) != d.id {
		return
	}
	null, err := syscall.Open(os.DevNull, syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		d.closeBare(fd)
		return
	}
	_ = syscall.Dup3(null, int(fd), syscall.O_CLOEXEC)
	_ = syscall.Close(null)
	d.id = identify(fd)
}

func (d *descriptor) closeBare(fd uintptr) {
	if identify(fd) == d.id {
		_ = syscall.Close(int(fd))
	}
}

func (d *descriptor) unlock(fd uintptr) {
	unlock := func(fd uintptr) { _ = syscall.Flock(int(fd), syscall.LOCK_UN) }
	if d.file != nil {
		if raw, err := d.file.SyscallConn(); err == nil {
			_ = raw.Control(unlock)
		}
	} else if identify(fd) == d.id {
		unlock(fd)
	}
}

// awaitLock is a blocking flock that lets the holder run. It leaves the call to
// the kernel if the holder is outside the world.
func awaitLock(fd uintptr, how int) (bool, syscall.Errno) {
	if how&(syscall.LOCK_NB|syscall.LOCK_UN) != 0 {
		return false, 0
	}
	ps, _ := enter()
	defer rt.Leave()
	for ps.files.openTwice(fd) {
		var errno syscall.Errno
		errors.As(syscall.Flock(int(fd), how|syscall.LOCK_NB), &errno)
		if errno != syscall.EWOULDBLOCK {
			return true, errno
		}
		ps.files.lockWait = true
		ps.w.Waiters.AwaitFile("a file lock")
	}
	return false, 0
}

// openTwice reports whether the world has fd's file open by another descriptor too.
func (fs *files) openTwice(fd uintptr) bool {
	id := identify(fd)
	for other := range fs.open {
		if other != fd && id != (fileID{}) && identify(other) == id {
			return true
		}
	}
	return false
}

// disguise replaces the kernel's account of the machine.
func disguise(trap uintptr, out unsafe.Pointer) {
	switch trap {
	case syscall.SYS_GETRUSAGE:
		*(*syscall.Rusage)(out) = syscall.Rusage{Maxrss: totalBytes >> 10}
	case syscall.SYS_SYSINFO:
		info := (*syscall.Sysinfo_t)(out)
		*info = syscall.Sysinfo_t{Totalram: machineBytes >> 10, Freeram: machineBytes >> 11, Procs: 1, Unit: 1}
		info.Totalram <<= 10 // in two steps, to compile where the fields have 32 bits
		info.Freeram <<= 10
		assign(&info.Uptime, int64(uptime(sched.Current()).Seconds()))
	default:
		const blockBytes, inodes = 4096, 1 << 24
		fs := (*syscall.Statfs_t)(out)
		fs.Bsize, fs.Frsize = blockBytes, blockBytes
		fs.Blocks, fs.Files = diskBytes/blockBytes, inodes
		fs.Bfree, fs.Bavail, fs.Ffree = fs.Blocks/2, fs.Blocks/2, inodes/2
	}
}

func assign[N int32 | int64](field *N, n int64) { *field = N(n) }
