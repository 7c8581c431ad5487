//go:build unix

package netsim

import (
	"errors"
	"os"
	"syscall"
)

const (
	rawChunk  = 4096     // fits in a pipe on every platform, so that all see the same boundaries
	rawBuffer = 32 << 10 // fixed, so that the machine's settings do not decide what one write takes
)

type pipe struct{ r, w int }

// pipePool holds pipes of one kind. Worlds run one at a time, so it needs no lock.
type pipePool struct {
	open      func() (pipe, error)
	all, idle []pipe
	ended     *pipe // reads as end of file
}

var (
	socketPairs = pipePool{open: openSocketPair} // these also take recv and send, with their flags
	plainPipes  = pipePool{open: openPipe}
	scratch     [rawChunk]byte
)

func (c *conn) pipes() *pipePool {
	if c.net.firstRules {
		return &plainPipes
	}
	return &socketPairs
}

func openPipe() (pipe, error) {
	var fds [2]int
	if err := syscall.Pipe(fds[:]); err != nil {
		return pipe{}, os.NewSyscallError("pipe", err)
	}
	return newPipe(fds)
}

func openSocketPair() (pipe, error) {
	fds, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return pipe{}, os.NewSyscallError("socketpair", err)
	}
	p, err := newPipe(fds)
	return p, errors.Join(err, syscall.SetsockoptInt(p.w, syscall.SOL_SOCKET, syscall.SO_SNDBUF, rawBuffer))
}

func newPipe(fds [2]int) (pipe, error) {
	syscall.CloseOnExec(fds[0])
	syscall.CloseOnExec(fds[1])
	return pipe{fds[0], fds[1]}, errors.Join(syscall.SetNonblock(fds[0], true), syscall.SetNonblock(fds[1], true))
}

func (pool *pipePool) borrow() (pipe, error) {
	if last := len(pool.idle) - 1; last >= 0 {
		p := pool.idle[last]
		pool.idle = pool.idle[:last]
		return p, nil
	}
	p, err := pool.open()
	if err == nil {
		pool.all = append(pool.all, p)
	}
	return p, err
}

func (pool *pipePool) giveBack(p pipe) { pool.idle = append(pool.idle, p) }

// endOfFile returns a descriptor that has nothing more to read.
func (pool *pipePool) endOfFile() (int, error) {
	if pool.ended == nil {
		p, err := pool.open()
		if err != nil {
			return 0, err
		}
		_ = syscall.Close(p.w) // nothing was written, so nothing can be lost
		pool.ended = &p
	}
	return pool.ended.r, nil
}

// drain appends what p holds to buf.
func (p pipe) drain(buf []byte) []byte {
	for {
		n, _ := syscall.Read(p.r, scratch[:])
		buf = append(buf, scratch[:max(n, 0)]...)
		if n < len(scratch) {
			return buf
		}
	}
}

// reclaimDescriptors takes back the pipes of goroutines that were killed in a call.
func reclaimDescriptors() {
	for _, pool := range []*pipePool{&socketPairs, &plainPipes} {
		if len(pool.idle) == len(pool.all) {
			continue
		}
		for _, p := range pool.all {
			p.drain(nil)
		}
		pool.idle = append(pool.idle[:0], pool.all...)
	}
}
