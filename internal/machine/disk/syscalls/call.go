//go:build linux && (amd64 || arm64)

package syscalls

import (
	"slices"
	"unsafe"

	"github.com/racelab/racelab/internal/build/rt"
)

// spec describes a system call.
type spec struct {
	effect      effect
	descriptors []int     // the arguments that are; with one, call.file is never nil
	paths       []pathArg // the arguments that are
	serve       func(*call) (int64, error)

	// concerns, if set, stands in for descriptors and paths in saying whether the call is a disk's.
	concerns func(*call) bool
}

// effect is what a call means to other goroutines, and to a power loss.
type effect uint8

const (
	none    effect = iota // so it is no scheduling point
	looks                 // it changes nothing that another descriptor shows
	locks                 // it changes what a process holds, and nothing on the disk
	changes               // it changes or syncs the disk
)

// pathArg says which arguments hold a path, and the descriptor of the folder that it starts from.
type pathArg struct{ folder, path int }

// noFolder is the folder of a call that always starts from the working directory.
const noFolder = -1

// call is a system call in progress.
type call struct {
	rt.Syscall
	k       *kernel
	spec    *spec
	file    *openFile
	targets [2]target // of spec.paths
}

func (c *call) concernsDisk() bool {
	if c.spec.concerns != nil {
		return c.spec.concerns(c)
	}
	ours := slices.ContainsFunc(c.spec.descriptors, func(i int) bool { return isSimulated(c.Args[i]) })
	for i, arg := range c.spec.paths {
		c.targets[i] = c.route(arg)
		ours = ours || c.targets[i].disk != nil || c.targets[i].err != nil
	}
	return ours
}

// int returns an argument that is a C int.
func (c *call) int(i int) int { return int(int32(c.Args[i])) }

// long returns an argument that is an offset or a size.
func (c *call) long(i int) int64 { return int64(c.Args[i]) }

// nullPointer is what the accessors below panic with.
type nullPointer struct{}

// pointer and the accessors built on it may point into the caller's stack. Their
// results must stay in local variables, which the runtime corrects when the stack moves.
func (c *call) pointer(i int) unsafe.Pointer {
	if c.Args[i] == 0 {
		panic(nullPointer{})
	}
	return rt.Argument(c.Args[i], c.Low, c.High)
}

func pointee[T any](c *call, i int) *T { return (*T)(c.pointer(i)) }

// maxTransfer is the most that Linux reads or writes in one call.
const maxTransfer = 0x7ffff000

// buffer returns the bytes that an argument points to, and that the next one counts.
func (c *call) buffer(i int) []byte {
	if c.Args[i+1] == 0 {
		return nil
	}
	return unsafe.Slice(pointee[byte](c, i), min(c.Args[i+1], maxTransfer))
}

// text returns a copy of a C string.
//
//go:nocheckptr
func (c *call) text(i int) string {
	start, n := c.pointer(i), 0
	for *(*byte)(unsafe.Add(start, n)) != 0 {
		n++
	}
	return string(unsafe.Slice((*byte)(start), n))
}
