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
}

// simDiverts is false between entersyscall and exitsyscall, and in a signal handler.
//
//go:linkname simDiverts
//go:nosplit
func simDiverts() bool {
	gp := getg()
	return simIn(gp) && (Sim.Rules >= 2 || Sim.Syscall != nil) && gp.simQuiet == 0 && gp.syscallsp == 0 && gp.m.locks == 0 && gp.lockedm == 0
}

// simSyscall returns a result and an errno if the call is done, and else the arguments for the kernel.
//
//go:linkname simSyscall
//go:nosplit
func simSyscall(trap, a1, a2, a3, a4, a5, a6 uintptr) (done bool, b1, b2, b3, b4, b5, b6 uintptr) {
	s := getg().stack
	return simServeSyscall(s.lo, s.hi, trap, a1, a2, a3, a4, a5, a6)
}

//go:noinline
func simServeSyscall(low, high, trap, a1, a2, a3, a4, a5, a6 uintptr) (done bool, b1, b2, b3, b4, b5, b6 uintptr) {
	c := SimSyscall{Trap: trap, Args: [6]uintptr{a1, a2, a3, a4, a5, a6}, Low: low, High: high}
	simCall(simCallSyscall, unsafe.Pointer(&c), 0)
	if Sim.Syscall != nil {
		SimEnter()
		c = Sim.Syscall(c)
		SimLeave()
	}
	if c.Done {
		return true, c.Result, c.Errno, 0, 0, 0, 0
	}
	for i := range c.Args { // nothing from here on can move the stack
		if !c.Replaced[i] {
			c.Args[i] = simMoved(c.Args[i], low, high)
		}
	}
	return false, c.Args[0], c.Args[1], c.Args[2], c.Args[3], c.Args[4], c.Args[5]
}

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
