// Package lib stands for a dependency of the module under test.
package lib

import (
	"crypto/subtle"
	"sync/atomic"
)

// Increment loses updates: it is two atomic operations, not one.
func Increment(n *int64) { atomic.StoreInt64(n, atomic.LoadInt64(n)+1) }

// Same inlines a compiler intrinsic.
//
//go:noinline
func Same(a, b byte) bool { return subtle.ConstantTimeByteEq(a, b) == 1 }
