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

// A pipe is a pair of sockets, which also take recv and send, with their flags.
type pipe struct{ r, w int }

// pipePool needs no lock, since worlds run one at a time.
type pipePool struct {
	all, idle []pipe
	ended     *pipe // reads as end of file
}

var (
	pipes   pipePool
	scratch [rawChunk]byte
)

func openPipe() (pipe, error) {
	fds, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return pipe{}, os.NewSyscallError("socketpair", err)
	}
	p := pipe{fds[0], fds[1]}
	syscall.CloseOnExec(p.r)
	syscall.CloseOnExec(p.w)
	return p, errors.Join(syscall.SetNonblock(p.r, true), syscall.SetNonblock(p.w, true),
		syscall.SetsockoptInt(p.w, syscall.SOL_SOCKET, syscall.SO_SNDBUF, rawBuffer))
}

func (pool *pipePool) borrow() (pipe, error) {
	if last := len(pool.idle) - 1; last >= 0 {
		p := pool.idle[last]
		pool.idle = pool.idle[:last]
		return p, nil
	}
	p, err := openPipe()
	if err == nil {
		pool.all = append(pool.all, p)
	}
	return p, err
}

func (pool *pipePool) giveBack(p pipe) { pool.idle = append(pool.idle, p) }

// endOfFile returns a descriptor that has nothing more to read.
func (pool *pipePool) endOfFile() (int, error) {
	if pool.ended == nil {
		p, err := openPipe()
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
	if len(pipes.idle) == len(pipes.all) {
		return
	}
	for _, p := range pipes.all {
		p.drain(nil)
	}
	pipes.idle = append(pipes.idle[:0], pipes.all...)
}
