//go:build !racelab

package rt

import "unsafe"

// Syscall is a system call. Unless the engine sets Done, the kernel gets it, with the Args that it then has.
type Syscall struct {
	Trap          uintptr
	Args          [6]uintptr
	Low, High     uintptr // where the caller's stack was when it made the call
	Replaced      [6]bool // the engine has set these Args, so they never point into that stack
	Done          bool
	Result, Errno uintptr

	// Then, if set, hears the kernel's answer inside Enter, and returns the result for the program.
	Then func(result, errno uintptr) uintptr
}

// Argument returns what one of a call's Args points to, although the stack may
// have moved. The result may point into the stack, so it must not be stored on the heap.
func Argument(addr, low, high uintptr) unsafe.Pointer { return absent[unsafe.Pointer]() }
