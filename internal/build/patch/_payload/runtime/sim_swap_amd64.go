package runtime

// simSwap suspends the caller, and goes on with a goroutine that has its thread and status already.
// Unlike mcall it ends in a return, so the processor goes on predicting those that follow.
//
//go:noescape
func simSwap(to *g)
