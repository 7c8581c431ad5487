//go:build linux && (amd64 || arm64)

package syscalls

import (
	"path"
	"syscall"

	"github.com/racelab/racelab/internal/engine/filecalls"
)

// The ways in which calls name their files.
var (
	byDescriptor = []int{0}
	byPath       = []pathArg{{noFolder, 0}}
	byPathAt     = []pathArg{{0, 1}}
	byTwoPathsAt = []pathArg{{0, 1}, {2, 3}}
)

func onFile(e effect, serve func(*call) (int64, error)) *spec {
	return &spec{effect: e, descriptors: byDescriptor, serve: serve}
}

func onPath(e effect, paths []pathArg, serve func(*call) (int64, error)) *spec {
	return &spec{effect: e, paths: paths, serve: serve}
}

func onlyIf(concerns func(*call) bool, e effect, serve func(*call) (int64, error)) *spec {
	return &spec{effect: e, concerns: concerns, serve: serve}
}

// answers is for a call that has the same answer whatever it asks.
func answers(err error, descriptors ...int) *spec {
	return &spec{descriptors: descriptors, serve: func(*call) (int64, error) { return 0, err }}
}

func refused(name string, descriptors []int, paths []pathArg) *spec {
	return &spec{descriptors: descriptors, paths: paths, serve: func(c *call) (int64, error) {
		c.k.refuse(name, c.path())
		return 0, syscall.ENOSYS
	}}
}

// path names what a call is about, for a message.
func (c *call) path() string {
	for _, i := range c.spec.descriptors {
		if f := c.k.fileOf(c.Args[i]); f != nil {
			return f.path()
		}
	}
	if t := c.targets[0]; t.disk != nil {
		return path.Join(t.disk.Tree.Dir, t.from.Path(), t.rest)
	}
	return "a closed descriptor"
}

func always(*call) bool { return true }

func (c *call) worksOnDisk() bool { return c.k.process().cwd != nil }

var lockRange = onFile(locks, (*call).lockRange)

// refine returns the spec that a call's arguments ask for.
func (s *spec) refine(trap uintptr, args [6]uintptr) *spec {
	if trap == syscall.SYS_FCNTL && filecalls.IsLockCommand(int(int32(args[1]))) {
		return lockRange
	}
	return s
}

