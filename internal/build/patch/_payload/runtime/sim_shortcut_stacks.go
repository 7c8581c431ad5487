package runtime

// simMaxKeptStack bounds the memory that a dead goroutine holds on to.
const simMaxKeptStack = 64 << 10

// simKeepsStack lets a dead goroutine pass on a stack that has grown, since the
// next run would grow it again. The collector still frees all but a few dozen.
func simKeepsStack(gp *g) bool {
	size := gp.stack.hi - gp.stack.lo
	return simRunning && size > uintptr(startingStackSize) && size <= simMaxKeptStack
}
