//go:build race

package netsim

import (
	"runtime"
	"unsafe"
)

// The detector does not see what happens inside an operation, so these tell it
// about the caller's buffer, as the system calls do.

func raceFilled(p []byte) { runtime.RaceWriteRange(unsafe.Pointer(unsafe.SliceData(p)), len(p)) }
func raceSent(p []byte)   { runtime.RaceReadRange(unsafe.Pointer(unsafe.SliceData(p)), len(p)) }
