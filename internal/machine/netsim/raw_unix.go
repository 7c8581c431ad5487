//go:build unix

package netsim

import (
	"errors"
	"io"
	"net"
	"os"
	"syscall"
)

// Libraries such as gRPC read a connection with their own system calls, through
// syscall.RawConn. They are lent one end of a non-blocking pipe for the length
// of one call. The pipe is loaded before and emptied after, so it holds no state
// and nothing in it depends on real time.

// rawChunk fits in a pipe on every platform, so that all see the same boundaries.
const rawChunk = 4096

type pipe struct{ r, w int }

// Worlds run one at a time, so these need no lock.
var (
	pipes     []pipe // every pipe made
	idlePipes []pipe
	endedPipe = -1 // a descriptor that reads as end of file
	scratch   [rawChunk]byte
)

func newPipe() (pipe, error) {
	var fds [2]int
	if err := syscall.Pipe(fds[:]); err != nil {
		return pipe{}, os.NewSyscallError("pipe", err)
	}
	syscall.CloseOnExec(fds[0])
	syscall.CloseOnExec(fds[1])
	return pipe{fds[0], fds[1]}, errors.Join(syscall.SetNonblock(fds[0], true), syscall.SetNonblock(fds[1], true))
}

func borrowPipe() (pipe, error) {
	if last := len(idlePipes) - 1; last >= 0 {
		p := idlePipes[last]
		idlePipes = idlePipes[:last]
		return p, nil
	}
	p, err := newPipe()
	if err == nil {
		pipes = append(pipes, p)
	}
	return p, err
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
	if len(idlePipes) == len(pipes) {
		return
	}
	for _, p := range pipes {
		p.drain(nil)
	}
	idlePipes = append(idlePipes[:0], pipes...)
}

// lend calls f, which is the user's code, from inside an operation.
func (c *conn) lend(fd int, f func(uintptr) bool) bool {
	c.end()
	defer c.beginQuietly()
	return f(uintptr(fd))
}

func (c *conn) RawRead(f func(uintptr) bool) error {
	if !c.begin() {
		return net.ErrClosed
	}
	defer c.end()
	for {
		if err := c.usable(&c.reads); err != nil {
			return err
		}
		if c.ready == 0 && c.readable() {
			return c.rawReadEnd(f)
		}
		if done, err := c.offer(f); done || err != nil {
			return err
		}
		// A caller that never takes anything must still let others run.
		c.end()
		c.begin()
	}
}

// offer lets f read what has arrived. If f is not content, it waits for news.
func (c *conn) offer(f func(uintptr) bool) (done bool, err error) {
	p, err := borrowPipe()
	if err != nil {
		return false, err
	}
	loaded := min(c.ready, rawChunk)
	if loaded > 0 {
		if _, err := syscall.Write(p.w, c.arrived()[:loaded]); err != nil {
			return false, os.NewSyscallError("write", err)
		}
	}
	done = c.lend(p.r, f)
	if loaded > 0 {
		taken := loaded - len(p.drain(nil))
		c.consume(min(taken, c.ready))
	}
	idlePipes = append(idlePipes, p)
	if !done && !c.readable() && c.usable(&c.reads) == nil {
		c.wait(&c.reads, c.out.to.readWait)
	}
	return done, nil
}

// rawReadEnd shows f the end of the stream. A pipe cannot carry a reset, so
// that comes back as the error of the whole call.
func (c *conn) rawReadEnd(f func(uintptr) bool) error {
	if err := c.awaitData(); err != io.EOF {
		return err
	}
	if endedPipe < 0 {
		p, err := newPipe()
		if err != nil {
			return err
		}
		_ = syscall.Close(p.w) // nothing was written, so nothing can be lost
		endedPipe = p.r
	}
	// A caller that only waits for readiness declines the first call.
	for range 2 {
		if c.lend(endedPipe, f) {
			return nil
		}
	}
	return io.EOF
}

func (c *conn) RawWrite(f func(uintptr) bool) error {
	for done := false; !done; {
		if !c.beginQuietly() {
			return net.ErrClosed
		}
		var written []byte
		p, err := borrowPipe()
		if err == nil {
			if err = c.usable(&c.writes); err == nil {
				done = c.lend(p.w, f)
				written = p.drain(nil)
			}
			idlePipes = append(idlePipes, p)
		}
		c.end()
		if err == nil {
			_, err = c.Write(written)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
