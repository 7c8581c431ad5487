package layer

import (
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"path"
	"strconv"
	"strings"
	"syscall"
)

// This file looks after what is open: descriptors, mappings and listings under way.

// identify returns zero for a descriptor that is not open.
func identify(fd int) fileID {
	var st syscall.Stat_t
	if syscall.Fstat(fd, &st) != nil {
		return fileID{}
	}
	return idOf(&st)
}

func fcntl(fd, command int) int {
	value, _, _ := syscall.Syscall(syscall.SYS_FCNTL, uintptr(fd), uintptr(command), 0)
	return int(value)
}

func flagsOf(fd int) int { return fcntl(fd, syscall.F_GETFL) }

// descriptors returns the process's, but for its standard streams.
func (l *Layer) descriptors() map[fileID][]int {
	if l.open == nil {
		l.open = map[fileID][]int{}
		names, _ := realNames("/proc/self/fd")
		for _, name := range names {
			fd, _ := strconv.Atoi(name)
			if id := identify(fd); fd > syscall.Stderr && id != (fileID{}) {
				l.open[id] = append(l.open[id], fd)
			}
		}
	}
	return l.open
}

func (l *Layer) holders(id fileID) []int { return l.descriptors()[id] }

// moveUsers gives a copy to those who read or have mapped the real file.
func (l *Layer) moveUsers(id fileID, copied string) error {
	for _, fd := range l.holders(id) {
		if identify(fd) != id || flagsOf(fd)&syscall.O_ACCMODE != syscall.O_RDONLY {
			continue
		}
		if err := l.reopen(fd, copied); err != nil {
			return err
		}
	}
	if !l.mapped[id] {
		return nil
	}
	fd, err := syscall.Open(copied, syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer func() { _ = syscall.Close(fd) }()
	for _, m := range sharedMappings() {
		if m.inode == id.inode && !m.writable && !l.isPrivate(m.path) {
			_, _, errno := syscall.Syscall6(syscall.SYS_MMAP, m.from, m.to-m.from, syscall.PROT_READ, syscall.MAP_SHARED|syscall.MAP_FIXED, uintptr(fd), m.offset)
			if errno != 0 {
				return errno
			}
		}
	}
	return nil
}

// reopen puts another file behind a descriptor, which reads on from where it was.
func (l *Layer) reopen(fd int, name string) error {
	flags := flagsOf(fd)
	other, err := syscall.Open(name, flags|syscall.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer func() { _ = syscall.Close(other) }()
	if offset, _ := syscall.Seek(fd, 0, io.SeekCurrent); offset > 0 {
		if rest, err := readEntries(fd); err == nil {
			_, _ = readEntries(other) // so that its offset too says that a listing is under way
			l.listings[fd] = listing{identify(other), rest}
		} else {
			_, _ = syscall.Seek(other, offset, io.SeekStart)
		}
	}
	return syscall.Dup3(other, fd, fcntl(fd, syscall.F_GETFD)&syscall.FD_CLOEXEC*syscall.O_CLOEXEC)
}

type mapping struct {
	from, to, offset uintptr
	inode            uint64
	writable         bool
	path             string
}

func sharedMappings() (all []mapping) {
	text, _ := os.ReadFile("/proc/self/maps")
	for line := range strings.Lines(string(text)) {
		var m mapping
		var modes, device string
		_, err := fmt.Sscanf(line, "%x-%x %s %x %s %d", &m.from, &m.to, &modes, &m.offset, &device, &m.inode)
		if at := strings.IndexByte(line, '/'); err == nil && at >= 0 && strings.HasSuffix(modes, "s") {
			m.writable, m.path = modes[1] == 'w', strings.TrimSuffix(line[at:], "\n")
			all = append(all, m)
		}
	}
	return all
}

// listing is what a descriptor has yet to read of a folder: whole structs linux_dirent64.
type listing struct {
	folder fileID
	rest   [][]byte
}

func readEntries(fd int) (entries [][]byte, err error) {
	const lengthAt = 16
	for {
		buffer := make([]byte, 4096)
		n, err := syscall.Getdents(fd, buffer)
		if n <= 0 {
			return entries, err
		}
		for buffer = buffer[:n]; len(buffer) > 0; {
			length := binary.NativeEndian.Uint16(buffer[lengthAt:])
			entries, buffer = append(entries, buffer[:length]), buffer[length:]
		}
	}
}

func entryName(entry []byte) string {
	const nameAt = 19
	name, _, _ := strings.Cut(string(entry[nameAt:]), "\x00")
	return name
}

// List is getdents64, unless it reports that the kernel can do that.
func (l *Layer) List(fd int, buffer []byte) (n int, done bool, err error) {
	l.lock()
	defer l.unlock()
	if len(l.zones) == 0 {
		return 0, false, nil
	}
	if offset, _ := syscall.Seek(fd, 0, io.SeekCurrent); offset == 0 {
		delete(l.listings, fd)
		if real := PathOf(fd); within(l.upper, real) && l.zoneOf(l.Shown(real)) == merged {
			if err := l.merge(fd, l.Shown(real)); err != nil {
				return 0, true, err
			}
		}
	}
	list, ok := l.listings[fd]
	if !ok || list.folder != identify(fd) {
		return 0, false, nil
	}
	for len(list.rest) > 0 && len(list.rest[0]) <= len(buffer)-n {
		n += copy(buffer[n:], list.rest[0])
		list.rest = list.rest[1:]
	}
	if l.listings[fd] = list; n == 0 && len(list.rest) > 0 {
		return 0, true, syscall.EINVAL
	}
	return n, true, nil
}

func (l *Layer) merge(fd int, dir string) error {
	entries, err := readEntries(fd)
	if err != nil {
		return err
	}
	real, err := syscall.Open(dir, syscall.O_RDONLY|syscall.O_DIRECTORY|syscall.O_CLOEXEC, 0)
	if err == nil {
		defer func() { _ = syscall.Close(real) }()
		below, _ := readEntries(real) // if another program has removed it, the upper tree's are all
		for _, entry := range below {
			if name := entryName(entry); name != "." && name != ".." && l.zones[path.Join(dir, name)] == lower {
				entries = append(entries, entry)
			}
		}
	}
	l.listings[fd] = listing{identify(fd), entries}
	return nil
}
