package netsim

import (
	"errors"
	"io"
	"net"
	"os"
	"syscall"
	"time"
	"unsafe"

	"github.com/racelab/racelab/internal/engine/events"

	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/machine/netsim/protocols"
	"github.com/racelab/racelab/internal/machine/process"
)

const errReset = syscall.ECONNRESET

// conn is one end of a stream.
type conn struct {
	socket
	remote  address
	peer    *conn // nil until the other host has the request
	out, in *link
	slot    int // place in Network.conns

	dialled   bool
	namedPort bool // the program chose the local port, which stays taken until Close
	overUnix  bool // the two ends act on each other directly; see unix.go

	// A writer appends straight to its peer's buffer, and delivery only raises
	// ready, so that bytes are copied once on each side.
	buffer []byte
	head   int // buffer[head:] is unread
	ready  int // how much of that has arrived

	unread unreadMessages
	talk   *protocols.Conversation // shared with the peer; nil unless the run is recorded

	flight     []segment // flight[next:] is on its way to peer
	next       int
	delivery   events.Event
	unacked    int // bytes that still take up room in the send buffer
	unanswered int // those among them that arrived while the way back was closed
	writer     *sched.Task

	sendBuffer, receiveBuffer int
	abortOnClose              bool
	liveness                  liveness

	established bool
	eof         bool // the peer has finished writing
	readShut    bool
	writeShut   bool
	resetSent   bool
	vanished    bool          // ended by a power loss, with no word to the peer
	killed      bool          // its process was, so no goroutine sends its last word
	broken      bool          // reset or timed out
	pending     syscall.Errno // why, until one call has reported it
}

// newConn makes a client's end or, given the client, the server's.
func (n *Network) newConn(h *host, owner *sched.Node, local address, client *conn) *conn {
	c := &conn{slot: len(n.conns), sendBuffer: n.config.Buffer, receiveBuffer: n.config.Buffer}
	c.init(n, h, owner, local)
	c.object = unsafe.Pointer(c)
	c.delivery.Fire = c.deliver
	c.liveness = newLiveness(n.w.Now())
	c.dialled, c.overUnix = client == nil, local.protocol == unix
	c.countPort(1)
	if client != nil {
		c.object, c.remote, c.established = client.object, client.local, true
		c.out, c.in = client.in, client.out
		c.peer, client.peer = client, c
	}
	n.conns = append(n.conns, c)
	return c
}

func (c *conn) Addrs() (local, remote net.Addr) { return c.netAddr(c.local), c.netAddr(c.remote) }

// dead reports whether c's host no longer knows the connection.
func (c *conn) dead() bool { return c.closed || c.broken }

// ended reports whether both ends have finished in good order, which is TCP's state CLOSED.
func (c *conn) ended() bool {
	return c.writeShut && c.eof && c.next == len(c.flight) && c.peer.ready <= c.peer.receiveBuffer
}

func (c *conn) takeError(call string) error {
	errno := c.pending
	c.pending = 0
	return os.NewSyscallError(call, errno)
}

func (c *conn) Read(p []byte) (int, error) {
	n, err := c.read(p)
	raceFilled(p[:n])
	return n, err
}

func (c *conn) read(p []byte) (int, error) {
	if !c.begin() {
		return 0, net.ErrClosed
	}
	defer c.end()
	if len(p) == 0 && !c.closed {
		return 0, nil
	}
	if err := c.awaitData(); err != nil {
		return 0, err
	}
	n := copy(p, c.arrived())
	c.consume(n)
	return n, nil
}

func (c *conn) arrived() []byte { return c.buffer[c.head : c.head+c.ready] }

// readable reports whether a read would return at once.
func (c *conn) readable() bool { return c.ready > 0 || c.eof || c.readShut || c.broken }

// awaitData blocks until there are bytes to read, or a reason why not.
func (c *conn) awaitData() error {
	for {
		switch err := c.usable(&c.reads); {
		case err != nil:
			return err
		case c.ready > 0:
			return nil
		case c.pending != 0 && (!c.eof || c.overUnix):
			return c.takeError("read")
		case c.readable():
			c.unread.readSignal(c.net.w)
			return io.EOF
		}
		c.wait(&c.reads, c.out.to.readWait)
	}
}

func (c *conn) consume(n int) {
	c.unread.readBytes(c.net.w, n)
	c.head += n
	c.ready -= n
	if unread := len(c.buffer) - c.head; unread <= c.head {
		c.buffer = c.buffer[:copy(c.buffer, c.buffer[c.head:])]
		c.head = 0
	}
	c.peer.wake(&c.peer.writes)
}

func (c *conn) Write(p []byte) (int, error) {
	raceSent(p)
	written, err := c.writeInTurn(p)
	if err != nil && errors.Is(err, syscall.EPIPE) {
		process.BrokenPipe()
	}
	return written, err
}

