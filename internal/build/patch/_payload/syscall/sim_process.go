package syscall

import "unsafe"

// RacelabProcess is set by racelab's package process, which documents it.
var RacelabProcess interface {
	Getenv(key string) (string, bool)
	Setenv(key, value string) error
	Unsetenv(key string) error
	Clearenv()
	Environ() []string

	Getpid() int
	Getppid() int
	Kill(pid int, sig Signal) (simulated bool, err Errno)

	SetDeadline(fd uintptr, mode int, after int64)
	Expired(fd uintptr, mode int) bool
	AwaitFile(fd uintptr, mode int, unlock func())

	Replace(trap, a1, a2 uintptr) (replaced bool, err Errno)
	Called(trap uintptr, args [5]uintptr, result uintptr, out unsafe.Pointer)
}
