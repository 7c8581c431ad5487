package netsim

import (
	"net"
	"os"
	"strconv"
	"syscall"
	"time"

	"github.com/racelab/racelab/internal/engine/events"
)

const (
	connectRetry   = time.Second
	connectTimeout = 127 * time.Second // Linux's six retries
)

// handshake is a connection request on its way.
type handshake struct {
	client *conn
	back   time.Duration // how long the answer will travel
	label  label
	timer  events.Event
}

func (n *Network) newDialer(h *host, asked address, ipv6 bool) (Socket, error) {
	at := asked
	if at.protocol != unix {
		var err error
		if at, err = n.claim(h, at, false); err != nil {
			return nil, err
		}
	}
	c := n.newConn(h, n.w.Running().Node, at, nil)
	c.ipv6, c.namedPort = ipv6, asked.port != 0
	return c, nil
}

func (c *conn) Connect(remote net.Addr) (err error) {
	to := addressOf(remote)
	if !c.beginQuietly() { // opening the socket was the scheduling point
		return net.ErrClosed
	}
	defer c.end()
	defer noteRefusal(remote, &err)
	if c.closed {
		return net.ErrClosed
	}
	if c.overUnix {
		return os.NewSyscallError("connect", c.connectUnix(to.path))
	}
	n := c.net
	dest, source, target := c.route(to)
	if errno := c.unroutable(target); errno != 0 {
		return os.NewSyscallError("connect", errno)
	}
	c.local, c.remote = source, target
	if dest == nil {
		return os.NewSyscallError("connect", syscall.EHOSTUNREACH)
	}
	if c.local.port == 0 && !c.sharePort() {
		return os.NewSyscallError("connect", syscall.EADDRNOTAVAIL)
	}
	c.out, c.in = n.link(c.host, dest), n.link(dest, c.host)

	h := &handshake{client: c}
	if n.w.Observed() {
		h.label = c.out.announce("connect to port " + strconv.Itoa(int(c.remote.port)))
	}
	h.timer.Fire = h.arrive
	if c.out.local() {
		h.arrive()
	} else {
		n.w.Clock.After(c.out.latency(), &h.timer)
		h.back = c.in.latency()
	}

	c.reads.deadline = n.w.Now() + connectTimeout
	defer func() {
		c.reads.deadline = never
		n.w.Clock.Cancel(&h.timer)
	}()
	for !c.established {
		switch err := c.usable(&c.reads); {
		case c.pending != 0:
			return c.takeError("connect")
		case c.closed:
			return err
		case err != nil:
			return os.NewSyscallError("connect", syscall.ETIMEDOUT)
		}
		c.wait(&c.reads, "an answer from "+dest.Name)
	}
	c.unread.readSignal(c.net.w)
	return nil
}

// arrive is the request reaching the other host.
func (h *handshake) arrive() {
	c := h.client
	n := c.net
	if c.closed {
		return
	}
	b := c.out.to.bound(c.remote)
	switch way := max(c.out.passage(), c.in.passage()); {
	case way == clogged:
		n.hold(&h.timer)
		return
	case way == cut, b != nil && len(b.listener.queue) >= n.config.Backlog:
		n.w.Clock.After(connectRetry, &h.timer)
		return
	}
	c.out.delivered(h.label)
	if b == nil {
		h.refuse()
		return
	}
	b.listener.admit(c, h.back).unread.add(h.label, 0)
}

// admit queues the server's end of a connection, and sends an answer that will travel so long.
func (l *listener) admit(client *conn, travel time.Duration) *conn {
	server := l.net.newConn(l.host, l.owner, client.remote, client)
	server.ipv6 = l.ipv6
	l.queue = append(l.queue, server)
	l.wake(&l.reads)
	server.push(segment{kind: accepted, due: l.net.w.Now() + travel, label: server.out.announce("connected")})
	return server
}

func (h *handshake) refuse() {
	c := h.client
	m := c.in.announce("connection refused")
	h.timer.Fire = func() {
		c.in.delivered(m)
		c.fail(syscall.ECONNREFUSED)
	}
	if c.in.local() {
		h.timer.Fire()
	} else {
		c.net.w.Clock.After(h.back, &h.timer)
	}
}
