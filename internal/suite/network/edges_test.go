package network

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"regexp"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/sim"
	"github.com/racelab/racelab/simnet"
)

// TestSocketEdges holds the simulated sockets to the kernel's: one table, three networks.
func TestSocketEdges(t *testing.T) {
	for _, edge := range edges {
		run := func(t edgeT, b *bench) {
			b.t = t
			edge.run(b)
			require.Equal(t, edge.want, strings.Join(b.seen, "; "))
		}
		t.Run(edge.name+"/real", func(t *testing.T) {
			if runtime.GOOS != "linux" {
				t.Skip("the simulated network follows Linux")
			}
			run(t, loopback())
		})
		t.Run(edge.name+"/loopback", func(t *testing.T) {
			check(t, func(t *sim.T) { run(t, loopback()) }, sim.Runs(5))
		})
		t.Run(edge.name+"/hosts", func(t *testing.T) {
			check(t, func(t *sim.T) {
				server := simnet.New(t, simnet.Splits(0)).Host("server")
				run(t, &bench{address: ":0", listenOn: server.Listen, listenPacketOn: server.ListenPacket})
			}, sim.Runs(5))
		})
	}
}

type edgeT interface {
	require.TestingT
	Cleanup(func())
}

// bench gives a case its sockets, and collects what it sees.
type bench struct {
	t              edgeT
	address        string
	listenOn       func(network, address string) (net.Listener, error)
	listenPacketOn func(network, address string) (net.PacketConn, error)
	seen           []string
}

func loopback() *bench {
	return &bench{address: "127.0.0.1:0", listenOn: net.Listen, listenPacketOn: net.ListenPacket}
}

func (b *bench) keep(c io.Closer, err error) {
	require.NoError(b.t, err)
	b.t.Cleanup(func() { _ = c.Close() })
}

func (b *bench) listen() *net.TCPListener {
	ln, err := b.listenOn("tcp", b.address)
	b.keep(ln, err)
	return ln.(*net.TCPListener)
}

func (b *bench) dial(to net.Addr) net.Conn {
	conn, err := net.Dial(to.Network(), to.String())
	b.keep(conn, err)
	return conn
}

func (b *bench) pair() (client, server *net.TCPConn) {
	ln := b.listen()
	client = b.dial(ln.Addr()).(*net.TCPConn)
	server, err := ln.AcceptTCP()
	b.keep(server, err)
	return client, server
}

func (b *bench) udpPair() (client, server *net.UDPConn) {
	conn, err := b.listenPacketOn("udp", b.address)
	b.keep(conn, err)
	return b.dial(conn.LocalAddr()).(*net.UDPConn), conn.(*net.UDPConn)
}

// settle lets packets land.
func (b *bench) settle() { time.Sleep(20 * time.Millisecond) }

func (b *bench) do(err error) { require.NoError(b.t, err) }

func (b *bench) note(v ...any) { b.seen = append(b.seen, strings.TrimSpace(fmt.Sprintln(v...))) }

var endpoints = regexp.MustCompile(` [0-9.]+:\d+(->[0-9.]+:\d+)?`)

// result notes an error by its text, less addresses, and by what errors.Is and net.Error make of it.
func (b *bench) result(err error) {
	if err == nil {
		b.note("ok")
		return
	}
	text := endpoints.ReplaceAllString(err.Error(), "")
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		text = strings.Replace(text, errno.Error(), errnoNames[errno], 1)
	}
	if errors.Is(err, net.ErrClosed) {
		text = strings.Replace(text, net.ErrClosed.Error(), "ErrClosed", 1)
	}
	if ne, ok := errors.AsType[net.Error](err); ok && ne.Timeout() {
		text += " (timeout)"
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		text += " (deadline)"
	}
	b.note(text)
}

var errnoNames = map[syscall.Errno]string{
	syscall.ECONNRESET: "ECONNRESET", syscall.ECONNREFUSED: "ECONNREFUSED", syscall.EPIPE: "EPIPE",
	syscall.EADDRINUSE: "EADDRINUSE", syscall.ENOTCONN: "ENOTCONN", syscall.EMSGSIZE: "EMSGSIZE",
	syscall.EDESTADDRREQ: "EDESTADDRREQ",
}

func (b *bench) read(conn net.Conn) {
	buf := make([]byte, 8)
	if n, err := conn.Read(buf); err != nil {
		b.result(err)
	} else {
		b.note(fmt.Sprintf("%q", buf[:n]))
	}
}

