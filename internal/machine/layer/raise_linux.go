package layer

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"strconv"
	"syscall"
	"unsafe"
)

// Past these, a run is refused: a search would copy as much thousands of times.
const (
	mostBytes   = 1 << 30
	mostEntries = 100_000
)

// raising says how much of a file a use needs.
type raising uint8

const (
	withBytes raising = iota
	emptied
	standIn // just its name, which is about to go
)

// origin is what the kernel would have said of the real file, and cannot say of its copy.
type origin struct {
	id    fileID
	links int // to add to the copy's

	isForeign         bool // the process cannot give its copy to the real one's owner
	mode, user, group uint32
}

// raise moves a place of the lower zone, which may be missing, to the upper tree.
func (l *Layer) raise(p *place, how raising) error {
	l.touched = true
	parent := place{real: path.Dir(l.upper)}
	if p.path == "/" {
		if err := os.MkdirAll(l.index, 0o700); err != nil {
			return asRefusal(p.path, err)
		}
	} else {
		var err error
		if parent, err = l.find(path.Dir(p.path)); err == nil && !parent.exists {
			err = syscall.ENOENT
		}
		if err == nil && parent.zone == lower {
			err = l.raise(&parent, withBytes)
		}
		if err != nil {
			return err
		}
	}
	if len(l.zones) > mostEntries {
		return Refusal(fmt.Sprintf("it changes or moves over %d real files, such as %s", mostEntries, p.path))
	}
	target, z := l.upperPath(p.path), upper
	if p.exists {
		if how == standIn && syscall.Access(parent.real, mayWrite) != nil {
			how = withBytes // it is going to stay
		}
		if err := unnoticed(parent.real, func() error { return l.copy(p, target, how) }); err != nil {
			return asRefusal(p.path, err)
		}
	}
	if p.isFolder() {
		z = merged
		if p.path != "/" {
			l.addLinks(idOf(&parent.stat), -1)
		}
	}
	l.zones[p.path], p.zone, p.real = z, z, target
	if p.exists {
		return syscall.Lstat(target, &p.stat)
	}
	return nil
}

func (l *Layer) addLinks(copied fileID, n int) {
	o := l.origins[copied]
	o.links += n
	l.origins[copied] = o
}

// unnoticed lets add make an entry in a folder of the upper tree, whose mode and times stay as they are.
func unnoticed(dir string, add func() error) error {
	var st syscall.Stat_t
	if err := syscall.Lstat(dir, &st); err != nil {
		return err
	}
	if st.Mode&0o700 != 0o700 {
		_ = syscall.Chmod(dir, 0o700) // or else add says why not
		defer func() { _ = syscall.Chmod(dir, st.Mode) }()
	}
	defer setTimes(dir, &st)
	return add()
}

func setTimes(name string, from *syscall.Stat_t) {
	const noFollow = 0x100
	times, folder := [2]syscall.Timespec{from.Atim, from.Mtim}, WorkingDirectory
	text := append([]byte(name), 0)
	_, _, _ = syscall.Syscall6(syscall.SYS_UTIMENSAT, uintptr(folder), uintptr(unsafe.Pointer(&text[0])), uintptr(unsafe.Pointer(&times)), noFollow, 0, 0)
}

// copy makes target stand for a real file. Those who have that open get the copy instead.
func (l *Layer) copy(p *place, target string, how raising) error {
	st, id := &p.stat, idOf(&p.stat)
	var made syscall.Stat_t
	if how == standIn {
		return syscall.Mknod(target, syscall.S_IFREG|0o600, 0)
	}
	if first, isCopied := l.copies[id]; isCopied {
		err := errors.Join(syscall.Link(first, target), syscall.Lstat(target, &made))
		l.addLinks(idOf(&made), -1)
		return err
	}
	if err := errors.Join(l.create(p, target, how), syscall.Lstat(target, &made)); err != nil {
		_ = os.Remove(target)
		return err
	}
	o := origin{id: id, mode: st.Mode, user: st.Uid, group: st.Gid}
	if made.Uid != st.Uid || made.Gid != st.Gid {
		o.isForeign = syscall.Lchown(target, int(st.Uid), int(st.Gid)) != nil && made.Uid != st.Uid
	}
	if p.isFolder() {
		o.links = int(st.Nlink) - int(made.Nlink)
	} else if st.Nlink > 1 || o.isForeign {
		second := l.index + "/" + strconv.Itoa(len(l.copies))
		if err := syscall.Link(target, second); err != nil {
			return err
		}
		l.copies[id], o.links = second, int(st.Nlink)-2
	}
	l.origins[idOf(&made)] = o
	if kindOf(st) == syscall.S_IFREG || p.isFolder() {
		if err := l.moveUsers(id, target); err != nil {
			return err
		}
	}
	if kindOf(st) != syscall.S_IFLNK {
		copyAttributes(p.real, target)
		if err := syscall.Chmod(target, o.modeOfCopy(p.real)); err != nil {
			return err
		}
	}
	setTimes(target, st)
	return nil
}

