package syscalls

import "syscall"

const (
	sysFstatat        = syscall.SYS_FSTATAT
	sysFanotifyMark   = 263
	sysNameToHandleAt = 264
	sysSyncfs         = 267
	sysRenameat2      = 276
	sysMemfdCreate    = 279
	sysCopyFileRange  = 285
	sysPreadv2        = 286
	sysPwritev2       = 287
	sysStatx          = 291
)
