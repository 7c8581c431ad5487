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

//go:linkname simNoteMapping runtime.simNoteMapping
func simNoteMapping(start, length uintptr, private bool)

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
	switch trap {
	case SYS_MMAP:
		simNoteMapping(result, a2, a3&PROT_WRITE != 0 && a4&(MAP_ANON|MAP_PRIVATE) == MAP_ANON|MAP_PRIVATE)
	case SYS_MUNMAP, SYS_MREMAP, SYS_MPROTECT:
		simNoteMapping(a1, a2, false)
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
