package netsim

import (
	"net"
	"net/netip"
	"os"
	"slices"
	"syscall"
)

const (
	firstEphemeralPort = 32768
	lastEphemeralPort  = 60999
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

func (a address) netAddr() net.Addr {
	switch a.protocol {
	case tcp:
		return net.TCPAddrFromAddrPort(a.addrPort())
	case udp:
		return net.UDPAddrFromAddrPort(a.addrPort())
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

// claim checks that h may use a, and fills in the port if it is left open.
func (h *host) claim(a address) (address, error) {
	switch {
	case a.ip.IsMulticast():
		return a, unsupported("multicast")
	case !a.wildcard() && !a.ip.IsLoopback() && a.ip != h.addr:
		return a, os.NewSyscallError("bind", syscall.EADDRNOTAVAIL)
	case a.protocol == unix || a.port != 0:
		if !h.taken(a) {
			return a, nil
		}
	default:
		for range lastEphemeralPort - firstEphemeralPort + 1 {
			a.port = h.nextPort
			if h.nextPort++; h.nextPort > lastEphemeralPort {
				h.nextPort = firstEphemeralPort
			}
			if !h.taken(a) {
				return a, nil
			}
		}
	}
	return a, os.NewSyscallError("bind", syscall.EADDRINUSE)
}

func (h *host) taken(a address) bool {
	return slices.ContainsFunc(h.bindings, func(b *binding) bool {
		return b.socket.local.covers(a) || a.covers(b.socket.local)
	})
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
	if to.protocol == unix {
		return s.host, source, target
	}
	if to.wildcard() {
		target.ip = loopback4
		if to.ip.Is6() || source.v6only {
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
