package simnet

import (
	"context"
	"net"
	"net/netip"

	"github.com/racelab/racelab/internal/machine/netsim"
)

// Host opens sockets on one host, whichever goroutine calls it. It suits
// libraries that take a dial or listen function and play several machines in one process.
type Host struct {
	name string
	addr netip.Addr
}

// Host returns the named host, and adds it to the network if it is new.
func (n *Network) Host(name string) *Host { return &Host{name, n.net.AddHost(name)} }

// Addr returns the host's IP address.
func (h *Host) Addr() netip.Addr { return h.addr }

// Dial is [net.Dial] from this host.
func (h *Host) Dial(network, address string) (net.Conn, error) {
	return h.DialContext(context.Background(), network, address)
}

// DialContext is [net.Dialer.DialContext] from this host.
func (h *Host) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	return new(net.Dialer).DialContext(netsim.OnHost(ctx, h.name), network, address)
}

// Listen is [net.Listen] on this host. If address leaves the host out, as
// ":9092" does, the listener's Addr is one that other hosts can dial.
func (h *Host) Listen(network, address string) (net.Listener, error) {
	return new(net.ListenConfig).Listen(netsim.OnHost(context.Background(), h.name), network, h.complete(network, address))
}

// ListenPacket is [net.ListenPacket] on this host. It reads address as Listen does.
func (h *Host) ListenPacket(network, address string) (net.PacketConn, error) {
	return new(net.ListenConfig).ListenPacket(netsim.OnHost(context.Background(), h.name), network, h.complete(network, address))
}

func (h *Host) complete(network, address string) string {
	if host, port, err := net.SplitHostPort(address); err == nil && host == "" && network != "unix" {
		return net.JoinHostPort(h.addr.String(), port)
	}
	return address
}
