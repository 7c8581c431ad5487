// Package protocols names what a connection carries, if that is HTTP/1, HTTP/2,
// gRPC or Kafka in the clear, and pairs replies with their requests.
//
// It runs inside recorded runs, and is built into adopted tests. So it uses only
// the standard library, and no input may make it panic.
package protocols

import (
	"fmt"
	"strings"
)

const (
	maxNames    = 3   // of one write
	maxPartSize = 100 // of a path, or of anything else that the program words
)

// Said is what one write, or one message in it, amounts to.
type Said struct {
	Name    string // empty if the bytes do not tell
	Answers int    // the id of the write that held the request, or 0
}

// A protocol follows both directions of a connection. It returns false once it has lost track.
type protocol interface {
	hear(byClient bool, data []byte, id int) (messages []Said, ok bool)
}

// request is one that awaits its reply.
type request struct {
	name string
	id   int
}

// Conversation follows one connection. The zero Conversation has heard nothing.
type Conversation struct {
	begun    bool
	protocol protocol // nil if it is unknown
	latest   int      // the client's latest write
}

// Hear takes each write in order, with an id above 0. In an unknown protocol,
// whatever the server says counts as a reply to the client's latest write.
func (c *Conversation) Hear(byClient bool, data []byte, id int) Said {
	if byClient {
		c.latest = id
	}
	if !c.begun {
		c.protocol = recognise(byClient, data)
		c.begun = true
	}
	if c.protocol != nil {
		messages, ok := c.protocol.hear(byClient, data, id)
		if !ok {
			c.protocol = nil
		}
		if ok || len(messages) > 0 {
			return summarise(messages)
		}
	}
	if byClient {
		return Said{}
	}
	return Said{Answers: c.latest}
}

// recognise goes by a connection's first write.
func recognise(byClient bool, data []byte) protocol {
	switch {
	case startsHTTP2(byClient, data):
		return newHTTP2()
	case !byClient:
	case requestLine(data) != "":
		return new(http1)
	case startsKafka(data):
		return new(kafka)
	}
	return nil
}

func summarise(messages []Said) (all Said) {
	var names []string
	for _, m := range messages {
		names = append(names, m.Name)
		if all.Answers == 0 {
			all.Answers = m.Answers
		}
	}
	if more := len(names) - maxNames; more > 0 {
		names = append(names[:maxNames], fmt.Sprintf("and %d more", more))
	}
	all.Name = strings.Join(names, ", ")
	return all
}

// side indexes what a protocol keeps for each direction.
func side(byClient bool) int {
	if byClient {
		return 1
	}
	return 0
}

func clip(text string) string {
	if len(text) <= maxPartSize {
		return text
	}
	return strings.ToValidUTF8(text[:maxPartSize], "") + "..."
}
