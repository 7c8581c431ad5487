package process

import (
	"syscall"

	"github.com/racelab/racelab/internal/build/rt"
)

// NoteDuplicate hears of a new descriptor that stands for a stream. The caller is inside Enter.
func NoteDuplicate(fd uintptr, of Stream) {
	ps, p := enter()
	defer rt.Leave()
	ps.files.add(fd, &descriptor{owner: p, id: identify(fd), stream: of, lasting: callers().inOnce})
}

// These two are called outside Enter, so package syscalls serves them.

func writeStream(fd int, text []byte) (n int, err error) {
	for first := true; err == nil && (first || n < len(text)); first = false {
		var more int
		more, err = syscall.Write(fd, text[n:])
		n += max(more, 0)
	}
	return n, err
}

func closeStream(fd int) error { return syscall.Close(fd) }
