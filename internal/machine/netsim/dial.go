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

func (n *Network) newDialer(h *host, at address) (Socket, error) {
	if at.protocol != unix {
		var err error
		if at, err = h.claim(at); err != nil {
			return nil, err
		}
	}
	return n.newConn(h, n.w.Running().Node, at, nil), nil
}

func (c *conn) Connect(remote net.Addr) error {
	to := addressOf(remote)
	if !c.beginQuietly() { // opening the socket was the scheduling point
		return net.ErrClosed
	}
	defer c.end()
	if c.closed {
		return net.ErrClosed
	}
	n := c.net
	var dest *host
	if dest, c.local, c.remote = c.route(to); dest == nil {
		return os.NewSyscallError("connect", syscall.EHOSTUNREACH)
	}
	c.out, c.in = n.link(c.host, dest), n.link(dest, c.host)

	h := &handshake{client: c}
	if n.w.Observed() {
		h.label = c.out.announce("connect to " + c.remote.service())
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
	return nil
}

func (a address) service() string {
	if a.protocol == unix {
		return a.path
	}
	return "port " + strconv.Itoa(int(a.port))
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
	l := b.listener
	server := n.newConn(l.host, l.owner, c.remote, c)
	l.queue = append(l.queue, server)
	l.wake(&l.reads)
	server.push(segment{kind: accepted, due: n.w.Now() + h.back, label: server.out.announce("connected")})
}

func (h *handshake) refuse() {
	c := h.client
	m := c.in.announce("connection refused")
	h.timer.Fire = func() {
		c.in.delivered(m)
		if c.remote.protocol == unix {
			c.fail(syscall.ENOENT)
		} else {
			c.fail(syscall.ECONNREFUSED)
		}
	}
	if c.in.local() {
		h.timer.Fire()
	} else {
		c.net.w.Clock.After(h.back, &h.timer)
	}
}
