//go:build linux || darwin

package racelog

import (
	"os"
	"runtime/debug"
	"syscall"
)

func divertStderr(to *os.File) (undo func(), err error) {
	fd, err := syscall.Dup(syscall.Stderr)
	if err != nil {
		return nil, err
	}
	syscall.CloseOnExec(fd)
	original := os.NewFile(uintptr(fd), "stderr")
	if err := dup2(int(to.Fd()), syscall.Stderr); err != nil {
		_ = original.Close()
		return nil, err
	}
	_ = debug.SetCrashOutput(original, debug.CrashOptions{}) // a crash or a timeout must still be seen
	return func() {
		_ = dup2(fd, syscall.Stderr)
		_ = debug.SetCrashOutput(nil, debug.CrashOptions{})
		_ = original.Close()
	}, nil
}
