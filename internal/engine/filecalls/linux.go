//go:build linux && (amd64 || arm64)

package filecalls

import (
	"syscall"

	"github.com/racelab/racelab/internal/model/trace"
)

// Op returns the operation that a system call is, if it acts on a file.
func Op(trap uintptr, args [6]uintptr) (op trace.Op, onFile bool) {
	switch trap {
	case syscall.SYS_MMAP:
		return trace.OpSystem, args[3]&syscall.MAP_ANONYMOUS == 0
	case syscall.SYS_FCNTL:
		return trace.OpSystem, IsLockCommand(int(int32(args[1])))

	case syscall.SYS_OPENAT, Openat2, syscall.SYS_CLOSE, syscall.SYS_FLOCK, syscall.SYS_LSEEK, syscall.SYS_GETDENTS64,
		syscall.SYS_READ, syscall.SYS_READV, Preadv2,
		syscall.SYS_WRITE, syscall.SYS_WRITEV, syscall.SYS_PWRITE64, syscall.SYS_PWRITEV, Pwritev2,
		syscall.SYS_SENDFILE, syscall.SYS_SPLICE, CopyFileRange,
		syscall.SYS_TRUNCATE, syscall.SYS_FTRUNCATE, syscall.SYS_FALLOCATE,
		syscall.SYS_FSYNC, syscall.SYS_FDATASYNC, syscall.SYS_MSYNC, syscall.SYS_SYNC, syscall.SYS_SYNC_FILE_RANGE, Syncfs,
		syscall.SYS_MKDIRAT, syscall.SYS_MKNODAT, syscall.SYS_UNLINKAT, syscall.SYS_RENAMEAT, Renameat2, syscall.SYS_LINKAT, syscall.SYS_SYMLINKAT,
		syscall.SYS_FCHMOD, syscall.SYS_FCHMODAT, Fchmodat2, syscall.SYS_FCHOWN, syscall.SYS_FCHOWNAT, syscall.SYS_UTIMENSAT,
		syscall.SYS_SETXATTR, syscall.SYS_LSETXATTR, syscall.SYS_FSETXATTR,
		syscall.SYS_REMOVEXATTR, syscall.SYS_LREMOVEXATTR, syscall.SYS_FREMOVEXATTR:
		return trace.OpSystem, true

	case syscall.SYS_PREAD64, syscall.SYS_PREADV, syscall.SYS_FSTAT, Fstatat, Statx, syscall.SYS_READLINKAT,
		syscall.SYS_FACCESSAT, Faccessat2, syscall.SYS_STATFS, syscall.SYS_FSTATFS,
		syscall.SYS_GETXATTR, syscall.SYS_LGETXATTR, syscall.SYS_FGETXATTR,
		syscall.SYS_LISTXATTR, syscall.SYS_LLISTXATTR, syscall.SYS_FLISTXATTR:
		return trace.OpSystemRead, true
	}
	return olderOp(trap)
}

// SyncsRealFile reports whether a call would only wait for the machine's own disk.
// No program can see whether it did, and it takes longer than most runs.
func SyncsRealFile(trap, fd uintptr) bool {
	var stat syscall.Stat_t
	if trap != syscall.SYS_FSYNC && trap != syscall.SYS_FDATASYNC || syscall.Fstat(int(fd), &stat) != nil {
		return false
	}
	kind := stat.Mode & syscall.S_IFMT
	return kind == syscall.S_IFREG || kind == syscall.S_IFDIR
}

// Numbers that package syscall lacks, and that every architecture shares.
const (
	Openat2    = 437
	Faccessat2 = 439
	Fchmodat2  = 452
)

// The commands of fcntl for locks that belong to an open file, rather than to a process.
const (
	OFDGetLock     = 36
	OFDSetLock     = 37
	OFDSetLockWait = 38
)

// IsLockCommand reports whether a command of fcntl is about locks.
func IsLockCommand(command int) bool {
	return command >= syscall.F_GETLK && command <= syscall.F_SETLKW || command >= OFDGetLock && command <= OFDSetLockWait
}
