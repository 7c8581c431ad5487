package syscall

// Libraries reach the kernel through Syscall, and golang.org/x/sys/unix does too.

import "unsafe"

// RacelabCalls says, by number, which system calls RacelabProcess hears of.
var RacelabCalls [512]struct {
	Replace bool  // before the call, which takes no pointer
	Report  bool  // after it has succeeded
	Always  bool  // even if the engine made it
	Out     uint8 // the argument that points to its result: 1, 2, or 0 for none
}

//go:nosplit
//go:norace
func racelabReplaces(trap uintptr) bool {
	return trap < uintptr(len(RacelabCalls)) && RacelabCalls[trap].Replace && simProgram()
}

// racelabReport must not grow the stack while an address in it is still an integer.
//
//go:nosplit
//go:norace
func racelabReport(trap, a1, a2, a3, a4, a5, result uintptr, err Errno) {
	if err != 0 || trap >= uintptr(len(RacelabCalls)) {
		return
	}
	call := &RacelabCalls[trap]
	if !call.Report || !simProgram() && !(call.Always && simActive()) {
		return
	}
	var out unsafe.Pointer
	switch call.Out {
	case 1:
		out = *(*unsafe.Pointer)(unsafe.Pointer(&a1))
	case 2:
		out = *(*unsafe.Pointer)(unsafe.Pointer(&a2))
	}
	RacelabProcess.Called(trap, [5]uintptr{a1, a2, a3, a4, a5}, result, out)
}
