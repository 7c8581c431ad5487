package netsim

// This file tells the trace which step reads each message of a stream.

// unreadMessage has arrived, and has size bytes left. One with no bytes opens or ends the stream.
type unreadMessage struct {
	id   int // 0 once its reading has begun
	size int
}

// expectRead queues a message that has reached c, if the run is recorded.
func (c *conn) expectRead(m label, size int) {
	if m.id != 0 {
		c.unread = append(c.unread, unreadMessage{m.id, size})
	}
}

// noteBytesRead notes the messages that begin in the next n bytes.
func (c *conn) noteBytesRead(n int) {
	for len(c.unread) > 0 && n > 0 {
		m := &c.unread[0]
		if m.id != 0 {
			c.net.w.NoteRead(m.id)
		}
		taken := min(n, m.size)
		n -= taken
		if *m = (unreadMessage{size: m.size - taken}); m.size == 0 {
			c.unread = c.unread[1:]
		}
	}
}

// noteSignalRead notes that the caller has learnt of the stream's opening or end.
func (c *conn) noteSignalRead() {
	if len(c.unread) > 0 && c.unread[0].size == 0 {
		c.net.w.NoteRead(c.unread[0].id)
		c.unread = c.unread[1:]
	}
}