func (c *conn) writeInTurn(p []byte) (int, error) {
	if !c.begin() {
		return 0, net.ErrClosed
	}
	defer c.end()
	written, err := c.write(p)
	if c.writer == c.net.w.Running() {
		c.writer = nil
		c.wake(&c.writes)
	}
	return written, err
}

func (c *conn) write(p []byte) (written int, err error) {
	self := c.net.w.Running()
	for {
		switch err := c.usable(&c.writes); {
		case err != nil:
			return written, err
		case c.pending != 0 && !c.overUnix:
			return written, c.takeError("write")
		case c.broken || c.writeShut:
			return written, os.NewSyscallError("write", syscall.EPIPE)
		}
		// Package net never interleaves two writes.
		if (c.writer == nil || c.writer == self || c.writer.Done()) && !c.resting() {
			c.writer = self
			if n := min(len(p)-written, c.room()); n > 0 {
				c.send(p[written : written+n])
				written += n
				if written < len(p) {
					continue
				}
			}
			if written == len(p) {
				return written, nil
			}
		}
		c.wait(&c.writes, c.out.to.writeWait)
	}
}

// room returns how many more bytes the two kernels would take.
func (c *conn) room() int {
	unread := len(c.peer.buffer) - c.peer.head
	return min(c.sendBuffer-c.unacked, c.sendBuffer+c.peer.receiveBuffer-unread)
}

func (c *conn) Shutdown(write bool) error {
	if !c.begin() {
		return net.ErrClosed
	}
	defer c.end()
	switch {
	case c.closed:
		return net.ErrClosed
	case c.overUnix && !write:
		c.refuseInput()
	case c.broken, c.ended() && !c.overUnix:
		return notConnected("shutdown")
	case write:
		c.finish()
	default:
		c.readShut = true
	}
	c.wakeAll()
	return nil
}

func (c *conn) Close() error {
	if !c.begin() {
		return net.ErrClosed
	}
	defer c.end()
	if c.closed {
		return net.ErrClosed
	}
	c.close(c.abortOnClose || c.ready > 0)
	return nil
}

func (c *conn) close(abort bool) {
	c.release()
	switch {
	case c.peer == nil || c.broken:
	case c.overUnix:
		c.hangUp(abort)
	case abort:
		c.sendReset()
	default:
		c.finish()
	}
	c.leavePeer()
}

// vanish ends c as a power loss does.
func (c *conn) vanish() {
	if c.overUnix {
		c.close(c.ready > 0) // the peer has the same kernel, which knows at once
		return
	}
	c.vanished = true
	c.discardUnsent()
	if c.peer != nil && c.out.passage() == cut {
		c.forgetFlight()
	}
	c.release()
	c.leavePeer()
}

func (c *conn) release() {
	c.closed = true
	c.countPort(-1)
	c.buffer, c.head, c.ready = nil, 0, 0
	conns := c.net.conns
	last := conns[len(conns)-1]
	conns[c.slot], last.slot = last, c.slot
	c.net.conns = conns[:len(conns)-1]
	c.liveness.stop(c.net.w)
	c.wakeAll()
}

// leavePeer lets the peer find out, in its own time, that c is gone. A blocked
// writer's next bytes stand in for TCP's window probes.
func (c *conn) leavePeer() {
	if c.peer != nil {
		c.peer.wake(&c.peer.writes)
		c.peer.watch()
	}
}

// fail breaks the connection at this end. What has arrived can still be read.
func (c *conn) fail(errno syscall.Errno) {
	if c.dead() {
		return
	}
	if errno == errReset && c.eof {
		errno = syscall.EPIPE
	}
	c.broken, c.pending = true, errno
	c.discardUnsent()
	c.buffer = c.buffer[:c.head+c.ready]
	c.flight, c.next = nil, 0
	c.net.w.Clock.Cancel(&c.delivery)
	c.liveness.stop(c.net.w)
	c.wakeAll()
	c.leavePeer()
}

func (c *conn) SetOption(name string, value int64) error {
	if !c.beginQuietly() {
		return net.ErrClosed
	}
	defer c.end()
	if c.closed {
		return net.ErrClosed
	}
	switch name {
	case "read buffer":
		c.receiveBuffer = bufferSize(value)
		c.peer.wake(&c.peer.writes)
	case "write buffer":
		c.sendBuffer = bufferSize(value)
		c.wake(&c.writes)
	case "linger":
		c.abortOnClose = value == 0
	case "keep-alive":
		c.liveness.probing = value != 0
	case "keep-alive idle":
		c.liveness.idle = probeSetting(time.Duration(value), c.liveness.idle)
	case "keep-alive interval":
		c.liveness.interval = probeSetting(time.Duration(value), c.liveness.interval)
	case "keep-alive count":
		if value == 0 {
			value = defaultProbeCount
		}
		if value > 0 {
			c.liveness.probes = min(value, maxProbeCount)
		}
	}
	c.watch()
	return nil
}

// bufferSize keeps a requested size within limits, as kernels do.
func bufferSize(asked int64) int { return int(min(max(asked, 1024), 1<<28)) }
