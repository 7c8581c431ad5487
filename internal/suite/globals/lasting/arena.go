package lasting

// #include <stdlib.h>
// static int calls;
// static int count(void) { return ++calls; }
import "C"

var arena = C.malloc(64)

// FreeArena may be called more than once.
func FreeArena() {
	C.free(arena)
	arena = nil
}

// Count counts its calls, in C's memory.
func Count() int { return int(C.count()) }
