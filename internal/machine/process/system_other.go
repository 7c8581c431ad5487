//go:build !linux

package process

import (
	"os"
	"syscall"
	"unsafe"
)

// Elsewhere than on Linux, libraries do not reach the kernel through one function.
// So no bare descriptor or mapping is ever recorded, and there is no /proc.

type fileID struct{}

func watchSystemCalls()               {}
func realProcPath(name string) string { return name }

func (mapping) blank()                {}
func (mapping) unmap()                {}
func (*descriptor) blank(uintptr)     {}
func (*descriptor) unlock(uintptr)    {}
func (*descriptor) closeBare(uintptr) {}

func (osHooks) Invent(string) (*os.File, []string)                       { return nil, nil }
func (syscallHooks) Replace(_, _, _ uintptr) (bool, syscall.Errno)       { return false, 0 }
func (syscallHooks) Called(uintptr, [5]uintptr, uintptr, unsafe.Pointer) {}
