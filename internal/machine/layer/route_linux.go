package layer

import (
	"errors"
	"fmt"
	"path"
	"syscall"
)

// Use is what a system call does with a file. The zero Use only looks at it.
type Use uint16

const (
	Follows   Use = 1 << iota // a symbolic link at the end of the path
	Alters                    // its bytes or attributes
	Owns                      // which only its owner may
	Opens                     // it, which leaves a device as it is
	Empties                   // so its bytes are not needed
	Creates                   // it, if it is missing
	MustBeNew                 // or else fails
	Unlinks                   // it, unless it is a folder
	Replaces                  // it, or removes it, if it is no folder or an empty one
	Moves                     // it, with all that is in it
	Watches                   // it, and its entries

	// These are only for descriptors.
	Locks
	Writes
	Maps // it, so that later changes show

	// names are the uses that concern an entry, rather than the file behind it.
	names = MustBeNew | Unlinks | Replaces | Moves
)

func (u Use) has(all Use) bool { return u&all == all }

func (u Use) onlyLooks() bool { return u&^Follows == 0 }

// Route returns the path that the kernel is to get in place of a name, which starts from a folder's
// descriptor and is not empty. It returns "" if the name will do. For any use but a look, the path is
// a private one, or a device's.
func (l *Layer) Route(folder int, name string, use Use) (string, error) {
	l.lock()
	defer l.unlock()
	if use.onlyLooks() && len(l.zones) == 0 {
		return "", nil
	}
	end, err := l.walk(folder, name, use)
	switch {
	case err == errRemovedFolder && path.Clean(name) == "." && use.onlyLooks():
		return "", nil
	case err == errRemovedFolder:
		return "", syscall.ENOENT
	case err != nil:
		return "", err
	case use&MustBeNew != 0 && end.exists:
		return "", syscall.EEXIST
	case use&names != 0 && end.dots != "": // the kernel knows why each call fails
		return path.Dir(l.upper) + "/" + end.dots, nil
	case !end.exists && use&(Creates|Moves) == 0:
		return "", syscall.ENOENT
	}
	if end.slash && end.exists && !end.isFolder() && use&(Moves|Replaces) == 0 {
		return "", syscall.ENOTDIR
	}
	err = l.prepare(&end.place, use)
	if end.slash {
		end.real += "/"
	}
	return end.real, err
}

// prepare readies a place for a use.
func (l *Layer) prepare(p *place, use Use) error {
	if use.onlyLooks() {
		if _, isCopied := l.copies[idOf(&p.stat)]; p.exists && p.zone == lower && isCopied {
			return l.raise(p, withBytes) // by another of its names
		}
		return nil
	}
	l.touched = l.touched || p.zone != own || within(l.temp, p.path)
	switch {
	case use&Owns != 0 && !l.mayOwn(p):
		return syscall.EPERM
	case use&Moves != 0 && p.isFolder() && (within(p.path, l.dir) || within(p.path, l.temp)):
		return Refusal(fmt.Sprintf("it moves %s, which holds the working directory or the temporary one", p.path))
	case p.zone == own || p.zone == upper:
		return nil
	case p.zone == lower:
		if done, err := l.prepareReal(p, use); done || err != nil {
			return err
		}
	}
	switch {
	case !p.isFolder():
		return nil
	case use&Moves != 0:
		return l.raiseEntries(p.path, true)
	case use&Watches != 0: // or raising one would look like its creation
		return l.raiseEntries(p.path, false)
	case use&Replaces != 0:
		return l.prepareRemoval(p.path)
	}
	return nil
}

// prepareReal raises a place, or reports that it is done without.
func (l *Layer) prepareReal(p *place, use Use) (done bool, err error) {
	kind := kindOf(&p.stat)
	isStream := kind == syscall.S_IFCHR || kind == syscall.S_IFIFO || kind == syscall.S_IFSOCK
	isKernels := within("/proc", p.path) || within("/sys", p.path)
	switch {
	case p.exists && (use&Opens != 0 && isStream || use&Watches != 0 && (isKernels || isStream)):
		return true, nil
	case isKernels:
		return true, kernelsAnswer(p, use)
	case use&(Unlinks|Replaces) != 0 && use&Creates == 0 && l.isUnseenWork(p):
		return true, nil
	}
	subject := p.real
	if !p.exists || use&names != 0 || kind == syscall.S_IFLNK {
		subject = path.Dir(subject)
	}
	denied := syscall.Access(subject, mayWrite)
	if use&Watches == 0 && denied == syscall.EROFS || use.has(Opens|Alters) && kind == syscall.S_IFREG && p.exists && denied != nil {
		return true, denied
	}
	how := withBytes
	if _, isShared := l.copies[idOf(&p.stat)]; use&Empties != 0 && denied == nil && !isShared {
		how = emptied
	}
	if use&Unlinks != 0 && p.exists && !p.isFolder() && p.stat.Nlink == 1 && len(l.holders(idOf(&p.stat))) == 0 {
		how = standIn
	}
	return false, l.raise(p, how)
}

