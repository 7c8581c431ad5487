//go:build unix

package watchdog

import (
	"syscall"
	"time"
)

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // zero, on failure, only makes the watchdog less patient
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
