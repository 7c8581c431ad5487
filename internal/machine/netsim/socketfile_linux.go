package netsim

import "syscall"

func makeSocketFile(path string) error { return syscall.Mknod(path, syscall.S_IFSOCK|0o777, 0) }
