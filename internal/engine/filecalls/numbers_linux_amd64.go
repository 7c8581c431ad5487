package filecalls

import (
	"syscall"

	"github.com/racelab/racelab/internal/model/trace"
)

// Numbers that package syscall lacks, or names differently on each architecture.
const (
	Fstatat        = syscall.SYS_NEWFSTATAT
	FanotifyMark   = 301
	NameToHandleAt = 303
	Syncfs         = 306
	Renameat2      = 316
	MemfdCreate    = 319
	CopyFileRange  = 326
	Preadv2        = 327
	Pwritev2       = 328
	Statx          = 332
)

// olderOp is Op for the calls that start from the working directory, which only this architecture has.
func olderOp(trap uintptr) (op trace.Op, onFile bool) {
	switch trap {
	case syscall.SYS_OPEN, syscall.SYS_CREAT, syscall.SYS_MKDIR, syscall.SYS_RMDIR, syscall.SYS_MKNOD, syscall.SYS_UNLINK,
		syscall.SYS_RENAME, syscall.SYS_LINK, syscall.SYS_SYMLINK, syscall.SYS_GETDENTS,
		syscall.SYS_CHMOD, syscall.SYS_CHOWN, syscall.SYS_LCHOWN, syscall.SYS_UTIME, syscall.SYS_UTIMES, syscall.SYS_FUTIMESAT:
		return trace.OpSystem, true
	case syscall.SYS_STAT, syscall.SYS_LSTAT, syscall.SYS_ACCESS, syscall.SYS_READLINK:
		return trace.OpSystemRead, true
	}
	return 0, false
}
