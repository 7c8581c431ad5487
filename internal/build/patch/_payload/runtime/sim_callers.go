package runtime

// A test runs on the body's goroutine, on top of the engine's frames. Loggers
// count their callers, so the program sees that stack end where Go's would.

import (
	"internal/abi"
	"internal/runtime/sys"
)

// simUnwindProgram is a flag that Go leaves free. It marks a walk that the program asked for.
const simUnwindProgram unwindFlags = 1 << 7

func simUnwindFlags() unwindFlags {
	if simProgram() {
		return simUnwindProgram
	}
	return 0
}

// simEndAtTest makes goexit the caller of the frame that runs a test.
func simEndAtTest(u *unwinder) {
	if u.flags&simUnwindProgram != 0 && funcname(u.frame.fn) == "testing.tRunner" {
		u.frame.lr = abi.FuncPCABI0(goexit) + sys.PCQuantum
	}
}
