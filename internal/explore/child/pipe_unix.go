//go:build linux || darwin

package child

import (
	"os"
	"syscall"
)

// requestPipe has a child wait for its parent in the poller. A blocking read
// would keep a worker's only thread from its runs for up to 20 ms each time.
func requestPipe() *os.File {
	if !isChild {
		return os.Stdin
	}
	if err := syscall.SetNonblock(syscall.Stdin, true); err != nil {
		return os.Stdin
	}
	return os.NewFile(uintptr(syscall.Stdin), "stdin")
}
