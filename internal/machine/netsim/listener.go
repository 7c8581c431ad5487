package netsim

import "net"

// listener is a listening stream socket. Its host completes handshakes by
// itself, so a paused node still gains connections until its backlog is full.
type listener struct {
	socket
	binding binding
	queue   []*conn
	waitFor string
}

func (n *Network) listen(h *host, at address) (Socket, error) {
	at, err := h.claim(at)
	if err != nil {
		return nil, err
	}
	l := &listener{waitFor: "a connection to " + h.Name}
	l.init(n, h, n.w.Running().Node, at)
	l.binding = binding{socket: &l.socket, listener: l}
	h.bindings = append(h.bindings, &l.binding)
	return l, nil
}

func (l *listener) Addrs() (local, remote net.Addr) { return l.local.netAddr(), nil }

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
	if l.closed {
		return net.ErrClosed
	}
	l.binding.close()
	return nil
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
