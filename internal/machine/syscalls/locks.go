//go:build linux && (amd64 || arm64)

package syscalls

import (
	"io"
	"math"
	"syscall"

	"github.com/racelab/racelab/internal/machine/disk/content"
	"github.com/racelab/racelab/internal/machine/disk/filelock"
)

// The commands of fcntl for locks that belong to an open file, rather than to a process.
const (
	ofdGetLock     = 36
	ofdSetLockWait = 38
)

func isLockCommand(command int) bool {
	return command >= syscall.F_GETLK && command <= syscall.F_SETLKW || command >= ofdGetLock && command <= ofdSetLockWait
}

func (c *call) flock() (int64, error) {
	want := filelock.Lock{Range: content.Everything, Owner: c.file.owner}
	switch c.int(1) &^ syscall.LOCK_NB {
	case syscall.LOCK_SH:
		want.Mode = filelock.Shared
	case syscall.LOCK_EX:
		want.Mode = filelock.Exclusive
	case syscall.LOCK_UN:
	default:
		return 0, syscall.EINVAL
	}
	// Linux converts a lock by dropping it first.
	c.file.inode.Flocks.Release(want.Owner)
	c.k.wakeLockWaiters()
	return 0, c.acquire(&c.file.inode.Flocks, want, c.int(1)&syscall.LOCK_NB == 0)
}

// lockRange is fcntl with a command about locks.
func (c *call) lockRange() (int64, error) {
	f, command, request := c.file, c.int(1), pointee[syscall.Flock_t](c, 2)
	want, err := f.parseLock(*request)
	if err != nil {
		return 0, err
	}
	want.Owner = f.owner
	if command < ofdGetLock {
		want.Owner = lockOwner(c.k.caller())
	}
	switch {
	case command == syscall.F_GETLK || command == ofdGetLock:
		if want.Mode == filelock.Unlocked {
			return 0, syscall.EINVAL
		}
		request.Type = syscall.F_UNLCK
		if held, found := f.inode.Locks.Conflict(want); found {
			*request = describeLock(held)
		}
		return 0, nil
	case want.Mode == filelock.Shared && !f.readable(), want.Mode == filelock.Exclusive && !f.writable():
		return 0, syscall.EBADF
	}
	return 0, c.acquire(&f.inode.Locks, want, command == syscall.F_SETLKW || command == ofdSetLockWait)
}

func (f *openFile) parseLock(request syscall.Flock_t) (want filelock.Lock, err error) {
	start := request.Start
	switch request.Whence {
	case io.SeekStart:
	case io.SeekCurrent:
		start += f.offset
	case io.SeekEnd:
		start += f.inode.Data.Size()
	default:
		return want, syscall.EINVAL
	}
	want.Range = content.Range{From: min(start, start+request.Len), To: max(start, start+request.Len)}
	if request.Len == 0 {
		want.To = math.MaxInt64
	}
	switch request.Type {
	case syscall.F_RDLCK:
		want.Mode = filelock.Shared
	case syscall.F_WRLCK:
		want.Mode = filelock.Exclusive
	case syscall.F_UNLCK:
	default:
		err = syscall.EINVAL
	}
	if want.From < 0 {
		err = syscall.EINVAL
	}
	return want, err
}

// describeLock names no process, since a real id would differ between runs.
func describeLock(held filelock.Lock) syscall.Flock_t {
	answer := syscall.Flock_t{Type: syscall.F_RDLCK, Start: held.From, Pid: -1}
	if held.Mode == filelock.Exclusive {
		answer.Type = syscall.F_WRLCK
	}
	if held.To != math.MaxInt64 {
		answer.Len = held.To - held.From
	}
	return answer
}

func (c *call) acquire(table *filelock.Table, want filelock.Lock, wait bool) error {
	k := c.k
	for {
		if _, found := table.Conflict(want); !found {
			break
		}
		if !wait {
			return syscall.EAGAIN
		}
		k.lockWaiters = append(k.lockWaiters, k.w.Running())
		k.w.Park("a lock on " + c.file.path())
		if c.file.users == 0 { // closed meanwhile, so nothing would ever release the lock
			return syscall.EBADF
		}
	}
	table.Set(want)
	k.wakeLockWaiters()
	return nil
}

func (k *kernel) wakeLockWaiters() {
	for _, t := range k.lockWaiters {
		k.w.Wake(t)
	}
	k.lockWaiters = k.lockWaiters[:0]
}
