package syscall

// Libraries reach the kernel through Syscall, and golang.org/x/sys/unix does too.

import (
	"runtime"
	"unsafe"
)

// RacelabKernel is set by racelab's package syscalls, which documents it.
var RacelabKernel interface {
	InWorld(call runtime.SimSyscall, frame unsafe.Pointer) runtime.SimSyscall
	Outside(call runtime.SimSyscall) runtime.SimSyscall
	Starting()
}

// RacelabConfined says that RacelabKernel hears of calls from outside a world too.
var RacelabConfined bool

//go:linkname simMayDivert runtime.simMayDivert
func simMayDivert() bool

//go:linkname simSchedules runtime.simSchedules
func simSchedules() bool

//go:linkname simStack runtime.simStack
func simStack() (low, high uintptr)

//go:linkname simMoved runtime.simMoved
func simMoved(addr, low, high uintptr) uintptr

//go:linkname simNoteMapping runtime.simNoteMapping
func simNoteMapping(start, length uintptr, private bool)

//go:nosplit
//go:norace
func racelabDiverts() bool {
	return RacelabKernel != nil && (RacelabConfined || simActive()) && simMayDivert()
}

// racelabServe is given the stack's bounds from before anything could move it.
//
//go:noinline
//go:norace
func racelabServe(low, high uintptr, blocks bool, trap, a1, a2, a3, a4, a5, a6 uintptr) (r1, r2 uintptr, err Errno) {
	c := runtime.SimSyscall{Trap: trap, Args: [6]uintptr{a1, a2, a3, a4, a5, a6}, Low: low, High: high}
	inWorld := simSchedules()
	runtime.SimEnter()
	if inWorld {
		c = RacelabKernel.InWorld(c, runtime.SimFrame())
	} else {
		c = RacelabKernel.Outside(c)
	}
	runtime.SimLeave()
	if c.Done {
		// The second result is a register that held an argument, and that Linux leaves alone.
		if c.Errno == 0 {
			if r2 = a2; runtime.GOARCH == "amd64" {
				r2 = a3
			}
		}
		return c.Result, r2, Errno(c.Errno)
	}
	r1, r2, err = racelabPerform(&c, blocks)
	racelabNoteMapping(trap, a1, a2, a3, a4, r1, err)
	if c.Then != nil {
		runtime.SimEnter()
		r1 = c.Then(r1, uintptr(err))
		runtime.SimLeave()
	}
	return r1, r2, err
}

// racelabPerform corrects the arguments, after which nothing can move the stack.
//
//go:nosplit
//go:norace
func racelabPerform(c *runtime.SimSyscall, blocks bool) (r1, r2 uintptr, err Errno) {
	a := &c.Args
	for i := range a {
		if !c.Replaced[i] {
			a[i] = simMoved(a[i], c.Low, c.High)
		}
	}
	if blocks {
		runtime_entersyscall()
		r1, r2, err = RawSyscall6(c.Trap, a[0], a[1], a[2], a[3], a[4], a[5])
		runtime_exitsyscall()
		return
	}
	runtime.SimEnter()
	r1, r2, err = RawSyscall6(c.Trap, a[0], a[1], a[2], a[3], a[4], a[5])
	runtime.SimLeave()
	return
}

//go:nosplit
//go:norace
func racelabNoteMapping(trap, a1, a2, a3, a4, result uintptr, err Errno) {
	if err != 0 {
		return
	}
	switch trap {
	case SYS_MMAP:
		simNoteMapping(result, a2, a3&PROT_WRITE != 0 && a4&(MAP_ANON|MAP_PRIVATE) == MAP_ANON|MAP_PRIVATE)
	case SYS_MUNMAP, SYS_MREMAP, SYS_MPROTECT:
		simNoteMapping(a1, a2, false)
	}
}

// These two stand in for the functions of x/sys/unix that enter the kernel by themselves.

// The calls that racelabNoError gets take no pointers, so the stack may grow.
//
//go:linkname racelabNoError
//go:norace
func racelabNoError(trap, a1, a2, a3 uintptr) (r1, r2 uintptr) {
	r1, r2, err := Syscall(trap, a1, a2, a3)
	if err != 0 {
		r1 = -uintptr(err)
	}
	return r1, r2
}

//go:linkname racelabRawNoError
//go:nosplit
//go:norace
func racelabRawNoError(trap, a1, a2, a3 uintptr) (r1, r2 uintptr) {
	r1, r2, err := RawSyscall6(trap, a1, a2, a3, 0, 0, 0)
	if err != 0 {
		r1 = -uintptr(err)
	}
	return r1, r2
}

func racelabStarting() {
	if racelabDiverts() {
		runtime.SimEnter()
		RacelabKernel.Starting()
		runtime.SimLeave()
	}
}
