//go:build unix && !linux

package netsim

import "syscall"

// makeSocketFile binds a socket that never listens, since only root may call mknod here.
func makeSocketFile(path string) error {
	fd, err := syscall.Socket(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return err
	}
	defer func() { _ = syscall.Close(fd) }()
	if err := syscall.Bind(fd, &syscall.SockaddrUnix{Name: path}); err != syscall.EADDRINUSE {
		return err
	}
	return syscall.EEXIST
}
