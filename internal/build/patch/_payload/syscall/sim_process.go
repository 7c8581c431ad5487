package syscall

import "runtime"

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
}

// RacelabSeesCalls is true where the engine hears of system calls, so that package os need not tell it of paths.
const RacelabSeesCalls = runtime.GOOS == "linux"

// RacelabOwnsStream reports whether fd is a standard stream that the engine answers for.
func RacelabOwnsStream(fd int) bool { return RacelabSeesCalls && uint(fd) <= 2 && simProgram() }
