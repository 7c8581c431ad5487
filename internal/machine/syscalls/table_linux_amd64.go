package syscalls

import (
	"syscall"

	"github.com/racelab/racelab/internal/machine/layer"
)

// Numbers that package syscall lacks, or names differently on each architecture.
const (
	sysFstatat        = syscall.SYS_NEWFSTATAT
	sysFanotifyMark   = 301
	sysNameToHandleAt = 303
	sysOpenByHandleAt = 304
	sysSyncfs         = 306
	sysSetns          = 308
	sysSchedSetattr   = 314
	sysRenameat2      = 316
	sysSeccomp        = 317
	sysMemfdCreate    = 319
	sysExecveat       = 322
	sysUserfaultfd    = 323
	sysCopyFileRange  = 326
	sysPreadv2        = 327
	sysPwritev2       = 328
)

// olderCalls are those that only this architecture has. Translated C uses them.
func olderCalls() map[uintptr]row {
	const creating = syscall.O_CREAT | syscall.O_WRONLY | syscall.O_TRUNC
	return map[uintptr]row{
		syscall.SYS_OPEN:  opening("open", named(0, 0), 1),
		syscall.SYS_CREAT: changing("creat", func(c *call) (int64, error) { return c.open(creating, c.Args[1]) }, named(0, openUse(creating))).withProcess(masked(1)),

		syscall.SYS_MKDIR:   changing("mkdir", func(c *call) (int64, error) { return c.mkdir(c.Args[1]) }, named(0, create)).withProcess(masked(1)),
		syscall.SYS_MKNOD:   changing("mknod (mkfifo)", nil, named(0, create)).withProcess(masked(1)),
		syscall.SYS_SYMLINK: changing("symlink", (*call).symlink, named(1, create)),
		syscall.SYS_RMDIR:   changing("rmdir", func(c *call) (int64, error) { return c.unlink(atRemoveFolder) }, named(0, layer.Replaces)),
		syscall.SYS_UNLINK:  changing("unlink", func(c *call) (int64, error) { return c.unlink(0) }, named(0, layer.Unlinks)),
		syscall.SYS_RENAME:  changing("rename", func(c *call) (int64, error) { return c.rename(0) }, named(0, layer.Moves), named(1, renameOnto)),
		syscall.SYS_LINK:    changing("link", func(c *call) (int64, error) { return c.link(0) }, named(0, alterLink), named(1, create)),

		syscall.SYS_CHMOD:     changing("chmod", func(c *call) (int64, error) { return c.chmod(c.Args[1], 0) }, named(0, own)),
		syscall.SYS_CHOWN:     changing("chown", func(c *call) (int64, error) { return c.chown(1, 0) }, named(0, own)),
		syscall.SYS_LCHOWN:    changing("lchown", func(c *call) (int64, error) { return c.chown(1, atNoFollow) }, named(0, own&^layer.Follows)),
		syscall.SYS_UTIME:     changing("utime", nil, named(0, own)),
		syscall.SYS_UTIMES:    changing("utimes", nil, named(0, own)),
		syscall.SYS_FUTIMESAT: changing("futimesat", nil, at(0, own)),

		syscall.SYS_READLINK: looking("readlink", named(0, lookAtLink), func(c *call) (int64, error) { return c.readlink(c.buffer(1)) }).withLayer(showLink(1)),
		syscall.SYS_STAT:     looking("stat", named(0, look), statInto(1)).withLayer(disguiseStat(1)),
		syscall.SYS_LSTAT:    looking("lstat", named(0, lookAtLink), func(c *call) (int64, error) { return c.stat(1, atNoFollow) }).withLayer(disguiseStat(1)),
		syscall.SYS_ACCESS:   looking("access", named(0, look), func(c *call) (int64, error) { return c.access(c.int(1), 0) }),

		syscall.SYS_DUP2:     {name: "dup2", descriptors: []int{0, 1}, streams: replaceStream, process: noteReplaced},
		syscall.SYS_GETDENTS: {name: "getdents", point: acts, descriptors: first, layer: goesRoundLayer},

		syscall.SYS_GETPGRP: {name: "getpgrp", process: getpid},
		syscall.SYS_FORK:    {name: "fork", process: refused},
		syscall.SYS_VFORK:   {name: "vfork", process: refused},
		syscall.SYS_ALARM:   {name: "alarm", process: refusedIfSet(0)},
	}
}
