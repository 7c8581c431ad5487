//go:build linux && (amd64 || arm64)

package syscalls

import (
	"cmp"
	"fmt"
	"path"
	"strings"
	"syscall"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/machine/disk"
	"github.com/racelab/racelab/internal/machine/disk/filelock"
	"github.com/racelab/racelab/internal/machine/disk/tree"
)

const firstDescriptor = rt.FirstDiskDescriptor

const (
	openPath      = 0x200000 // O_PATH
	openTemporary = 0x400000 // O_TMPFILE, less O_DIRECTORY
)

// descriptor is one number's. The zero descriptor is closed.
type descriptor struct {
	file        *openFile
	life        *sched.Life // of its owner; the body's last for the run
	closeOnExec bool
}

// openFile is what one open makes. Duplicates and mappings share it.
type openFile struct {
	disk  *disk.Disk
	inode *tree.Inode
	above string // see target
	flags int
	owner filelock.Owner
	users int // descriptors and mappings

	offset    int64
	listing   []string // a folder's names, once reading has begun; offset counts them
	nextWrite error    // cut the last write short, and is what the next one gets

	failedSyncs int // of the inode, when it last heard of one
}

func (f *openFile) path() string {
	return cmp.Or(f.above, path.Join(f.disk.Tree.Dir, f.inode.Path()))
}

func (f *openFile) readable() bool {
	return f.flags&openPath == 0 && f.flags&syscall.O_ACCMODE != syscall.O_WRONLY
}

func (f *openFile) writable() bool {
	return f.flags&openPath == 0 && f.flags&syscall.O_ACCMODE != syscall.O_RDONLY
}

func isSimulated(number uintptr) bool { return int32(number) >= firstDescriptor }

// fileOf returns nil unless the number is that of an open, simulated descriptor.
func (k *kernel) fileOf(number uintptr) *openFile {
	if i := number - firstDescriptor; i < uintptr(len(k.descriptors)) {
		return k.descriptors[i].file
	}
	return nil
}

func (k *kernel) newDescriptor(f *openFile, closeOnExec bool) int64 {
	f.users++
	k.descriptors = append(k.descriptors, descriptor{f, k.caller(), closeOnExec})
	return int64(firstDescriptor + len(k.descriptors) - 1)
}

func (k *kernel) close(index int) {
	d := k.descriptors[index]
	k.descriptors[index] = descriptor{}
	d.file.inode.Locks.Release(lockOwner(d.life)) // POSIX's rule: any close drops all of the process's
	k.release(d.file)
}

func (k *kernel) release(f *openFile) {
	f.users--
	if f.users == 0 {
		f.inode.Flocks.Release(f.owner)
		f.inode.Locks.Release(f.owner)
		f.inode.Opens--
		f.disk.Tree.Update(f.inode)
	}
	k.wakeLockWaiters()
}

func (c *call) close() (int64, error) {
	c.k.close(c.int(0) - firstDescriptor)
	return 0, nil
}

func (c *call) open(flags int, perm uintptr) (int64, error) {
	t := c.targets[0]
	if flags&openPath != 0 {
		flags &= openPath | syscall.O_CLOEXEC | syscall.O_DIRECTORY | syscall.O_NOFOLLOW
	}
	n, err := openInode(t, flags, uint32(perm)&^diskUmask())
	if err != nil {
		return 0, err
	}
	n.Opens++
	const onlyForOpening = syscall.O_CREAT | syscall.O_EXCL | syscall.O_NOCTTY | syscall.O_TRUNC | syscall.O_CLOEXEC
	f := &openFile{disk: t.disk, inode: n, above: t.above, flags: flags &^ onlyForOpening, owner: c.k.newOwner(), failedSyncs: n.FailedSyncs}
	return c.k.newDescriptor(f, flags&syscall.O_CLOEXEC != 0), nil
}

func openInode(t target, flags int, perm uint32) (*tree.Inode, error) {
	creates := flags&syscall.O_CREAT != 0
	exclusive := creates && flags&syscall.O_EXCL != 0
	follow := tree.Always
	if exclusive || creates && strings.HasSuffix(t.rest, "/") {
		follow = tree.Never
	} else if flags&syscall.O_NOFOLLOW != 0 {
		follow = tree.BeforeSlash
	}
	at, err := t.walk(follow)
	switch {
	case err != nil:
		return nil, err
	case creates && at.Slash:
		return nil, syscall.EISDIR
	case creates && at.Inode == nil:
		n := t.disk.Tree.NewInode(tree.Regular, perm)
		return n, t.disk.Add(at, n)
	case exclusive:
		return nil, syscall.EEXIST
	}
	n, err := at.Existing()
	want := wantedBy(flags)
	switch {
	case err != nil:
		return nil, err
	case flags&syscall.O_DIRECTORY != 0 && n.Type != tree.Folder:
		return nil, syscall.ENOTDIR
	case flags&openPath != 0:
		return n, nil
	case flags&openTemporary != 0:
		return openNameless(t.disk.Tree, n, flags, perm)
	case n.Type == tree.Symlink:
		return nil, syscall.ELOOP
	case n.Type == tree.Folder && (creates || want&tree.MayWrite != 0):
		return nil, syscall.EISDIR
	case !t.disk.Tree.Allows(n, want):
		return nil, syscall.EACCES
	case flags&syscall.O_TRUNC != 0:
		return n, t.disk.Truncate(n, 0)
	}
	return n, nil
}

func openNameless(t *tree.Tree, folder *tree.Inode, flags int, perm uint32) (*tree.Inode, error) {
	switch {
	case flags&syscall.O_ACCMODE == syscall.O_RDONLY:
		return nil, syscall.EINVAL
	case !t.Allows(folder, tree.MayWrite|tree.MaySearch):
		return nil, syscall.EACCES
	}
	n := t.NewInode(tree.Regular, perm)
	n.Linkable = flags&syscall.O_EXCL == 0
	return n, nil
}

func wantedBy(flags int) (want uint32) {
	if flags&syscall.O_ACCMODE != syscall.O_WRONLY {
		want |= tree.MayRead
	}
	if flags&(syscall.O_ACCMODE|syscall.O_TRUNC) != 0 {
		want |= tree.MayWrite
	}
	return want
}

// fcntl serves the commands that are not about locks.
func (c *call) fcntl() (int64, error) {
	const settable = syscall.O_APPEND | syscall.O_NONBLOCK | syscall.O_DIRECT | syscall.O_NOATIME
	d := &c.k.descriptors[c.int(0)-firstDescriptor]
	switch command := c.int(1); command {
	case syscall.F_GETFL:
		return int64(c.file.flags), nil
	case syscall.F_SETFL:
		c.file.flags = c.file.flags&^settable | c.int(2)&settable
	case syscall.F_GETFD:
		if d.closeOnExec {
			return syscall.FD_CLOEXEC, nil
		}
	case syscall.F_SETFD:
		d.closeOnExec = c.int(2)&syscall.FD_CLOEXEC != 0
	case syscall.F_DUPFD, syscall.F_DUPFD_CLOEXEC:
		return c.k.newDescriptor(c.file, command == syscall.F_DUPFD_CLOEXEC), nil
	default:
		c.k.refuse(fmt.Sprint("fcntl command ", command), c.file.path())
		return 0, syscall.EINVAL
	}
	return 0, nil
}

func (c *call) dup() (int64, error) { return c.k.newDescriptor(c.file, false), nil }
