package netsim

import (
	"fmt"
	"slices"
	"time"

	"github.com/racelab/racelab/internal/model/choice"
)

const (
	retransmitDelay = 200 * time.Millisecond
	maxSegment      = 16 << 10 // where bandwidth is limited, so that a long write arrives bit by bit
	splitPlaces     = 128
)

type segmentKind uint8

const (
	data segmentKind = iota
	accepted
	finished
	aborted
)

// segment is a piece of a stream on its way. Segments arrive in order.
type segment struct {
	kind  segmentKind
	size  int
	due   time.Duration
	left  time.Duration // when its sender has done with it, and a reset can no longer hold it back
	label label
}

// send puts p on its way to the peer. There must be room for it.
func (c *conn) send(p []byte) {
	l, w := c.out, c.net.w
	if !c.peer.dead() {
		c.peer.buffer = append(c.peer.buffer, p...)
	}
	c.unacked += len(p)
	if l.fastest() == 0 {
		c.charge(len(p))
	}
	w.Mix(uint64(len(p)))
	var name string
	if w.Observed() {
		name = c.describe(p)
	}
	if l.local() {
		c.push(segment{size: len(p), label: l.announce(name)})
		return
	}

	travel := l.latency()
	var resent time.Duration
	if l.loses() {
		resent = retransmitDelay
	}
	split := l.splitAt(len(p))
	for sent := 0; sent < len(p); {
		size := len(p) - sent
		if sent < split {
			size = split - sent
		}
		if l.config.Bandwidth > 0 {
			size = min(size, maxSegment)
		}
		if sent == split && split > 0 {
			travel += max(l.fastest(), time.Microsecond)
		}
		part := name
		if size < len(p) && w.Observed() {
			part = fmt.Sprintf("bytes %d to %d of %s", sent+1, sent+size, name)
		}
		left := l.transmit(size) + resent
		c.push(segment{size: size, due: left + travel, left: left, label: l.announce(part)})
		sent += size
	}
}

// splitAt chooses after how many bytes a write breaks in two, or 0 for not at all.
func (l *link) splitAt(size int) int {
	odds := l.config.Splits
	if size < 2 || odds <= 0 {
		return 0
	}
	places := uint64(min(size, splitPlaces))
	var place int
	if odds >= 1 {
		place = 1 + int(l.net.w.ChooseOften(choice.Value, splitLabel, places-1, 0))
	} else {
		place = int(l.net.w.ChooseOften(choice.Chance, splitLabel, places, odds))
	}
	if place > 0 {
		l.noteFault("write split")
	}
	// Headers are where framing goes wrong, so each early offset is a place,
	// and the other places spread over the rest, up to the last byte.
	const early = splitPlaces / 2
	if size > splitPlaces && place > early {
		return early + (place-early)*(size-1-early)/(splitPlaces-1-early)
	}
	return place
}

// finish tells the peer that nothing more will come.
func (c *conn) finish() {
	if c.writeShut {
		return
	}
	c.writeShut = true
	if c.peer.closed && !c.peer.vanished {
		return
	}
	travel := c.out.fastest()
	if !c.killed {
		travel = c.out.latency()
	}
	c.push(segment{kind: finished, due: c.net.w.Now() + travel, label: c.out.announce("end of stream")})
}

func (c *conn) sendReset() {
	if c.resetSent || c.peer.dead() {
		return
	}
	c.resetSent = true
	name := "reset"
	if lost := c.discardUnsent(); lost > 0 && c.net.w.Observed() {
		name = fmt.Sprintf("reset (unsent bytes lost: %d)", lost)
	}
	c.push(segment{kind: aborted, due: c.net.w.Now() + c.out.fastest(), label: c.out.announce(name)})
}

// discardUnsent drops the bytes that a kernel would still have in c's send buffer,
// and the end of stream behind them: those for which the peer has no room, and
// those that wait for bandwidth, for a retransmission or for a partition to heal.
func (c *conn) discardUnsent() (lost int) {
	peer := c.peer
	if peer == nil {
		return 0
	}
	if peer.ready > peer.receiveBuffer {
		lost = peer.ready - peer.receiveBuffer
		peer.ready, peer.eof = peer.receiveBuffer, false
	}
	room := peer.receiveBuffer - peer.ready
	kept := c.flight[:c.next]
	for _, s := range c.flight[c.next:] {
		if s.left > c.net.w.Now() || c.out.passage() == cut {
			room = 0
		}
		sent := min(s.size, room)
		lost += s.size - sent
		room -= sent
		s.size = sent
		if sent > 0 || s.kind == accepted || s.kind == aborted || s.kind == finished && lost == 0 {
			kept = append(kept, s)
		}
	}
	c.flight = kept
	return lost
}

func (c *conn) push(s segment) {
	if c.out.local() {
		c.arrive(s)
		return
	}
	c.flight = append(c.flight, s)
	if len(c.flight)-c.next == 1 {
		c.net.w.Clock.After(s.due-c.net.w.Now(), &c.delivery)
	}
	if c.liveness.silentSince != never {
		c.watch()
	}
}

// deliver hands over the segments that are due.
func (c *conn) deliver() {
	w := c.net.w
	for c.next < len(c.flight) {
		s := c.flight[c.next]
		if s.due > w.Now() {
			w.Clock.After(s.due-w.Now(), &c.delivery)
			break
		}
		if way := c.out.passage(); way != open {
			if way == cut && c.vanished {
				c.forgetFlight()
			}
			c.net.hold(&c.delivery)
			break
		}
		c.next++
		c.arrive(s)
	}
	if waiting := len(c.flight) - c.next; waiting <= c.next {
		c.flight = c.flight[:copy(c.flight, c.flight[c.next:])]
		c.next = 0
	}
}

// forgetFlight drops what a crashed sender can no longer send again.
func (c *conn) forgetFlight() {
	c.flight = slices.DeleteFunc(c.flight[c.next:], func(s segment) bool { return s.kind != aborted })
	c.next = 0
}

// arrive is a segment of c's reaching the peer's host.
func (c *conn) arrive(s segment) {
	peer := c.peer
	c.out.delivered(s.label)
	c.unanswered += s.size
	c.collectAcks()
	if s.kind == aborted {
		peer.fail(errReset)
		return
	}
	if s.kind == data && peer.readShut && peer.writeShut {
		peer.fail(errReset) // Linux takes both shutdowns for a close
	}
	if peer.dead() {
		if s.kind == data || peer.vanished || peer.broken {
			peer.sendReset()
		}
		return
	}
	switch s.kind {
	case data:
		peer.ready += s.size
	case accepted:
		peer.established = true
	case finished:
		peer.eof = true
	}
	peer.unread.add(s.label, s.size)
	peer.liveness.heard = c.net.w.Now()
	peer.wake(&peer.reads)
	if c.dead() {
		peer.watch()
	}
}

// collectAcks frees the room of the bytes that have arrived. Acknowledgements
// take no time, which saves an event a message, but they need an open way back.
func (c *conn) collectAcks() {
	if c.unanswered > 0 && c.in.passage() == open {
		c.unacked -= c.unanswered
		c.unanswered = 0
		c.liveness.heard = c.net.w.Now()
		c.wake(&c.writes)
	}
}