// kernelsAnswer is for /proc and /sys, whose files are the machine's settings.
func kernelsAnswer(p *place, use Use) error {
	switch {
	case !p.exists && within("/proc", p.path):
		return syscall.ENOENT
	case within("/sys/fs/cgroup", p.path) && syscall.Access(path.Dir(p.path), mayWrite) == nil:
	case !p.exists && use&Opens != 0:
		return syscall.EACCES
	case !p.exists || use&names != 0:
		return syscall.EPERM
	case use&Opens != 0 && p.isFolder():
		return syscall.EISDIR
	default:
		if err := syscall.Access(p.real, mayWrite); err != nil {
			return err
		}
	}
	return Refusal("it changes " + p.path + ", which is the kernel's")
}

func (l *Layer) mayOwn(p *place) bool {
	if p.zone == lower {
		return l.isRoot || int(p.stat.Uid) == syscall.Geteuid()
	}
	return !l.origins[idOf(&p.stat)].isForeign
}

// prepareRemoval lets the kernel see whether a merged folder is empty.
func (l *Layer) prepareRemoval(dir string) error {
	var raised []string
	err := unnoticed(l.upperPath(dir), func() (err error) {
		raised, err = realNames(l.upperPath(dir))
		return err
	})
	if err != nil || len(raised) > 0 {
		return err
	}
	names, err := realNames(dir)
	for _, name := range names {
		if entry := path.Join(dir, name); l.zones[entry] == lower {
			return l.raiseEntry(entry)
		}
	}
	if err == nil {
		l.zones[dir] = upper
	}
	return err
}

// Prepare readies an open file for a use. Its descriptor may then be the copy's.
func (l *Layer) Prepare(fd int, use Use) error {
	l.lock()
	defer l.unlock()
	p := place{real: PathOf(fd), exists: true}
	if syscall.Fstat(fd, &p.stat) != nil || p.stat.Nlink == 0 && !l.isPrivate(p.real) || p.real != "" && !path.IsAbs(p.real) {
		return nil // the kernel's error, a file in memory, or a pipe
	}
	p.path = p.real
	kind, id := kindOf(&p.stat), idOf(&p.stat)
	isPlain := kind == syscall.S_IFREG || kind == syscall.S_IFDIR
	switch {
	case l.isPrivate(p.real):
		p.zone = upper
		return l.prepare(&p, use)
	case use&(Locks|Writes|Maps) != 0 && (!isPlain || within("/proc", p.path) || within("/sys", p.path)):
		return nil
	case isPlain && flagsOf(fd)&syscall.O_ACCMODE != syscall.O_RDONLY:
		if use == Locks || use == Writes && isOutput(id) {
			return nil
		}
		return Refusal("it changes " + p.path + ", which was opened for writing by C code or another process")
	case use == Writes:
		return nil // the kernel's error
	case use&Maps != 0 && l.saved != nil:
		l.touched, l.mapped[id] = true, true
		return nil
	}
	if l.zoneOf(p.path) == lower && p.path != "" {
		if err := l.prepare(&p, use|Alters); err != nil {
			return err
		}
	}
	if identify(fd) == id {
		return Refusal("it changes " + p.path + " through a descriptor that cannot be moved to a copy")
	}
	return nil
}

func isOutput(id fileID) bool {
	return id == identify(syscall.Stdout) || id == identify(syscall.Stderr)
}

// asRefusal keeps the layer's own troubles from passing for the program's.
func asRefusal(name string, err error) error {
	if _, is := errors.AsType[Refusal](err); is || err == nil {
		return err
	}
	return Refusal(fmt.Sprintf("it changes %s, of which no private copy can be made (%v)", name, err))
}
