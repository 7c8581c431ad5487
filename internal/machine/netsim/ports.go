package netsim

import (
	"os"
	"slices"
	"syscall"
)

const (
	firstEphemeralPort = 32768
	lastEphemeralPort  = 60999
)

// claim checks that a socket on h may use a, and fills in the port if it is left open.
func (n *Network) claim(h *host, a address, listening bool) (address, error) {
	switch {
	case a.ip.IsMulticast():
		return a, unsupported("multicast")
	case !a.wildcard() && !a.ip.IsLoopback() && a.ip != h.addr:
		return a, os.NewSyscallError("bind", syscall.EADDRNOTAVAIL)
	case a.port != 0:
		if !h.taken(a) && !n.heldByConn(h, a, listening) {
			return a, nil
		}
	default:
		a.port = h.pickPort(a, func(port uint16) bool { return a.protocol == udp || h.onPort[port] == 0 })
		if a.port != 0 || a.protocol == tcp && !listening { // see sharePort
			return a, nil
		}
	}
	return a, os.NewSyscallError("bind", syscall.EADDRINUSE)
}

// pickPort returns the next ephemeral port that is free at a and that suits the caller, or 0.
func (h *host) pickPort(a address, suits func(port uint16) bool) uint16 {
	for range lastEphemeralPort - firstEphemeralPort + 1 {
		a.port = h.nextPort
		h.nextPort++
		if h.nextPort > lastEphemeralPort {
			h.nextPort = firstEphemeralPort
		}
		if suits(a.port) && !h.taken(a) {
			return a.port
		}
	}
	return 0
}

// taken reports whether a listener or a datagram socket is in the way of a.
func (h *host) taken(a address) bool {
	return slices.ContainsFunc(h.bindings, func(b *binding) bool { return b.socket.local.overlaps(a) })
}

func (a address) overlaps(b address) bool { return a.covers(b) || b.covers(a) }

// heldByConn reports whether a connection is in the way of a. Go's listeners set
// SO_REUSEADDR, so the connections that one accepted do not hinder the next.
func (n *Network) heldByConn(h *host, a address, listening bool) bool {
	return h.onPort[a.port] > 0 && slices.ContainsFunc(n.conns, func(c *conn) bool {
		holds := c.namedPort || !c.broken && !c.ended()
		return c.host == h && holds && (c.dialled || !listening) && c.local.overlaps(a)
	})
}

// countPort books that c takes its port, or gives it up.
func (c *conn) countPort(change int) {
	h := c.host
	if c.local.port == 0 {
		return
	}
	if h.onPort == nil {
		h.onPort = map[uint16]int{}
	}
	h.onPort[c.local.port] += change
}

// sharePort is for a dialler that found every port in use. It may have one whose connections all lead elsewhere.
func (c *conn) sharePort() bool {
	barred := map[uint16]bool{}
	for _, other := range c.net.conns {
		if other.host == c.host && (other.remote == c.remote || other.namedPort || !other.dialled) {
			barred[other.local.port] = true
		}
	}
	c.local.port = c.host.pickPort(c.local, func(port uint16) bool { return !barred[port] })
	c.countPort(1)
	return c.local.port != 0
}