// specs has the calls that can concern a disk. Any other that is given a simulated descriptor is refused.
var specs = map[uintptr]*spec{
	syscall.SYS_OPENAT: onPath(changes, byPathAt, func(c *call) (int64, error) { return c.open(c.int(2), c.Args[3]) }),
	syscall.SYS_CLOSE:  onFile(locks, (*call).close),
	syscall.SYS_DUP:    onFile(none, func(c *call) (int64, error) { return c.k.newDescriptor(c.file, false), nil }),
	syscall.SYS_FCNTL:  onFile(none, (*call).fcntl),
	syscall.SYS_FLOCK:  onFile(locks, (*call).flock),

	syscall.SYS_READ:      onFile(looks, func(c *call) (int64, error) { return c.file.read(c.buffer(1), position{}) }),
	syscall.SYS_PREAD64:   onFile(looks, func(c *call) (int64, error) { return c.file.read(c.buffer(1), c.at(3)) }),
	syscall.SYS_READV:     onFile(looks, func(c *call) (int64, error) { return c.readVectors(position{}) }),
	syscall.SYS_PREADV:    onFile(looks, func(c *call) (int64, error) { return c.readVectors(c.at(3)) }),
	syscall.SYS_WRITE:     onFile(changes, func(c *call) (int64, error) { return c.file.write(c.buffer(1), position{}) }),
	syscall.SYS_PWRITE64:  onFile(changes, func(c *call) (int64, error) { return c.file.write(c.buffer(1), c.at(3)) }),
	syscall.SYS_WRITEV:    onFile(changes, func(c *call) (int64, error) { return c.writeVectors(position{}) }),
	syscall.SYS_PWRITEV:   onFile(changes, func(c *call) (int64, error) { return c.writeVectors(c.at(3)) }),
	syscall.SYS_LSEEK:     onFile(none, (*call).seek),
	syscall.SYS_FTRUNCATE: onFile(changes, (*call).ftruncate),
	syscall.SYS_TRUNCATE:  onPath(changes, byPath, (*call).truncate),
	syscall.SYS_FALLOCATE: onFile(changes, (*call).fallocate),
	syscall.SYS_FSYNC:     onFile(changes, (*call).fsync),
	syscall.SYS_FDATASYNC: onFile(changes, (*call).fsync),
	filecalls.Syncfs:      onFile(changes, (*call).syncfs),
	syscall.SYS_SYNC:      onlyIf(always, changes, (*call).sync),

	syscall.SYS_MMAP:     onlyIf((*call).mmapConcernsDisk, locks, (*call).mmap),
	syscall.SYS_MUNMAP:   onlyIf((*call).touchesMapping, locks, (*call).munmap),
	syscall.SYS_MPROTECT: onlyIf((*call).touchesMapping, none, (*call).mprotect),
	syscall.SYS_MSYNC:    onlyIf((*call).touchesMapping, changes, (*call).msync),
	syscall.SYS_MREMAP:   onlyIf((*call).touchesMapping, none, (*call).mremap),

	syscall.SYS_MKDIRAT:    onPath(changes, byPathAt, func(c *call) (int64, error) { return c.mkdir(c.Args[2]) }),
	syscall.SYS_UNLINKAT:   onPath(changes, byPathAt, func(c *call) (int64, error) { return c.unlink(c.int(2)) }),
	syscall.SYS_RENAMEAT:   onPath(changes, byTwoPathsAt, func(c *call) (int64, error) { return c.rename(0) }),
	filecalls.Renameat2:    onPath(changes, byTwoPathsAt, func(c *call) (int64, error) { return c.rename(c.int(4)) }),
	syscall.SYS_LINKAT:     onPath(changes, byTwoPathsAt, func(c *call) (int64, error) { return c.link(c.int(4)) }),
	syscall.SYS_SYMLINKAT:  onPath(changes, []pathArg{{1, 2}}, (*call).symlink),
	syscall.SYS_READLINKAT: onPath(looks, byPathAt, func(c *call) (int64, error) { return c.readlink(c.buffer(2)) }),
	syscall.SYS_GETDENTS64: onFile(looks, (*call).getdents),
	syscall.SYS_CHDIR:      {paths: byPath, concerns: (*call).routeFirstPath, serve: (*call).chdir},
	syscall.SYS_FCHDIR:     onlyIf(always, none, (*call).fchdir),
	syscall.SYS_GETCWD:     onlyIf((*call).worksOnDisk, none, (*call).getcwd),

	syscall.SYS_FSTAT:     onFile(looks, func(c *call) (int64, error) { return c.stat(1, 0) }),
	filecalls.Fstatat:     onPath(looks, byPathAt, func(c *call) (int64, error) { return c.stat(2, c.int(3)) }),
	syscall.SYS_FSTATFS:   onFile(looks, (*call).statfs),
	syscall.SYS_STATFS:    onPath(looks, byPath, (*call).statfs),
	syscall.SYS_FACCESSAT: onPath(looks, byPathAt, func(c *call) (int64, error) { return c.access(c.int(2), 0) }),
	filecalls.Faccessat2:  onPath(looks, byPathAt, func(c *call) (int64, error) { return c.access(c.int(2), c.int(3)) }),
	syscall.SYS_FCHMOD:    onFile(changes, func(c *call) (int64, error) { return c.chmod(c.Args[1], 0) }),
	syscall.SYS_FCHMODAT:  onPath(changes, byPathAt, func(c *call) (int64, error) { return c.chmod(c.Args[2], 0) }),
	filecalls.Fchmodat2:   onPath(changes, byPathAt, func(c *call) (int64, error) { return c.chmod(c.Args[2], c.int(3)) }),
	syscall.SYS_FCHOWN:    onFile(changes, func(c *call) (int64, error) { return c.chown(1, 0) }),
	syscall.SYS_FCHOWNAT:  onPath(changes, byPathAt, func(c *call) (int64, error) { return c.chown(2, c.int(4)) }),
	syscall.SYS_UTIMENSAT: onPath(changes, byPathAt, (*call).utimensat),

	// Advice, and a call that starts writing but promises nothing.
	syscall.SYS_FADVISE64:       answers(nil, 0),
	syscall.SYS_READAHEAD:       answers(nil, 0),
	syscall.SYS_SYNC_FILE_RANGE: answers(nil, 0),

	// Real kernels give these answers too, and package os then reads and writes instead.
	filecalls.CopyFileRange: answers(syscall.ENOSYS, 0, 2),
	syscall.SYS_SENDFILE:    answers(syscall.ENOSYS, 0, 1),
	syscall.SYS_SPLICE:      answers(syscall.EINVAL, 0, 2),
	syscall.SYS_IOCTL:       answers(syscall.ENOTTY, 0),

	syscall.SYS_DUP3:              refused("dup3", []int{0, 1}, nil),
	syscall.SYS_FGETXATTR:         refused("fgetxattr", byDescriptor, nil),
	syscall.SYS_FSETXATTR:         refused("fsetxattr", byDescriptor, nil),
	syscall.SYS_FLISTXATTR:        refused("flistxattr", byDescriptor, nil),
	syscall.SYS_FREMOVEXATTR:      refused("fremovexattr", byDescriptor, nil),
	filecalls.Preadv2:             refused("preadv2", byDescriptor, nil),
	filecalls.Pwritev2:            refused("pwritev2", byDescriptor, nil),
	syscall.SYS_GETXATTR:          refused("getxattr", nil, byPath),
	syscall.SYS_LGETXATTR:         refused("lgetxattr", nil, byPath),
	syscall.SYS_SETXATTR:          refused("setxattr", nil, byPath),
	syscall.SYS_LSETXATTR:         refused("lsetxattr", nil, byPath),
	syscall.SYS_LISTXATTR:         refused("listxattr", nil, byPath),
	syscall.SYS_LLISTXATTR:        refused("llistxattr", nil, byPath),
	syscall.SYS_REMOVEXATTR:       refused("removexattr", nil, byPath),
	syscall.SYS_LREMOVEXATTR:      refused("lremovexattr", nil, byPath),
	syscall.SYS_CHROOT:            refused("chroot", nil, byPath),
	syscall.SYS_EXECVE:            refused("execve", nil, byPath),
	syscall.SYS_MOUNT:             refused("mount", nil, []pathArg{{noFolder, 1}}),
	syscall.SYS_INOTIFY_ADD_WATCH: refused("inotify_add_watch", nil, []pathArg{{noFolder, 1}}),
	syscall.SYS_MKNODAT:           refused("mknodat (mkfifo)", nil, byPathAt),
	filecalls.FanotifyMark:        refused("fanotify_mark", nil, []pathArg{{3, 4}}),
	filecalls.NameToHandleAt:      refused("name_to_handle_at", nil, byPathAt),
	filecalls.Openat2:             refused("openat2", nil, byPathAt),
	filecalls.Statx:               refused("statx", nil, byPathAt),
}
