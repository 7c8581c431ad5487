package process

import (
	"errors"
	"os"
	"slices"
	"syscall"
	"unsafe"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/engine/sched"
)

// This file keeps the records of what package syscalls sees. Its callers are inside Enter.

// NoteOpened hears of a new descriptor. The standard library's have owners that close them.
func NoteOpened(fd uintptr) {
	if from := callers(); from.program {
		ps, p := enter()
		ps.files.add(fd, &descriptor{owner: p, id: identify(fd), lasting: from.inOnce})
		rt.Leave()
	}
}

// Hold keeps a real descriptor open until its owner ends, or the run does if that is nil.
func Hold(fd int, owner *Process) {
	ps, _ := enter()
	defer rt.Leave()
	ps.files.add(uintptr(fd), &descriptor{owner: owner, id: identify(uintptr(fd)), hidden: true})
}

// HasOpened reports whether a descriptor was opened in the run.
func HasOpened(fd uintptr) bool {
	ps, _ := look()
	defer rt.Leave()
	return ps != nil && ps.files.open[fd] != nil
}

// NoteClosed hears of a descriptor that is no more.
func NoteClosed(fd uintptr) {
	if ps, _ := look(); ps != nil && ps.files.open[fd] != nil {
		ps.closed(fd)
	}
	rt.Leave()
}

// NoteUnlocked hears that a file lock may be free.
func NoteUnlocked() {
	if ps, _ := look(); ps != nil && ps.files.lockWait {
		ps.w.FileUsed()
	}
	rt.Leave()
}

// NoteMemory hears of an anonymous mapping. With shared globals, an allocator may keep it from run to run.
func NoteMemory(addr, length uintptr) {
	if sched.Current().Image() != nil && callers().program {
		ps, p := enter()
		ps.files.mappings = append(ps.files.mappings, mapping{p, addr, length})
		rt.Leave()
	}
}

// NoteMapped hears of a file's mapping. That goes with its descriptor: a database that was opened elsewhere may map its file anew here.
func NoteMapped(addr, length, fd uintptr) {
	if ps, _ := look(); ps != nil {
		if d := ps.files.open[fd]; d != nil && !d.lasting {
			ps.files.mappings = append(ps.files.mappings, mapping{d.owner, addr, length})
		}
	}
	rt.Leave()
}

// NoteRemapped hears that a mapping has moved or grown.
func NoteRemapped(from, to, length uintptr) {
	if ps, _ := look(); ps != nil {
		if i := slices.IndexFunc(ps.files.mappings, func(m mapping) bool { return m.addr == from }); i >= 0 {
			ps.files.mappings[i].addr, ps.files.mappings[i].length = to, length
		}
	}
	rt.Leave()
}

// NoteUnmapped hears of addresses that are free again.
func NoteUnmapped(addr, length uintptr) {
	if ps, _ := look(); ps != nil {
		ps.files.unmapped(addr, length)
	}
	rt.Leave()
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

// AwaitLock is a blocking flock that lets the holder run. It leaves the call to
// the kernel if the holder is outside the world.
func AwaitLock(fd uintptr, how int) (bool, syscall.Errno) {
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
		ps.w.AwaitFile("a file lock")
	}
	return false, 0
}

// openTwice reports whether the world has fd's file open by another descriptor too.
func (fs *files) openTwice(fd uintptr) bool {
	id := identify(fd)
	for other, d := range fs.open {
		if other != fd && !d.hidden && id != (fileID{}) && identify(other) == id {
			return true
		}
	}
	return false
}

// Disguise replaces the kernel's account of the machine.
func Disguise(trap uintptr, out unsafe.Pointer) {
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
