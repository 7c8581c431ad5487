//go:build unix

package netsim

import "syscall"

// fileID tells socket files apart. It is zero for any other kind of file.
type fileID struct{ device, inode uint64 }

func identify(path string) (fileID, error) {
	var s syscall.Stat_t
	if err := syscall.Stat(path, &s); err != nil || s.Mode&syscall.S_IFMT != syscall.S_IFSOCK {
		return fileID{}, err
	}
	return fileID{uint64(s.Dev), s.Ino}, nil
}

func mayWrite(path string) error {
	const write = 2 // W_OK
	return syscall.Access(path, write)
}