func (b *bench) write(conn net.Conn, text string) {
	_, err := conn.Write([]byte(text))
	b.result(err)
	b.settle()
}

// during calls interrupt while blocked is blocked.
func (b *bench) during(blocked func() error, interrupt func() error) {
	done := make(chan error)
	go func() { done <- blocked() }()
	b.settle()
	b.do(interrupt())
	b.result(<-done)
}

func flood(conn net.Conn) error {
	for chunk := make([]byte, 1<<16); ; {
		if _, err := conn.Write(chunk); err != nil {
			return err
		}
	}
}

var past = time.Unix(1, 0)

var edges = []struct {
	name, want string
	run        func(*bench)
}{
	{"writes run together", `ok; ok; "abcdefgh"; "ij"`, func(b *bench) {
		c, s := b.pair()
		b.write(c, "abcde")
		b.write(c, "fghij")
		b.read(s)
		b.read(s)
	}},
	{"addresses mirror", "true true tcp", func(b *bench) {
		c, s := b.pair()
		b.note(c.LocalAddr().String() == s.RemoteAddr().String(), c.RemoteAddr().String() == s.LocalAddr().String(), c.LocalAddr().Network())
	}},
	{"empty read and write", "0 <nil>; ok", func(b *bench) {
		c, _ := b.pair()
		b.note(c.Read(nil))
		b.write(c, "")
	}},
	{"data then EOF", `ok; "a"; EOF; EOF`, func(b *bench) {
		c, s := b.pair()
		b.write(c, "a")
		b.do(c.Close())
		b.read(s)
		b.read(s)
		b.read(s)
	}},
	{"write to a closed peer", "ok; write tcp: write: EPIPE; EOF", func(b *bench) {
		c, s := b.pair()
		b.do(s.Close())
		b.settle()
		b.write(c, "a")
		b.write(c, "b")
		b.read(c)
	}},
	{"close with unread data", "ok; read tcp: read: ECONNRESET; EOF; write tcp: write: EPIPE", func(b *bench) {
		c, s := b.pair()
		b.write(c, "a")
		b.do(s.Close())
		b.read(c)
		b.read(c)
		b.write(c, "b")
	}},
	{"linger zero", `ok; "a"; write tcp: write: ECONNRESET; close tcp: shutdown: ENOTCONN; ok`, func(b *bench) {
		c, s := b.pair()
		b.write(s, "a")
		b.do(s.SetLinger(0))
		b.do(s.Close())
		b.settle()
		b.read(c)
		b.write(c, "b")
		b.result(c.CloseWrite())
		b.result(c.Close())
	}},
	{"half close", `EOF; ok; "a"; write tcp: write: EPIPE`, func(b *bench) {
		c, s := b.pair()
		b.do(c.CloseWrite())
		b.read(s)
		b.write(s, "a")
		b.read(c)
		b.write(c, "b")
	}},
	{"close read", `ok; "a"; EOF; ok; "b"`, func(b *bench) {
		c, s := b.pair()
		b.write(s, "a")
		b.do(c.CloseRead())
		b.read(c)
		b.read(c)
		b.write(c, "b")
		b.read(s)
	}},
	{"use after close", "read tcp: ErrClosed; write tcp: ErrClosed; close tcp: ErrClosed; set tcp: ErrClosed; set tcp: ErrClosed", func(b *bench) {
		c, _ := b.pair()
		b.do(c.Close())
		b.read(c)
		b.write(c, "a")
		b.result(c.Close())
		b.result(c.SetDeadline(past))
		b.result(c.SetNoDelay(false))
	}},
	{"close interrupts a read", "read tcp: ErrClosed", func(b *bench) {
		c, _ := b.pair()
		b.during(func() error { return readError(c) }, c.Close)
	}},
	{"close interrupts a write", "write tcp: ErrClosed", func(b *bench) {
		c, _ := b.pair()
		b.during(func() error { return flood(c) }, c.Close)
	}},
	{"reset interrupts a write", "write tcp: write: ECONNRESET", func(b *bench) {
		c, s := b.pair()
		send(b.t, c, "unread")
		b.settle()
		b.during(func() error { return flood(c) }, s.Close)
	}},
	{"deadline beats waiting data", `ok; read tcp: i/o timeout (timeout) (deadline); "a"`, func(b *bench) {
		c, s := b.pair()
		b.write(s, "a")
		b.do(c.SetReadDeadline(past))
		b.read(c)
		b.do(c.SetReadDeadline(time.Time{}))
		b.read(c)
	}},
	{"deadline interrupts a read", "read tcp: i/o timeout (timeout) (deadline)", func(b *bench) {
		c, _ := b.pair()
		b.during(func() error { return readError(c) }, func() error { return c.SetDeadline(past) })
	}},
	{"back-pressure", "write tcp: i/o timeout (timeout) (deadline)", func(b *bench) {
		c, _ := b.pair()
		b.do(c.SetWriteDeadline(time.Now().Add(50 * time.Millisecond)))
		b.result(flood(c))
	}},
	{"copy and vectored write", "3 <nil>; 0; 3 <nil>; abc", func(b *bench) {
		c1, s1 := b.pair()
		c2, s2 := b.pair()
		parts := net.Buffers{[]byte("a"), nil, []byte("bc")}
		b.note(parts.WriteTo(c1))
		b.note(len(parts))
		b.do(c1.Close())
		b.note(io.Copy(c2, s1))
		b.do(c2.Close())
		var got bytes.Buffer
		_, err := s2.WriteTo(&got)
		b.do(err)
		b.note(got.String())
	}},
	{"refused", "dial tcp: connect: ECONNREFUSED", func(b *bench) {
		ln := b.listen()
		b.do(ln.Close())
		_, err := net.Dial("tcp", ln.Addr().String())
		b.result(err)
	}},
	{"cancelled dial", "dial tcp: operation was canceled; true", func(b *bench) {
		ctx, cancel := context.WithCancel(context.Background())
		cancel()
		_, err := new(net.Dialer).DialContext(ctx, "tcp", b.listen().Addr().String())
		b.result(err)
		b.note(errors.Is(err, context.Canceled))
	}},
	{"address in use", "listen tcp: bind: EADDRINUSE; ok", func(b *bench) {
		ln := b.listen()
		_, err := b.listenOn("tcp", ln.Addr().String())
		b.result(err)
		b.do(ln.Close())
		again, err := b.listenOn("tcp", ln.Addr().String())
		b.do(err)
		b.result(again.Close())
	}},
	{"write before accept", `ok; "a"`, func(b *bench) {
		ln := b.listen()
		b.write(b.dial(ln.Addr()), "a")
		s, err := ln.Accept()
		b.keep(s, err)
		b.read(s)
	}},
	{"listener closes on its queue", "read tcp: read: ECONNRESET", func(b *bench) {
		ln := b.listen()
		c := b.dial(ln.Addr())
		b.settle()
		b.do(ln.Close())
		b.read(c)
	}},
	{"accept interrupted", "accept tcp: i/o timeout (timeout) (deadline); accept tcp: ErrClosed; close tcp: ErrClosed", func(b *bench) {
		ln := b.listen()
		accept := func() error { _, err := ln.Accept(); return err }
		b.during(accept, func() error { return ln.SetDeadline(past) })
		b.do(ln.SetDeadline(time.Time{}))
		b.during(accept, ln.Close)
		b.result(ln.Close())
	}},
	{"datagrams keep their bounds", `ok; ok; ok; "01234567"; ""; "x"`, func(b *bench) {
		c, s := b.udpPair()
		b.write(c, "0123456789")
		b.write(c, "")
		b.write(c, "x")
		b.read(s)
		b.read(s)
		b.read(s)
	}},
	{"datagram reply", `ok; 1 true true; "b"`, func(b *bench) {
		c, s := b.udpPair()
		b.write(c, "ab")
		n, _, flags, from, err := s.ReadMsgUDPAddrPort(make([]byte, 1), nil)
		b.do(err)
		b.note(n, flags != 0, from.String() == c.LocalAddr().String())
		_, err = s.WriteToUDPAddrPort([]byte("b"), from)
		b.do(err)
		b.read(c)
	}},
	{"datagram refused", "ok; read udp: read: ECONNREFUSED; ok", func(b *bench) {
		c, s := b.udpPair()
		b.do(s.Close())
		b.write(c, "a")
		b.read(c)
		b.write(c, "b")
	}},
	{"datagram misuse", "write udp: write: EMSGSIZE; write udp: write: EDESTADDRREQ; true", func(b *bench) {
		c, s := b.udpPair()
		b.write(c, strings.Repeat("a", 65508))
		b.write(s, "a")
		_, err := c.WriteTo([]byte("a"), s.LocalAddr())
		b.note(errors.Is(err, net.ErrWriteToConnected))
	}},
}
