//go:build linux && (amd64 || arm64)

package syscalls

import (
	"cmp"
	"errors"
	"runtime/debug"
	"strings"
	"syscall"
	"unsafe"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/machine/layer"
	"github.com/racelab/racelab/internal/machine/process"
)

// call is a system call in progress.
type call struct {
	rt.Syscall
	row *row
	w   *sched.World // nil outside a world

	given  [][]byte       // what the real kernel has been given in place of the program's paths
	stream process.Stream // that the first descriptor stood for, if any

	// For the disks.
	k       *kernel // nil unless the run has one
	file    *openFile
	targets [2]target // of row.paths
}

// finish ends the call without the kernel.
func (c *call) finish(result int64, err error) {
	if refusal, is := errors.AsType[layer.Refusal](err); is {
		refuse(c.w, string(refusal))
		err = syscall.EROFS
	}
	c.Done, c.Result = true, uintptr(result)
	if err != nil {
		errno, _ := errors.AsType[syscall.Errno](err)
		c.Result, c.Errno = ^uintptr(0), uintptr(cmp.Or(errno, syscall.EIO))
	}
}

// catchFaults turns a fault in the program's memory into EFAULT, as the kernel does.
func (c *call) catchFaults(serve func(*call)) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		switch value := recover().(type) {
		case nil:
		case interface{ Addr() uintptr }, nullPointer:
			c.finish(0, syscall.EFAULT)
		default:
			panic(value)
		}
	}()
	serve(c)
}

// then has f called if the kernel's call succeeds. It may change the result.
func (c *call) then(f func(result uintptr) uintptr) {
	earlier := c.Then
	c.Then = func(result, errno uintptr) uintptr {
		if earlier != nil {
			result = earlier(result, errno)
		}
		if errno == 0 {
			result = f(result)
		}
		return result
	}
}

// note is then for an f that leaves the result alone.
func (c *call) note(f func(result uintptr)) {
	c.then(func(result uintptr) uintptr {
		f(result)
		return result
	})
}

// replace gives the kernel another argument.
func (c *call) replace(i int, value uintptr) { c.Args[i], c.Replaced[i] = value, true }

// give is replace for an argument that points to bytes.
func (c *call) give(i int, data []byte) {
	c.given = append(c.given, data)
	c.replace(i, uintptr(unsafe.Pointer(&data[0])))
	c.note(func(uintptr) { c.given = nil }) // which keeps them alive until then
}

// redirect gives the real kernel another, absolute path.
func (c *call) redirect(arg pathArg, name string) { c.give(arg.path, append([]byte(name), 0)) }

// pathAt returns a path argument, and the descriptor from which it starts: the
// caller's own for its working directory, unless that is the real process's.
func (c *call) pathAt(arg pathArg) (folder int, name string) {
	folder, name = atWorkingDirectory, c.pathText(arg)
	if arg.folder != noFolder {
		folder = c.int(arg.folder)
	}
	if rest, ok := strings.CutPrefix(name, "/proc/self/cwd/"); ok {
		folder, name = atWorkingDirectory, "./"+rest
	}
	if folder == atWorkingDirectory {
		folder = c.workingFolder()
	}
	return folder, name
}

func (c *call) pathText(arg pathArg) string {
	if c.Args[arg.path] == 0 {
		return ""
	}
	return c.text(arg.path)
}

func (c *call) workingFolder() int {
	if c.w != nil {
		if own := process.WorkingFolder(); own != 0 {
			return own
		}
	}
	return atWorkingDirectory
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
	if c.Replaced[i] {
		return rt.Argument(c.Args[i], 0, 0)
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
