package netsim

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
)

// A Unix stream is a conn on its host's loopback. It differs from TCP in that no
// bytes are ever unsent, and that each end knows at once what the other has shut.

// maxUnixName is the size of Linux's sun_path.
const maxUnixName = 108

// isAbstract reports whether a name lives in the kernel, with no file.
func isAbstract(name string) bool { return strings.HasPrefix(name, "@") }

// unixName returns name as Linux would report it, or EINVAL.
func unixName(name string) (string, error) {
	if rest, ok := strings.CutPrefix(name, "\x00"); ok {
		name = "@" + rest
	}
	if len(name) > maxUnixName || len(name) == maxUnixName && !isAbstract(name) {
		return "", syscall.EINVAL
	}
	return name, nil
}

func (n *Network) openUnix(h *host, at address, listen bool) (Socket, error) {
	if at.path == "" && !listen {
		return n.newDialer(h, at, false)
	}
	name, file, err := n.bindUnix(h, at.path)
	if err != nil {
		return nil, os.NewSyscallError("bind", err)
	}
	at.path = name
	if !listen {
		return n.newDialer(h, at, false)
	}
	l := n.newListener(h, at)
	if file != nil {
		l.file, file.listener = file, l
	}
	return l, nil
}

// bindUnix takes a name, or makes one up if it is empty. An abstract name has no file.
func (n *Network) bindUnix(h *host, asked string) (name string, file *socketFile, err error) {
	name, err = unixName(asked)
	switch {
	case err != nil:
	case name == "":
		for i := 0; name == "" || n.abstractTaken(h, name); i++ {
			name = fmt.Sprintf("@%05x", i)
		}
	case !isAbstract(name):
		file, err = n.createFile(h, name)
	case n.abstractTaken(h, name):
		err = syscall.EADDRINUSE
	}
	return name, file, err
}

func (n *Network) abstractTaken(h *host, name string) bool {
	return h.taken(address{protocol: unix, path: name}) ||
		slices.ContainsFunc(n.conns, func(c *conn) bool { return c.host == h && c.dialled && c.local.path == name })
}

// connectUnix never waits, as Go's sockets do not block.
func (c *conn) connectUnix(name string) error {
	l, err := c.net.findUnix(c.host, name)
	switch {
	case c.closed:
		return syscall.ECONNABORTED // its dial was cancelled during the look at the file
	case err != nil:
		return err
	case l == nil || l.closed:
		return syscall.ECONNREFUSED
	case len(l.queue) >= c.net.config.Backlog:
		return syscall.EAGAIN
	}
	c.remote = l.local
	c.out = c.net.link(c.host, c.host)
	c.in = c.out
	if c.net.w.Observed() {
		c.out.delivered(c.out.announce("connect to " + name))
	}
	l.admit(c, 0)
	return nil
}

// findUnix returns the listener that h has at a name, or nil.
func (n *Network) findUnix(h *host, asked string) (*listener, error) {
	name, err := unixName(asked)
	if err != nil {
		return nil, err
	}
	if !isAbstract(name) {
		return n.listenerAtFile(h, name)
	}
	if b := h.bound(address{protocol: unix, path: name}); b != nil {
		return b.listener, nil
	}
	return nil, nil
}

// refuseInput shuts c's reading side, and with it the peer's writing side.
func (c *conn) refuseInput() {
	c.readShut, c.peer.writeShut = true, true
	c.peer.wake(&c.peer.writes)
}

// hangUp tells the peer that c has closed. The peer can read all that was sent, even before a reset.
func (c *conn) hangUp(unread bool) {
	if unread {
		c.peer.pending = errReset
	}
	c.finish()
	c.refuseInput()
	c.peer.wake(&c.peer.reads)
}
