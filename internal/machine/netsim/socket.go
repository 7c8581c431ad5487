package netsim

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net"
	"net/netip"
	"os"
	"strings"
	"syscall"
	"time"
	"unsafe"

	"github.com/racelab/racelab/internal/engine/events"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/model/trace"
)

const never = time.Duration(math.MaxInt64)

// Socket is what package net calls in place of a file descriptor. It is an alias
// so that it is the very type that the patch spells out there.
type Socket = interface {
	Connect(remote net.Addr) error
	Addrs() (local, remote net.Addr)
	Read(p []byte) (int, error)
	Write(p []byte) (int, error)
	ReadFrom(p []byte) (n int, from netip.AddrPort, truncated bool, err error)
	WriteTo(p []byte, to netip.AddrPort) (int, error)
	RawRead(f func(fd uintptr) bool) error
	RawWrite(f func(fd uintptr) bool) error
	SetDeadline(t time.Time, read, write bool) error
	SetOption(name string, value int64) error
	Shutdown(write bool) error
	Close() error
}

// socket is what listeners, connections and datagram sockets share. Its methods
// are the answers of a socket that lacks an operation.
type socket struct {
	net    *Network
	host   *host
	owner  *sched.Node    // whose goroutine opened it
	object unsafe.Pointer // what its operations conflict on, and synchronise through
	local  address
	ipv6   bool // its family, even if its addresses are IPv4 ones
	closed bool

	reads, writes gate
	pace          pace
}

// gate is where goroutines wait for one direction of a socket.
type gate struct {
	waiters  []*sched.Task
	first    [1]*sched.Task // backs waiters in the usual case
	deadline time.Duration
	timer    events.Event // pending only while somebody waits
}

type hostKey struct{}

// OnHost returns a context in which sockets open on the named host.
func OnHost(ctx context.Context, name string) context.Context {
	return context.WithValue(ctx, hostKey{}, name)
}

// openSocket makes a socket. One that is not listening must be connected next.
func openSocket(ctx context.Context, network string, local net.Addr, ipv6, listen bool) (Socket, error) {
	hostName, elsewhere := ctx.Value(hostKey{}).(string)
	n := Of(sched.Current())
	n.Enter()
	defer n.w.Leave()
	h := n.here()
	if elsewhere {
		h = n.stack(n.hosts.Named(hostName))
	}
	at := localAddress(network, local, ipv6)
	switch kind := strings.TrimRight(network, "46"); {
	case kind == "unix":
		return n.openUnix(h, at, listen)
	case kind == "udp":
		return n.listenPacket(h, at, ipv6)
	case kind != "tcp":
		return nil, unsupported(network + " sockets")
	case listen:
		return n.listen(h, at, ipv6)
	}
	return n.newDialer(h, at, ipv6)
}

func unsupported(what string) error {
	return fmt.Errorf("the simulated network has no %s: %w", what, errors.ErrUnsupported)
}

func (s *socket) init(n *Network, h *host, owner *sched.Node, local address) {
	s.net, s.host, s.owner, s.local = n, h, owner, local
	s.object = unsafe.Pointer(n)
	s.reads.deadline, s.writes.deadline = never, never
	s.reads.waiters, s.writes.waiters = s.reads.first[:0], s.writes.first[:0]
}

// begin starts an operation at a scheduling point. It returns false if the
// socket is left over from another run, which makes it a closed one.
func (s *socket) begin() bool {
	if !s.net.current() {
		return false
	}
	s.net.w.Point(trace.OpNetwork, s.object)
	rt.RaceRelease(s.object)
	s.net.w.Enter()
	return true
}

// beginQuietly is begin for operations whose place in the schedule does not matter.
func (s *socket) beginQuietly() bool {
	if !s.net.current() {
		return false
	}
	s.net.w.Enter()
	return true
}

func (s *socket) end() {
	s.net.w.Leave()
	rt.RaceAcquire(s.object)
}

// usable returns the error that package net gives before it asks the kernel.
func (s *socket) usable(g *gate) error {
	if s.closed {
		return net.ErrClosed
	}
	if g.deadline != never && s.net.w.Now() >= g.deadline {
		return os.ErrDeadlineExceeded
	}
	return nil
}

// wait blocks until g is woken or its deadline comes.
func (s *socket) wait(g *gate, what string) {
	w := s.net.w
	g.waiters = append(g.waiters, w.Running())
	if g.deadline != never {
		if g.timer.Fire == nil {
			g.timer.Fire = func() { s.wake(g) }
		}
		w.Clock.After(g.deadline-w.Now(), &g.timer)
	}
	w.Park(what)
}

func (s *socket) wake(g *gate) {
	if len(g.waiters) == 0 {
		return
	}
	for _, t := range g.waiters {
		s.net.w.Wake(t)
	}
	g.waiters = g.waiters[:0]
	if g.timer.Fire != nil {
		s.net.w.Clock.Cancel(&g.timer)
	}
}

func (s *socket) wakeAll() {
	s.wake(&s.reads)
	s.wake(&s.writes)
}

func (s *socket) SetDeadline(t time.Time, read, write bool) error {
	if !s.beginQuietly() {
		return net.ErrClosed
	}
	w := s.net.w
	deadline := never
	if !t.IsZero() {
		left := max(w.Running().Node.Until(t), 0)
		if left == 0 {
			// A deadline in the past is how one goroutine interrupts another.
			s.end()
			s.begin()
		}
		deadline = w.Now() + min(left, never-w.Now())
	}
	defer s.end()
	if s.closed {
		return net.ErrClosed
	}
	if read {
		s.reads.deadline = deadline
		s.wake(&s.reads)
	}
	if write {
		s.writes.deadline = deadline
		s.wake(&s.writes)
	}
	return nil
}

func (s *socket) SetOption(string, int64) error {
	if !s.beginQuietly() {
		return net.ErrClosed
	}
	defer s.end()
	if s.closed {
		return net.ErrClosed
	}
	return nil
}

func notConnected(call string) error { return os.NewSyscallError(call, syscall.ENOTCONN) }

func (s *socket) Connect(net.Addr) error    { return os.NewSyscallError("connect", syscall.EISCONN) }
func (s *socket) Read([]byte) (int, error)  { return 0, notConnected("read") }
func (s *socket) Write([]byte) (int, error) { return 0, notConnected("write") }
func (s *socket) Shutdown(bool) error       { return notConnected("shutdown") }

func (s *socket) ReadFrom([]byte) (int, netip.AddrPort, bool, error) {
	return 0, netip.AddrPort{}, false, unsupported("messages on streams")
}

func (s *socket) WriteTo([]byte, netip.AddrPort) (int, error) {
	return 0, unsupported("messages on streams")
}

func (s *socket) RawRead(func(uintptr) bool) error  { return unsupported("raw reads of this socket") }
func (s *socket) RawWrite(func(uintptr) bool) error { return unsupported("raw writes to this socket") }
