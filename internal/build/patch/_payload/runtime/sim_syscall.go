package runtime

// How the engine takes over a system call.
//
// A call's arguments are plain numbers, though some point into the caller's
// stack. That is why package syscall never lets the stack move. The engine does
// move it, so the call carries the stack's old bounds, by which those are corrected.

import "unsafe"

type SimSyscall struct {
	Trap          uintptr
	Args          [6]uintptr
	Low, High     uintptr
	Replaced      [6]bool
	Done          bool
	Result, Errno uintptr
	Then          func(result, errno uintptr) uintptr
}

// simMayDivert is false in the engine, between entersyscall and exitsyscall, in a signal handler and after a fork.
//
//go:linkname simMayDivert
//go:nosplit
func simMayDivert() bool {
	gp := getg()
	return gp.simQuiet == 0 && gp.syscallsp == 0 && gp.m.locks == 0 && gp == gp.m.curg
}

// simSchedules reports whether the caller can lose the token. A callback from C cannot.
//
//go:linkname simSchedules
func simSchedules() bool { return simIn(getg()) && getg().lockedm == 0 }

//go:linkname simStack
//go:nosplit
func simStack() (low, high uintptr) { return getg().stack.lo, getg().stack.hi }

//go:linkname simMoved
//go:nosplit
func simMoved(addr, low, high uintptr) uintptr {
	if addr-low < high-low {
		return addr + getg().stack.hi - high
	}
	return addr
}

// SimArgument must not be inlined into code that can be preempted.
//
//go:nosplit
//go:noinline
func SimArgument(addr, low, high uintptr) unsafe.Pointer {
	addr = simMoved(addr, low, high)
	return *(*unsafe.Pointer)(unsafe.Pointer(&addr))
}

func simMemoryFault(bus bool) {
	if bus {
		simPanic(SimFatal("fault (SIGBUS): the program touched a mapping past the end of its file"))
	}
	simPanic(SimFatal("fault (SIGSEGV): the program touched memory that is not mapped, or wrote to a read-only mapping"))
}
