//go:build linux && (amd64 || arm64)

package syscalls

import (
	"syscall"

	"github.com/racelab/racelab/internal/machine/process"
)

// This file tells a process's record of the real descriptors, locks and mappings that end with it.

func noteNew(c *call, fd uintptr) {
	if c.stream != 0 {
		process.NoteDuplicate(fd, c.stream)
	} else {
		process.NoteOpened(fd)
	}
}

func noteOpened(c *call) { c.note(func(fd uintptr) { noteNew(c, fd) }) }

func noteClosed(c *call) { c.note(func(uintptr) { process.NoteClosed(c.Args[0]) }) }

// noteDuplicate is for fcntl.
func noteDuplicate(c *call) {
	if command := c.int(1); command == syscall.F_DUPFD || command == syscall.F_DUPFD_CLOEXEC {
		noteOpened(c)
	}
}

// noteReplaced is for dup2 and dup3.
func noteReplaced(c *call) {
	c.note(func(fd uintptr) {
		if c.stream != 0 || process.DuplicateOf(fd) != 0 {
			noteNew(c, fd)
		}
	})
}

// openReal takes the argument with the flags, which the mode follows.
func openReal(flags int) func(*call) {
	mask := masked(flags + 1)
	return func(c *call) {
		if c.int(flags)&(syscall.O_CREAT|openTemporary) != 0 {
			mask(c)
		}
		noteOpened(c)
	}
}

func awaitLock(c *call) {
	if done, errno := process.AwaitLock(c.Args[0], c.int(1)); done {
		c.finish(0, errorOf(errno))
		return
	}
	c.note(func(uintptr) { process.NoteUnlocked() })
}

func errorOf(errno syscall.Errno) error {
	if errno == 0 {
		return nil
	}
	return errno
}

func noteMemory(c *call) {
	if c.int(3)&syscall.MAP_FIXED == 0 {
		c.note(func(address uintptr) { process.NoteMemory(address, c.Args[1]) })
	}
}

func noteMapped(c *call) {
	if c.int(3)&syscall.MAP_FIXED == 0 {
		c.note(func(address uintptr) { process.NoteMapped(address, c.Args[1], c.Args[4]) })
	}
}

func noteRemapped(c *call) {
	c.note(func(address uintptr) { process.NoteRemapped(c.Args[0], address, c.Args[2]) })
}

func noteUnmapped(c *call) {
	if image := c.w.Image(); image != nil && image.Holds(c.Args[0]) {
		c.finish(0, nil) // what was mapped before the runs is there again for the next process
		return
	}
	c.note(func(uintptr) { process.NoteUnmapped(c.Args[0], c.Args[1]) })
}
