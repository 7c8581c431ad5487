package syscall

import _ "unsafe"

//go:linkname simDiverts runtime.simDiverts
func simDiverts() bool

//go:linkname simSyscall runtime.simSyscall
func simSyscall(trap, a1, a2, a3, a4, a5, a6 uintptr) (done bool, b1, b2, b3, b4, b5, b6 uintptr)
