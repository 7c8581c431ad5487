package netsim

import "net"

// listener is a listening stream socket. Its host completes handshakes by
// itself, so a paused node still gains connections until its backlog is full.
type listener struct {
	socket
	binding binding
	queue   []*conn
	waitFor string

	file      *socketFile // of a Unix socket, until Close has dealt with it
	keepsFile bool
}

func (n *Network) listen(h *host, at address, ipv6 bool) (Socket, error) {
	at, err := n.claim(h, at, true)
	if err != nil {
		return nil, err
	}
	l := n.newListener(h, at)
	l.ipv6 = ipv6
	return l, nil
}

func (n *Network) newListener(h *host, at address) *listener {
	l := &listener{waitFor: "a connection to " + h.Name}
	l.init(n, h, n.w.Running().Node, at)
	l.binding = binding{socket: &l.socket, listener: l}
	h.bindings = append(h.bindings, &l.binding)
	return l
}

func (l *listener) Addrs() (local, remote net.Addr) { return l.netAddr(l.local), nil }

func (l *listener) accept() (Socket, error) {
	if !l.begin() {
		return nil, net.ErrClosed
	}
	defer l.end()
	for {
		if err := l.usable(&l.reads); err != nil {
			return nil, err
		}
		if len(l.queue) > 0 {
			c := l.queue[0]
			l.queue[0], l.queue = nil, l.queue[1:]
			c.unread.readSignal(c.net.w)
			return c, nil
		}
		l.wait(&l.reads, l.waitFor)
	}
}

func (l *listener) Close() error {
	if !l.begin() {
		return net.ErrClosed
	}
	defer l.end()
	l.unlink()
	if l.closed {
		return net.ErrClosed
	}
	l.binding.close()
	return nil
}

func (l *listener) SetOption(name string, value int64) error {
	if name == "unlink" {
		l.keepsFile = value == 0
	}
	return l.socket.SetOption(name, value)
}

// dropQueue resets the connections that nobody accepted.
func (l *listener) dropQueue() {
	for _, c := range l.queue {
		if !c.closed {
			c.close(true)
		}
	}
	l.queue = nil
}
