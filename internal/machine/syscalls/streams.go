//go:build linux && (amd64 || arm64)

package syscalls

import (
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"
	"unsafe"

	"github.com/racelab/racelab/internal/machine/process"
)

// This file gives each process descriptors 0 to 2 of its own. The body's streams are the real
// ones. A node's writes are printed, and for all else its streams are the null device.

const numStreams = 3

// nullDevice is -1 if there is none, to which the kernel answers EBADF.
var nullDevice = sync.OnceValue(func() int {
	fd, _ := syscall.Open(os.DevNull, syscall.O_RDWR|syscall.O_CLOEXEC, 0)
	return fd
})

// leadOf returns where any descriptor leads.
func leadOf(fd int) process.Lead {
	if uint(fd) < numStreams {
		return process.Current().Lead(fd)
	}
	if stream := process.DuplicateOf(uintptr(fd)); stream != 0 {
		return process.Lead{Stream: stream}
	}
	return process.Lead{Held: fd}
}

func realDescriptor(stream process.Stream) int { return int(stream - process.Stdin) }

// descriptorFor returns what the kernel or a disk is to get for a lead.
func descriptorFor(c *call, lead process.Lead) int {
	switch {
	case lead == process.Lead{}:
		return -1
	case lead.Stream == 0:
		return lead.Held
	case c.w.Running().Life() != nil:
		return nullDevice()
	}
	return realDescriptor(lead.Stream)
}

func followStreams(c *call) {
	r := c.row
	if r.descriptors != nil {
		c.stream = leadOf(c.int(r.descriptors[0])).Stream
	}
	if r.streams != nil {
		r.streams(c)
	}
	for _, i := range r.descriptors {
		if fd := c.int(i); uint(fd) < numStreams && !c.Done && !c.Replaced[i] {
			lead := leadOf(fd)
			c.replace(i, uintptr(descriptorFor(c, lead)))
			if lead.Held != 0 && r.point == acts {
				c.note(func(uintptr) { c.w.FileUsed() }) // it may be a pipe, which package os does not know
			}
		}
	}
}

func printText(c *call) {
	if c.stream == 0 || c.stream == process.Stdin {
		return
	}
	var text []byte
	if c.Trap == syscall.SYS_WRITE {
		text = slices.Clone(c.buffer(1))
	} else {
		vectors, _, _ := c.vectors() // the kernel gives the error
		for _, v := range vectors {
			text = append(text, unsafe.Slice(v.Base, v.Len)...)
		}
	}
	if process.Print(c.stream, text) {
		c.finish(int64(len(text)), nil)
	} else {
		c.replace(0, uintptr(realDescriptor(c.stream)))
	}
}

// failOnNode is for the calls that would print a node's text without showing it.
func failOnNode(err syscall.Errno) func(*call) {
	return func(c *call) {
		if c.stream != 0 && c.w.Running().Life() != nil {
			c.finish(0, err)
		}
	}
}

// setLead closes what a stream led to.
func setLead(c *call, fd int, to process.Lead) {
	p := process.ToChange()
	switch held := p.Lead(fd).Held; {
	case isSimulated(uintptr(held)):
		c.k.close(held - firstDescriptor)
	case held != 0:
		_ = syscall.Close(held) // as dup2 does, it keeps any error to itself
		process.NoteClosed(uintptr(held))
		c.w.FileUsed()
	}
	p.SetLead(fd, to)
}

func closeStream(c *call) {
	switch fd := c.int(0); {
	case uint(fd) >= numStreams:
	case leadOf(fd) == process.Lead{}:
		c.finish(0, syscall.EBADF)
	default:
		setLead(c, fd, process.Lead{})
		c.finish(0, nil)
	}
}

// replaceStream is dup2 or dup3 onto a stream.
func replaceStream(c *call) {
	fd, lead := c.int(1), leadOf(c.int(0))
	switch {
	case uint(fd) >= numStreams:
		return
	case fd == c.int(0) && c.Trap == syscall.SYS_DUP3:
		c.finish(0, syscall.EINVAL)
		return
	case lead.Stream != 0:
	case lead.Held == 0, isSimulated(uintptr(lead.Held)) && (c.k == nil || c.k.fileOf(uintptr(lead.Held)) == nil):
		c.finish(0, syscall.EBADF)
		return
	case isSimulated(uintptr(lead.Held)) && fd == syscall.Stdin:
		return // to be refused: a crash in a read would leave os.Stdin locked
	case isSimulated(uintptr(lead.Held)):
		lead.Held = int(c.k.newDescriptor(c.k.fileOf(uintptr(lead.Held)), false))
	default:
		held, err := duplicate(lead.Held)
		if err != nil {
			c.finish(0, err)
			return
		}
		lead.Held = held
		process.Hold(held, process.ToChange())
	}
	setLead(c, fd, lead)
	c.finish(int64(fd), nil)
}

func duplicate(fd int) (int, error) {
	other, _, errno := syscall.Syscall(syscall.SYS_FCNTL, uintptr(fd), syscall.F_DUPFD_CLOEXEC, numStreams)
	if errno != 0 {
		return 0, errno
	}
	return int(other), nil
}

// openStream takes the opening of a stream's name for dup. So O_TRUNC cannot empty the file of go test's output.
func openStream(c *call) {
	_, name := c.pathAt(c.row.paths[0])
	if !strings.HasPrefix(name, "/dev/") && !strings.HasPrefix(name, "/proc/self/fd/") {
		return
	}
	fd := slices.Index([]string{
		"/dev/stdin", "/dev/stdout", "/dev/stderr", "/dev/fd/0", "/dev/fd/1", "/dev/fd/2", "/proc/self/fd/0", "/proc/self/fd/1", "/proc/self/fd/2",
	}, name)
	if fd < 0 {
		return
	}
	lead := leadOf(fd % numStreams)
	if isSimulated(uintptr(lead.Held)) {
		c.finish(c.k.newDescriptor(c.k.fileOf(uintptr(lead.Held)), true), nil)
		return
	}
	other, err := duplicate(descriptorFor(c, lead))
	if err != nil {
		c.finish(0, syscall.ENOENT)
		return
	}
	c.stream = lead.Stream
	noteNew(c, uintptr(other))
	c.finish(int64(other), nil)
}
