package runtime

import "internal/runtime/atomic"

// simSwap exists only for amd64. The caller has seen simUnwatched, and cannot
// have been preempted since.
func simSwap(next *g)

// simWatched is set while SimAbandon may look at a task from another thread.
var simWatched atomic.Bool

// simUnwatched reports that no other thread can be looking at a goroutine's
// status, so that a switch needs no atomic instruction. The collector, the tracer
// and a goroutine profile stop the world before they start, and SimAbandon gives notice.
//
//go:nosplit
func simUnwatched() bool {
	return gcphase == _GCoff && !traceEnabled() && !goroutineProfile.active && !simWatched.Load()
}

// simSwapGrace is ample time, in nanoseconds, for a swap that is under way to finish.
const simSwapGrace = 10e6

func simWatch() {
	simWatched.Store(true)
	timeSleep(simSwapGrace)
}
