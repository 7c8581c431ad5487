package runtime

// Hints that the engine gives. They do nothing unless a short cut fills them in.

import "unsafe"

func SimPrefetch(addr, size uintptr) {}

func SimPrefetchGoroutine(gp, sp uintptr) {}

func SimStack(gp unsafe.Pointer) (sp uintptr) { return }