// modeOfCopy allows the process, which owns the copy, what the real file allows it.
func (o origin) modeOfCopy(real string) uint32 {
	mode := o.mode
	if o.isForeign {
		mode &^= 0o700
		for _, may := range []uint32{mayRead, mayWrite, mayExecute} {
			if syscall.Access(real, may) == nil {
				mode |= may << 6
			}
		}
	}
	return mode
}

func (l *Layer) create(p *place, target string, how raising) error {
	switch kind := kindOf(&p.stat); kind {
	case syscall.S_IFDIR:
		return syscall.Mkdir(target, 0o700)
	case syscall.S_IFLNK:
		text, err := os.Readlink(p.real)
		if err != nil {
			return err
		}
		return syscall.Symlink(text, target)
	case syscall.S_IFCHR, syscall.S_IFBLK:
		return Refusal("it changes the device " + p.path)
	default:
		err := syscall.Mknod(target, kind|0o600, 0)
		if err != nil || kind != syscall.S_IFREG || how == emptied || p.stat.Size == 0 {
			return err
		}
	}
	if l.copied += p.stat.Size; l.copied > mostBytes {
		return Refusal(fmt.Sprintf("it changes or moves over %d MiB of real files, such as %s", mostBytes>>20, p.path))
	}
	from, err := os.Open(p.real)
	if err != nil {
		return err
	}
	defer func() { _ = from.Close() }()
	to, err := os.OpenFile(target, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_, err = io.Copy(to, from)
	return errors.Join(err, to.Close())
}

// copyAttributes copies those extended ones that the process may, and that the file system has room for.
func copyAttributes(from, to string) {
	if size, _ := syscall.Listxattr(from, nil); size <= 0 {
		return
	}
	const most = 1 << 16 // in Linux
	list, value := make([]byte, most), make([]byte, most)
	size, _ := syscall.Listxattr(from, list)
	for name := range bytes.SplitSeq(list[:max(size, 0)], []byte{0}) {
		if size, err := syscall.Getxattr(from, string(name), value); err == nil {
			_ = syscall.Setxattr(to, string(name), value[:size], 0)
		}
	}
}

// raiseEntries raises all that is in a merged folder, and if deep is set all that is in those.
func (l *Layer) raiseEntries(dir string, deep bool) error {
	names, err := realNames(dir)
	if err != nil {
		return err
	}
	for _, name := range names {
		entry := path.Join(dir, name)
		if l.zoneOf(entry) == lower {
			err = l.raiseEntry(entry)
		}
		if err == nil && deep && l.zoneOf(entry) == merged {
			err = l.raiseEntries(entry, deep)
		}
		if err != nil {
			return err
		}
	}
	if deep {
		l.zones[dir] = upper
	}
	return nil
}

// raiseEntry is for one that the program did not name, and so need not be able to reach.
func (l *Layer) raiseEntry(name string) error {
	return unnoticed(l.upperPath(path.Dir(name)), func() error {
		p, err := l.find(name)
		if err == nil {
			err = l.raise(&p, withBytes)
		}
		return asRefusal(name, err)
	})
}

func realNames(dir string) ([]string, error) {
	f, err := os.Open(dir)
	if err != nil {
		return nil, asRefusal(dir, err)
	}
	defer func() { _ = f.Close() }()
	names, err := f.Readdirnames(0)
	return names, asRefusal(dir, err)
}

// Status is the part of a file's that differs between it and its copy.
type Status struct {
	Device, Inode, Links uint64
	Mode, User, Group    uint32
}

// Disguise makes a copy's status that of the real file, so that os.SameFile still holds.
func (l *Layer) Disguise(s Status) Status {
	l.lock()
	defer l.unlock()
	id := fileID{s.Device, s.Inode}
	if l.saved != nil && l.saved.kept[id] {
		s.Links--
	}
	o, isCopy := l.origins[id]
	if !isCopy {
		return s
	}
	s.Device, s.Inode = o.id.device, o.id.inode
	if s.Links > 0 {
		s.Links = uint64(max(int(s.Links)+o.links, 0))
	}
	if o.isForeign && s.Mode&syscall.S_IFMT == o.mode&syscall.S_IFMT {
		s.Mode, s.User, s.Group = o.mode, o.user, o.group
	}
	return s
}
