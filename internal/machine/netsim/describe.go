package netsim

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/racelab/racelab/internal/machine/netsim/protocols"
)

// describe names the bytes that c is about to send, and has the next message say what it replies to.
func (c *conn) describe(data []byte) string {
	if c.talk == nil {
		c.talk = new(protocols.Conversation)
		c.peer.talk = c.talk
	}
	said := c.talk.Hear(c.dialled, data, c.net.messages+1)
	c.out.answers = said.Answers
	return c.out.describe(data, said.Name)
}

// describe names data for the trace. The test's own name for it wins over the one given.
func (l *link) describe(data []byte, name string) (text string) {
	size := fmt.Sprintf("%d bytes", len(data))
	if len(data) == 1 {
		size = "1 byte"
	}
	// Only recorded runs get here, so a panic must not change the verdict.
	defer func() {
		if cause := recover(); cause != nil {
			text = fmt.Sprintf("%s (Describe panicked: %v)", size, cause)
		}
	}()
	if l.config.Describe != nil {
		name = cmp.Or(l.config.Describe(slices.Clone(data)), name)
	}
	if name == "" {
		return size
	}
	return name + " (" + size + ")"
}
