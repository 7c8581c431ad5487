package netsim

import (
	"net"
	"net/netip"
	"slices"
	"syscall"
)

var loopback4 = netip.AddrFrom4([4]byte{127, 0, 0, 1})

type protocol uint8

const (
	tcp protocol = iota
	udp
	unix
)

// address is one end of a socket. An IPv4 address is never held in its IPv6 form.
type address struct {
	protocol protocol
	v6only   bool // for the IPv6 wildcard: IPv4 does not reach it
	port     uint16
	ip       netip.Addr
	path     string
}

func addressOf(a net.Addr) address {
	switch a := a.(type) {
	case *net.TCPAddr:
		return inetAddress(tcp, a.AddrPort())
	case *net.UDPAddr:
		return inetAddress(udp, a.AddrPort())
	case *net.UnixAddr:
		if a != nil {
			return address{protocol: unix, path: a.Name}
		}
	}
	return address{protocol: unix}
}

func inetAddress(p protocol, a netip.AddrPort) address {
	return address{protocol: p, ip: a.Addr().Unmap(), port: a.Port()}
}

// localAddress returns what a new socket asks to be bound to.
func localAddress(network string, local net.Addr, ipv6 bool) address {
	a := addressOf(local)
	if a.protocol != unix && a.wildcard() {
		a.ip = netip.IPv4Unspecified()
		if ipv6 {
			a.ip = netip.IPv6Unspecified()
			a.v6only = network[len(network)-1] == '6'
		}
	}
	return a
}

func (a address) wildcard() bool { return !a.ip.IsValid() || a.ip.IsUnspecified() }

func (a address) addrPort() netip.AddrPort { return netip.AddrPortFrom(a.ip, a.port) }

// netAddr returns a as s reports it. An IPv6 socket has IPv4 addresses in their IPv6 form.
func (s *socket) netAddr(a address) net.Addr {
	if s.ipv6 {
		a.ip = netip.AddrFrom16(a.ip.As16())
	}
	switch {
	case a.protocol == tcp:
		return net.TCPAddrFromAddrPort(a.addrPort())
	case a.protocol == udp:
		return net.UDPAddrFromAddrPort(a.addrPort())
	case a.path == "":
		a.path = "@"
	}
	return &net.UnixAddr{Name: a.path, Net: "unix"}
}

// covers reports whether a socket bound to a receives what is sent to b.
func (a address) covers(b address) bool {
	switch {
	case a.protocol != b.protocol || a.port != b.port || a.path != b.path:
		return false
	case a.ip == b.ip:
		return true
	case a.ip == netip.IPv4Unspecified():
		return b.ip.Is4()
	}
	return a.ip == netip.IPv6Unspecified() && (b.ip.Is6() || !a.v6only)
}

// binding is a socket that can be reached at its local address.
type binding struct {
	socket   *socket
	listener *listener
	packets  *packetConn
}

// bound returns the socket that receives what is sent to a, or nil.
func (h *host) bound(a address) *binding {
	for _, b := range h.bindings {
		if b.socket.local.covers(a) {
			return b
		}
	}
	return nil
}

// close frees the address, and ends the socket.
func (b *binding) close() {
	s := b.socket
	s.closed = true
	s.host.bindings = slices.DeleteFunc(s.host.bindings, func(other *binding) bool { return other == b })
	s.wakeAll()
	if b.listener != nil {
		b.listener.dropQueue()
	}
}

// route returns the host that to lies on, or nil, and both addresses as the
// other side will see them.
func (s *socket) route(to address) (dest *host, source, target address) {
	source, target = s.local, to
	if to.wildcard() {
		target.ip = loopback4
		switch {
		case source.ip.Is4() && !source.wildcard():
			target.ip = source.ip
		case to.ip.Is6() || source.v6only || s.ipv6:
			target.ip = netip.IPv6Loopback()
		}
	}
	outgoing := s.host.addr
	switch {
	case target.ip == netip.IPv6Loopback():
		dest, outgoing = s.host, target.ip
	case target.ip.IsLoopback():
		dest, outgoing = s.host, loopback4
	default:
		s.net.hosts.AddNodes()
		dest = s.net.hostAt(target.ip)
	}
	if source.wildcard() {
		source.ip = outgoing
	}
	if source.ip.IsLoopback() && dest != s.host {
		dest = nil
	}
	return dest, source, target
}

// unroutable returns the error with which Linux refuses to send from s to target at all, or 0.
func (s *socket) unroutable(target address) syscall.Errno {
	from, to := s.local.ip, target.ip
	switch {
	case to.Is6() && !to.IsLoopback(), to.Is4() && (s.local.v6only || from == netip.IPv6Loopback()):
		return syscall.ENETUNREACH
	case from.IsLoopback() && !to.IsLoopback() && to != s.host.addr:
		return syscall.EINVAL
	}
	return 0
}
