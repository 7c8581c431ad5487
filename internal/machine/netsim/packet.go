package netsim

import (
	"net"
	"net/netip"
	"os"
	"slices"
	"syscall"

	"github.com/racelab/racelab/internal/engine/events"
)

const (
	maxDatagram      = 65507
	datagramOverhead = 64 // of buffer room, so that empty datagrams fill it too
)

// packetConn is a UDP socket.
type packetConn struct {
	socket
	binding   binding
	remote    address
	connected bool
	refused   bool // a connected socket's datagram found nobody; one call reports it
	inbox     []*datagram
	queued    int
	limit     int
}

type datagram struct {
	sender         *packetConn
	link           *link
	source, target address
	payload        []byte
	label          label
	delivery       events.Event
}

func (n *Network) listenPacket(h *host, at address, ipv6 bool) (Socket, error) {
	at, err := n.claim(h, at, false)
	if err != nil {
		return nil, err
	}
	c := &packetConn{limit: n.config.Buffer}
	c.init(n, h, n.w.Running().Node, at)
	c.ipv6 = ipv6
	c.binding = binding{socket: &c.socket, packets: c}
	h.bindings = append(h.bindings, &c.binding)
	return c, nil
}

func (c *packetConn) Addrs() (local, remote net.Addr) {
	if c.connected {
		remote = c.netAddr(c.remote)
	}
	return c.netAddr(c.local), remote
}

func (c *packetConn) Connect(remote net.Addr) error {
	to := addressOf(remote)
	if !c.beginQuietly() {
		return net.ErrClosed
	}
	defer c.end()
	_, source, target := c.route(to)
	if errno := c.unroutable(target); errno != 0 {
		return os.NewSyscallError("connect", errno)
	}
	c.local, c.remote, c.connected = source, target, true
	return nil
}

func (c *packetConn) Read(p []byte) (int, error) {
	if len(p) == 0 {
		return 0, c.SetOption("", 0)
	}
	n, _, _, err := c.receive(p, "read")
	return n, err
}

func (c *packetConn) ReadFrom(p []byte) (n int, from netip.AddrPort, truncated bool, err error) {
	return c.receive(p, "recvfrom")
}

func (c *packetConn) receive(p []byte, call string) (n int, from netip.AddrPort, truncated bool, err error) {
	if !c.begin() {
		return 0, from, false, net.ErrClosed
	}
	defer func() { raceFilled(p[:n]) }()
	defer c.end()
	for {
		if err := c.check(&c.reads, call); err != nil {
			return 0, from, false, err
		}
		if len(c.inbox) > 0 {
			d := c.inbox[0]
			c.inbox[0], c.inbox = nil, c.inbox[1:]
			c.queued -= len(d.payload) + datagramOverhead
			c.net.w.NoteRead(d.label.id)
			return copy(p, d.payload), d.source.addrPort(), len(p) < len(d.payload), nil
		}
		c.wait(&c.reads, "a datagram")
	}
}

func (c *packetConn) check(g *gate, call string) error {
	err := c.usable(g)
	if err == nil && c.refused {
		c.refused = false
		return os.NewSyscallError(call, syscall.ECONNREFUSED)
	}
	return err
}

func (c *packetConn) Write(p []byte) (int, error) { return c.send(p, netip.AddrPort{}, "write") }

func (c *packetConn) WriteTo(p []byte, to netip.AddrPort) (int, error) {
	return c.send(p, to, "sendto")
}

func (c *packetConn) send(p []byte, to netip.AddrPort, call string) (int, error) {
	raceSent(p)
	if !c.begin() {
		return 0, net.ErrClosed
	}
	defer c.end()
	for c.usable(&c.writes) == nil && c.resting() {
		c.wait(&c.writes, "room to send a datagram")
	}
	c.charge(len(p))
	target := c.remote
	if to.IsValid() {
		target = inetAddress(udp, to)
	}
	if len(p) > maxDatagram && c.connected && c.usable(&c.writes) == nil {
		return 0, os.NewSyscallError(call, syscall.EMSGSIZE) // a refusal waits for the next call
	}
	switch err := c.check(&c.writes, call); {
	case err != nil:
		return 0, err
	case !to.IsValid() && !c.connected:
		return 0, os.NewSyscallError(call, syscall.EDESTADDRREQ)
	case len(p) > maxDatagram:
		return 0, os.NewSyscallError(call, syscall.EMSGSIZE)
	case target.ip.IsMulticast():
		return 0, unsupported("multicast")
	}
	dest, source, target := c.route(target)
	if errno := c.unroutable(target); errno != 0 {
		return 0, os.NewSyscallError(call, errno)
	}
	if to.IsValid() && to.Port() == 0 {
		return 0, os.NewSyscallError(call, syscall.EINVAL)
	}
	if dest == nil {
		return len(p), nil
	}
	w, l := c.net.w, c.net.link(c.host, dest)
	w.Mix(uint64(len(p)))
	var name string
	if w.Observed() {
		name = "datagram, " + l.describe(p, "")
	}
	payload := slices.Clone(p)
	launch := func() {
		d := &datagram{sender: c, link: l, source: source, target: target, payload: payload, label: l.announce(name)}
		d.launch()
	}
	launch()
	if l.happens("datagram duplicated", l.config.Duplication) {
		launch()
	}
	return len(p), nil
}

func (d *datagram) launch() {
	l, w := d.link, d.link.net.w
	switch {
	case l.local():
		d.arrive()
	case l.passage() != cut && !l.loses():
		d.delivery.Fire = d.arrive
		w.Clock.After(l.transmit(len(d.payload))-w.Now()+l.latency(), &d.delivery)
	}
}

func (d *datagram) arrive() {
	l := d.link
	switch l.passage() {
	case cut:
		return
	case clogged:
		l.net.hold(&d.delivery)
		return
	}
	b := l.to.bound(d.target)
	if b == nil || b.packets.connected && b.packets.remote.addrPort() != d.source.addrPort() {
		d.refuse()
		return
	}
	c := b.packets
	if c.queued >= c.limit {
		return
	}
	l.delivered(d.label)
	c.inbox = append(c.inbox, d)
	c.queued += len(d.payload) + datagramOverhead
	c.wake(&c.reads)
}

// refuse is ICMP's "port unreachable", which only connected sockets hear.
func (d *datagram) refuse() {
	n, c := d.link.net, d.sender
	back := n.link(d.link.to, d.link.from)
	if !c.connected || back.passage() != open {
		return
	}
	report := func() {
		c.refused = true
		c.wake(&c.reads)
	}
	if delay := back.fastest(); delay > 0 {
		n.w.Clock.After(delay, &events.Event{Fire: report})
	} else {
		report()
	}
}

func (c *packetConn) SetOption(name string, value int64) error {
	if !c.beginQuietly() {
		return net.ErrClosed
	}
	defer c.end()
	if c.closed {
		return net.ErrClosed
	}
	if name == "read buffer" {
		c.limit = bufferSize(value)
	}
	return nil
}

func (c *packetConn) Close() error {
	if !c.begin() {
		return net.ErrClosed
	}
	defer c.end()
	if c.closed {
		return net.ErrClosed
	}
	c.binding.close()
	return nil
}
