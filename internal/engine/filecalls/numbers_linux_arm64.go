package filecalls

import (
	"syscall"

	"github.com/racelab/racelab/internal/model/trace"
)

// Numbers that package syscall lacks, or names differently on each architecture.
const (
	Fstatat        = syscall.SYS_FSTATAT
	FanotifyMark   = 263
	NameToHandleAt = 264
	Syncfs         = 267
	Renameat2      = 276
	MemfdCreate    = 279
	CopyFileRange  = 285
	Preadv2        = 286
	Pwritev2       = 287
	Statx          = 291
)

func olderOp(uintptr) (op trace.Op, onFile bool) { return 0, false }
