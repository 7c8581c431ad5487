// Package native has cgo, and depends on assembly.
package native

// static int twice(int n) { return 2 * n; }
import "C"

func Twice(n int) int { return int(C.twice(C.int(n))) }
