package runtime

// Thousands of goroutines do not fit in the processor's caches. These hints change no behaviour.

import (
	"internal/runtime/sys"
	"unsafe"
)

// simPrefetch starts to load memory into the cache. The address may be stale.
//
//go:noinline
func simPrefetch(addr, size uintptr) {
	for end := addr + size; addr < end; addr += 64 {
		sys.Prefetch(addr)
	}
}

// simPrefetchGoroutine does so for what resuming a goroutine reads first.
//
//go:noinline
func simPrefetchGoroutine(gp, sp uintptr) {
	sys.Prefetch(gp + unsafe.Offsetof(g{}.bubble))
	simPrefetch(gp, unsafe.Offsetof(g{}.lockedm)+8)
	simPrefetch(sp-64, 640)
}
