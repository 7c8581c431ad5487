package syscall

import (
	"internal/stringslite"
	_ "unsafe"
)

//go:linkname simStartUpPid runtime.simStartUpPid
func simStartUpPid(real int) int

var (
	// RacelabBorrowedPid is the pid that start-up was told, if that is not the real one.
	RacelabBorrowedPid int

	racelabPid          int    // the real one
	racelabBorrowedProc string // such as "/proc/123/"
)

func racelabStartUpPid(real int) int {
	pid := simStartUpPid(real)
	if pid != real && RacelabBorrowedPid == 0 {
		racelabPid, racelabBorrowedProc = real, "/"
		for n := pid; n > 0; n /= 10 {
			racelabBorrowedProc = string(rune('0'+n%10)) + racelabBorrowedProc
		}
		racelabBorrowedProc = "/proc/" + racelabBorrowedProc
		RacelabBorrowedPid = pid
	}
	return pid
}

// racelabRealPid aims at this process, or its group, what was aimed at the borrowed pid.
//
//go:nosplit
//go:norace
func racelabRealPid(pid int) int {
	switch pid {
	case RacelabBorrowedPid:
		return racelabPid
	case -RacelabBorrowedPid:
		return -racelabPid
	}
	return pid
}

func racelabRealProc(path string) string {
	if rest, ok := stringslite.CutPrefix(path, racelabBorrowedProc); ok {
		return "/proc/self/" + rest
	}
	return path
}
