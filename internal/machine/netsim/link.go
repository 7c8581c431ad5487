package netsim

import (
	"time"

	"github.com/racelab/racelab/internal/engine/choices"
	"github.com/racelab/racelab/internal/engine/events"

	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/model/trace"
)

// spellLoss is the share of packets lost under LosePackets.
const spellLoss = 0.3

// passage is what a link does with traffic. A higher value wins.
type passage uint8

const (
	open    passage = iota
	clogged         // everything waits
	cut             // datagrams are lost; streams wait, and time out in the end
)

// link is the way from one host to another.
type link struct {
	net       *Network
	from, to  *host
	config    *Config
	busyUntil time.Duration // when the bytes sent so far will have left
	cached    passage
	version   int
	answers   int // the message to which the next one is a reply, if any
}

func (n *Network) link(from, to *host) *link {
	if to.Index >= len(from.links) {
		from.links = append(from.links, make([]*link, len(n.stacks)-len(from.links))...)
	}
	if from.links[to.Index] == nil {
		from.links[to.Index] = &link{net: n, from: from, to: to, config: &n.config}
	}
	return from.links[to.Index]
}

// local reports whether l is a host's loopback, which is instant and never fails.
func (l *link) local() bool { return l.from == l.to }

func (l *link) passage() passage {
	if l.version != l.net.version {
		l.version, l.cached = l.net.version, open
		for _, b := range l.net.barriers {
			if !l.local() && b.blocks(l.from.Host, l.to.Host) {
				l.cached = max(l.cached, b.effect())
			}
		}
	}
	return l.cached
}

// fastest returns the least latency. Packets that no goroutine sends take it:
// a choice made in an event has no stable position for replay to find.
func (l *link) fastest() time.Duration {
	if l.local() {
		return 0
	}
	return l.config.Latencies[0]
}

// latency chooses how long one packet travels.
func (l *link) latency() time.Duration {
	levels := l.config.Latencies
	if l.local() || len(levels) == 1 {
		return l.fastest()
	}
	return levels[l.net.w.ChooseOften(choice.Value, latencyLabel, uint64(len(levels)), 0)]
}

// transmit queues size bytes behind earlier ones, and returns when the last leaves.
func (l *link) transmit(size int) time.Duration {
	now := l.net.w.Now()
	if l.config.Bandwidth == 0 {
		return now
	}
	l.busyUntil = max(l.busyUntil, now) + time.Duration(int64(size)*int64(time.Second)/int64(l.config.Bandwidth))
	return l.busyUntil
}

// loses chooses whether the next packet is lost.
func (l *link) loses() bool {
	odds := l.config.Loss
	if l.from.lossy > 0 || l.to.lossy > 0 {
		odds = max(odds, spellLoss)
	}
	return l.happens("packet lost", odds)
}

var latencyLabel, splitLabel = choices.NewLabel("latency"), choices.NewLabel("write split")

func (l *link) happens(fault string, odds float64) bool {
	// Odds of 1 are not a choice: shrinking must not undo what the test made certain.
	if odds <= 0 || l.local() || odds < 1 && l.net.w.Choose(choice.Chance, fault, 2, odds) == 0 {
		return false
	}
	l.noteFault(fault)
	return true
}

func (l *link) noteFault(fault string) {
	if l.net.w.Observed() {
		l.net.w.Note(trace.Step{Op: trace.OpFault, Text: l.from.Name + " -> " + l.to.Name + ": " + fault, Minor: true})
	}
}

// label is what the trace says about a message. It is zero unless recording.
type label struct {
	id   int
	text string
}

// announce notes that a message sets out.
func (l *link) announce(what string) label {
	n := l.net
	if !n.w.Observed() {
		return label{}
	}
	n.messages++
	m := label{n.messages, l.from.Name + " -> " + l.to.Name + ": " + what}
	n.w.Note(trace.Step{Op: trace.OpMessage, Text: m.text, Link: m.id, Node: l.from.Name, Answers: l.answers})
	l.answers = 0
	return m
}

// delivered notes that a message has arrived.
func (l *link) delivered(m label) {
	if m.id != 0 {
		l.net.w.Note(trace.Step{Op: trace.OpDelivery, Text: m.text, Link: m.id, Node: l.to.Name})
	}
}

// hold puts off a delivery until a barrier comes or goes.
func (n *Network) hold(delivery *events.Event) { n.held = append(n.held, delivery) }
