//go:build linux || darwin || freebsd || netbsd || openbsd || dragonfly

package twin

import (
	"errors"
	"os"
	"syscall"
	"time"
)

// become replaces this process. The twin is its own os.Args[0], so that what
// it starts again (fuzz workers, helper processes) needs no second handover.
func become(path string, args []string) error {
	for tries := 0; ; tries++ {
		err := syscall.Exec(path, append([]string{path}, args...), os.Environ())
		if !errors.Is(err, syscall.ETXTBSY) || tries == 100 {
			return err
		}
		time.Sleep(10 * time.Millisecond)
	}
}

// tryLock returns no unlock function if another process has the lock. A lock dies with its process.
func tryLock(path string) (unlock func(), err error) {
	f, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o666)
	if err != nil {
		return nil, err
	}
	release := func() { _ = f.Close() }
	if errors.Is(syscall.Flock(int(f.Fd()), syscall.LOCK_EX|syscall.LOCK_NB), syscall.EWOULDBLOCK) {
		release()
		return nil, nil
	}
	// On a file system without locks, builders repeat each other's work.
	return release, nil
}

// pin marks a binary as running for as long as this process lives.
func pin(path string) {
	if fd, err := syscall.Open(path, syscall.O_RDONLY|syscall.O_CLOEXEC, 0); err == nil {
		_ = syscall.Flock(fd, syscall.LOCK_SH|syscall.LOCK_NB)
	}
}

func pinned(path string) bool {
	f, err := os.Open(path)
	if err != nil {
		return false
	}
	defer func() { _ = f.Close() }()
	return errors.Is(syscall.Flock(int(f.Fd()), syscall.LOCK_EX|syscall.LOCK_NB), syscall.EWOULDBLOCK)
}
