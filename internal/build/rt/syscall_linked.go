//go:build racelab

package rt

import (
	"runtime"
	"unsafe"
)

// The names here are documented in syscall_stock.go.

type Syscall = runtime.SimSyscall

func Argument(addr, low, high uintptr) unsafe.Pointer { return runtime.SimArgument(addr, low, high) }
