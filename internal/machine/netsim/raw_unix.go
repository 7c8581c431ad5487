//go:build unix

package netsim

import (
	"io"
	"net"
	"os"
	"syscall"
)

// Libraries such as gRPC and go-redis read a connection with their own system
// calls, through syscall.RawConn. They are lent one end of a non-blocking pipe for
// the length of one call. The pipe is loaded before and emptied after, so it holds
// no state and nothing in it depends on real time.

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
	p, err := pipes.borrow()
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
	pipes.giveBack(p)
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
	ended, err := pipes.endOfFile()
	if err != nil {
		return err
	}
	// A caller that only waits for readiness declines the first call.
	for range 2 {
		if c.lend(ended, f) {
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
		p, err := pipes.borrow()
		if err == nil {
			if err = c.usable(&c.writes); err == nil {
				done = c.lend(p.w, f)
				written = p.drain(nil)
			}
			pipes.giveBack(p)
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
