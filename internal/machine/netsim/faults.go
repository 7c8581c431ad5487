package netsim

import (
	"slices"
	"time"

	"github.com/racelab/racelab/internal/engine/sched"
)

// barrier stands between two groups of hosts. A nil group is every host outside
// the other, including those that do not exist yet.
type barrier struct {
	from, to []*host
	oneWay   bool
	effect   passage
}

func (b *barrier) blocks(from, to *host) bool {
	return b.spans(from, to) || !b.oneWay && b.spans(to, from)
}

func (b *barrier) spans(from, to *host) bool {
	return inGroup(from, b.from, b.to) && inGroup(to, b.to, b.from)
}

func inGroup(h *host, group, other []*host) bool {
	if group == nil {
		return !slices.Contains(other, h)
	}
	return slices.Contains(group, h)
}

func (b *barrier) String() string {
	side := func(group []*host) string {
		if group == nil {
			return "the rest"
		}
		return listNames(group)
	}
	if b.oneWay {
		return side(b.from) + " -> " + side(b.to)
	}
	return side(b.from) + " <-> " + side(b.to)
}

func (n *Network) raise(b *barrier) {
	if b.effect == clogged {
		n.noteFault("clog %v", b)
	} else {
		n.noteFault("partition %v", b)
	}
	n.barriers = append(n.barriers, b)
	n.barriersChanged()
}

func (n *Network) lower(b *barrier) {
	if i := slices.Index(n.barriers, b); i >= 0 {
		n.noteFault("heal %v", b)
		n.barriers = slices.Delete(n.barriers, i, i+1)
		n.barriersChanged()
	}
}

func (n *Network) barriersChanged() {
	n.version++
	for _, delivery := range n.held {
		n.w.After(0, delivery)
	}
	n.held = n.held[:0]
	for _, c := range n.conns {
		if c.peer != nil {
			c.collectAcks()
			c.watch()
		}
	}
}

// reset breaks the connections that cross b, and returns their number.
func (n *Network) reset(b *barrier) int {
	count := 0
	for _, c := range n.conns {
		if c.peer != nil && !c.broken && !c.out.local() && b.blocks(c.host, c.peer.host) {
			c.fail(errReset)
			c.peer.fail(errReset)
			count++
		}
	}
	if count > 0 {
		n.noteFault("reset %v (connections: %d)", b, count)
	}
	return count
}

// between returns a barrier between two hosts that the test names.
func (n *Network) between(from, to string, effect passage) *barrier {
	a, b := n.pair(from, to)
	return &barrier{from: []*host{a}, to: []*host{b}, effect: effect}
}

func (n *Network) pair(from, to string) (a, b *host) {
	a, b = n.named(from), n.named(to)
	if a == b {
		n.w.Misuse("simnet: both ends of the link are %q; a host always reaches itself, so name two hosts", from)
	}
	return a, b
}

// Partition cuts the named hosts off from the rest.
func (n *Network) Partition(names []string) {
	n.enter()
	defer n.w.Leave()
	if len(names) > 0 {
		n.raise(&barrier{from: n.allNamed(names), effect: cut})
	}
}

// Cut stops traffic in one direction.
func (n *Network) Cut(from, to string) {
	n.enter()
	defer n.w.Leave()
	b := n.between(from, to, cut)
	b.oneWay = true
	n.raise(b)
}

// Clog holds back the traffic between two hosts for d.
func (n *Network) Clog(from, to string, d time.Duration) {
	n.enter()
	defer n.w.Leave()
	if d < 0 {
		n.w.Misuse("simnet: Clog(%q, %q, %v): the duration must not be negative", from, to, d)
	}
	b := n.between(from, to, clogged)
	n.raise(b)
	n.w.After(d, &sched.Event{Fire: func() { n.lower(b) }})
}

// Reset breaks the connections between two hosts, and returns their number.
func (n *Network) Reset(from, to string) int {
	n.enter()
	defer n.w.Leave()
	return n.reset(n.between(from, to, cut))
}

// Heal removes every partition, cut and clog.
func (n *Network) Heal() {
	n.enter()
	defer n.w.Leave()
	if len(n.barriers) > 0 {
		n.noteFault("heal the network")
		n.barriers = nil
		n.barriersChanged()
	}
}

// Tune changes the behaviour of the link from one host to another.
func (n *Network) Tune(from, to string, change func(*Config)) {
	n.enter()
	defer n.w.Leave()
	l := n.link(n.pair(from, to))
	config := *l.config
	change(&config)
	if config.Buffer != l.config.Buffer || config.Backlog != l.config.Backlog {
		n.w.Misuse("simnet: Buffers and Backlog describe sockets, not a link; pass them to simnet.New")
	}
	l.config = &config
}
