package syscalls

import "syscall"

// Numbers that package syscall lacks, or names differently on each architecture.
const (
	sysFstatat        = syscall.SYS_FSTATAT
	sysFanotifyMark   = 263
	sysNameToHandleAt = 264
	sysOpenByHandleAt = 265
	sysSyncfs         = 267
	sysSetns          = 268
	sysSchedSetattr   = 274
	sysRenameat2      = 276
	sysSeccomp        = 277
	sysMemfdCreate    = 279
	sysExecveat       = 281
	sysUserfaultfd    = 282
	sysCopyFileRange  = 285
	sysPreadv2        = 286
	sysPwritev2       = 287
)

func olderCalls() map[uintptr]row { return nil }
