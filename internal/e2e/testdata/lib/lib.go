// Package lib stands for a dependency of the module under test.
package lib

import "sync/atomic"

// Increment loses updates: it is two atomic operations, not one.
func Increment(n *int64) { atomic.StoreInt64(n, atomic.LoadInt64(n)+1) }
