//go:build racelab

package process

import "syscall"

func watchSystemCalls() {
	calls := &syscall.RacelabCalls
	calls[syscall.SYS_KILL].Replace = true
	calls[syscall.SYS_FLOCK].Replace = true
	calls[syscall.SYS_MUNMAP].Replace = true
	for _, trap := range append(openingCalls(), syscall.SYS_MMAP, syscall.SYS_MREMAP, syscall.SYS_FLOCK) {
		calls[trap].Report = true
	}
	for _, trap := range []uintptr{syscall.SYS_CLOSE, syscall.SYS_MUNMAP} {
		calls[trap].Report, calls[trap].Always = true, true
	}
	for trap, out := range map[uintptr]uint8{syscall.SYS_SYSINFO: 1, syscall.SYS_GETRUSAGE: 2, syscall.SYS_STATFS: 2, syscall.SYS_FSTATFS: 2} {
		calls[trap].Report, calls[trap].Out = true, out
	}
}
