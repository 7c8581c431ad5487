//go:build !linux

package process

import "os"

// Elsewhere than on Linux, libraries do not reach the kernel through one function.
// So no bare descriptor or mapping is ever recorded, and there is no /proc.

type fileID struct{}

func writeStream(int, []byte) (int, error) { return 0, nil }
func closeStream(int) error                { return nil }

func (mapping) blank()                {}
func (mapping) unmap()                {}
func (*descriptor) blank(uintptr)     {}
func (*descriptor) unlock(uintptr)    {}
func (*descriptor) closeBare(uintptr) {}

func (osHooks) Invent(string) (*os.File, []string) { return nil, nil }
