package syscalls

import (
	"maps"
	"syscall"
)

// Only this architecture has the calls that start from the working directory. Translated C uses them.
func init() {
	const creating = syscall.O_CREAT | syscall.O_WRONLY | syscall.O_TRUNC
	byTwoPaths := []pathArg{{noFolder, 0}, {noFolder, 1}}
	maps.Copy(specs, map[uintptr]*spec{
		syscall.SYS_OPEN:     onPath(changes, byPath, func(c *call) (int64, error) { return c.open(c.int(1), c.Args[2]) }),
		syscall.SYS_CREAT:    onPath(changes, byPath, func(c *call) (int64, error) { return c.open(creating, c.Args[1]) }),
		syscall.SYS_MKDIR:    onPath(changes, byPath, func(c *call) (int64, error) { return c.mkdir(c.Args[1]) }),
		syscall.SYS_RMDIR:    onPath(changes, byPath, func(c *call) (int64, error) { return c.unlink(atRemoveFolder) }),
		syscall.SYS_UNLINK:   onPath(changes, byPath, func(c *call) (int64, error) { return c.unlink(0) }),
		syscall.SYS_RENAME:   onPath(changes, byTwoPaths, func(c *call) (int64, error) { return c.rename(0) }),
		syscall.SYS_LINK:     onPath(changes, byTwoPaths, func(c *call) (int64, error) { return c.link(0) }),
		syscall.SYS_SYMLINK:  onPath(changes, []pathArg{{noFolder, 1}}, (*call).symlink),
		syscall.SYS_READLINK: onPath(looks, byPath, func(c *call) (int64, error) { return c.readlink(c.buffer(1)) }),
		syscall.SYS_STAT:     onPath(looks, byPath, func(c *call) (int64, error) { return c.stat(1, 0) }),
		syscall.SYS_LSTAT:    onPath(looks, byPath, func(c *call) (int64, error) { return c.stat(1, atNoFollow) }),
		syscall.SYS_ACCESS:   onPath(looks, byPath, func(c *call) (int64, error) { return c.access(c.int(1), 0) }),
		syscall.SYS_CHMOD:    onPath(changes, byPath, func(c *call) (int64, error) { return c.chmod(c.Args[1], 0) }),
		syscall.SYS_CHOWN:    onPath(changes, byPath, func(c *call) (int64, error) { return c.chown(1, 0) }),
		syscall.SYS_LCHOWN:   onPath(changes, byPath, func(c *call) (int64, error) { return c.chown(1, atNoFollow) }),

		syscall.SYS_DUP2:      refused("dup2", []int{0, 1}, nil),
		syscall.SYS_GETDENTS:  refused("getdents", byDescriptor, nil),
		syscall.SYS_MKNOD:     refused("mknod (mkfifo)", nil, byPath),
		syscall.SYS_UTIME:     refused("utime", nil, byPath),
		syscall.SYS_UTIMES:    refused("utimes", nil, byPath),
		syscall.SYS_FUTIMESAT: refused("futimesat", nil, byPathAt),
	})
}
