package controller

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"sync/atomic"
	"time"

	"github.com/racelab/racelab/sim/probe"
)

// ErrBufferOverflow is thrown when a TLS record does not fit in the transport's
// buffer. The buffer is emptied before each use, so only a second goroutine can
// cause it.
var ErrBufferOverflow = errors.New("buffer overflow")

// netBufferSize holds the records of the largest write that the transport hands
// to TLS at once, and any handshake flight.
const (
	netBufferSize = 8 << 10
	maxWrite      = 2 << 10
)

// closeTimeout bounds the wait for a peer that has stopped reading.
const closeTimeout = 100 * time.Millisecond

// userCanceled is the alert that abandons a handshake (RFC 8446, section 6.1).
// crypto/tls has no call that sends it.
var userCanceled = []byte{21, 3, 3, 0, 2, 1, 90}

// netBuffer works as Java's ByteBuffer does: clear it, put bytes in, flip it,
// then take out what lies between position and limit.
type netBuffer struct {
	data            []byte
	position, limit int
	flippedBy       string // for the error
}

func (b *netBuffer) clear()         { b.position, b.limit = 0, len(b.data) }
func (b *netBuffer) flip(by string) { b.flippedBy, b.position, b.limit = by, 0, b.position }
func (b *netBuffer) remaining() int { return b.limit - b.position }

func (b *netBuffer) put(p []byte) {
	if room := b.remaining(); len(p) > room {
		panic(fmt.Errorf("%w: %d bytes to put, room for %d, and last flipped by a %s", ErrBufferOverflow, len(p), room, b.flippedBy))
	}
	b.position += copy(b.data[b.position:], p)
}

// transport is the controller's end of a TLS connection, after Kafka's
// SslTransportLayer. TLS puts its records in one buffer, and the transport
// flushes that to the socket. It is not safe for concurrent use.
type transport struct {
	socket net.Conn
	engine *tls.Conn
	out    netBuffer
	ready  bool // the handshake is complete
	closed atomic.Bool

	reading bool // only the sender uses it
}

func newTransport(socket net.Conn, config *tls.Config) *transport {
	t := &transport{socket: socket, out: netBuffer{data: make([]byte, netBufferSize)}}
	t.engine = tls.Client(engineConn{Conn: socket, t: t}, config)
	return t
}

func (t *transport) handshake() error {
	t.out.clear()
	err := t.engine.Handshake()
	t.out.flip("handshake")
	t.ready = err == nil
	return errors.Join(err, t.flush())
}

func (t *transport) Write(p []byte) (int, error) {
	written := 0
	for written < len(p) {
		t.out.clear()
		n, err := t.engine.Write(p[written:min(written+maxWrite, len(p))])
		t.out.flip("write")
		if err := errors.Join(err, t.flush()); err != nil {
			return written, err
		}
		written += n
	}
	return written, nil
}

// Read keeps off the outgoing buffer, as Kafka's does.
func (t *transport) Read(p []byte) (int, error) {
	t.reading = true
	defer func() { t.reading = false }()
	return t.engine.Read(p)
}

// close says goodbye to the peer if it can, and always closes the socket.
func (t *transport) close() {
	t.closed.Store(true)
	defer func() { _ = t.socket.Close() }()
	if probe.Fault("controller: close fails") {
		panic(errors.New("TLS engine is in an illegal state"))
	}
	if t.out.remaining() > 0 {
		return // an alert cannot follow half a record
	}
	_ = t.socket.SetWriteDeadline(time.Now().Add(closeTimeout))
	t.out.clear()
	if t.ready {
		_ = t.engine.CloseWrite() // it writes to the buffer alone
	} else {
		t.out.put(userCanceled)
	}
	t.out.flip("close")
	_ = t.flush() // the peer may be gone
}

func (t *transport) flush() error {
	if t.out.remaining() <= 0 {
		return nil
	}
	n, err := t.socket.Write(t.out.data[t.out.position:t.out.limit])
	t.out.position += n
	return err
}

// engineConn is the connection as crypto/tls sees it. The buffer is open for
// putting whenever crypto/tls writes, shakes hands or closes. An alert that it
// raises in a read is dropped, and the read's error ends the connection.
type engineConn struct {
	net.Conn
	t *transport
}

func (c engineConn) Write(record []byte) (int, error) {
	if !c.t.reading || c.t.closed.Load() {
		c.t.out.put(record)
	}
	return len(record), nil
}

// Read, in a handshake, first sends what is staged, since that is what the peer will answer.
func (c engineConn) Read(p []byte) (int, error) {
	if c.t.reading {
		return c.Conn.Read(p)
	}
	c.t.out.flip("handshake")
	defer c.t.out.clear()
	if err := c.t.flush(); err != nil {
		return 0, err
	}
	return c.Conn.Read(p)
}

// SetWriteDeadline keeps the socket's deadline in the transport's hands:
// crypto/tls would expire it as soon as its last alert is staged.
func (engineConn) SetWriteDeadline(time.Time) error { return nil }
