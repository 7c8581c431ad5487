package netsim

import (
	"slices"
	"time"

	"github.com/racelab/racelab/internal/engine/events"
	"github.com/racelab/racelab/internal/machine/hosts"
)

// Barrier stands between two groups of hosts. A nil group is every host outside
// the other, including those that do not exist yet.
type Barrier struct {
	From, To []*hosts.Host
	OneWay   bool
	Clogs    bool // it holds traffic back, rather than cutting it
}

func (b *Barrier) effect() passage {
	if b.Clogs {
		return clogged
	}
	return cut
}

func (b *Barrier) blocks(from, to *hosts.Host) bool {
	return b.spans(from, to) || !b.OneWay && b.spans(to, from)
}

func (b *Barrier) spans(from, to *hosts.Host) bool {
	return inGroup(from, b.From, b.To) && inGroup(to, b.To, b.From)
}

func inGroup(h *hosts.Host, group, other []*hosts.Host) bool {
	if group == nil {
		return !slices.Contains(other, h)
	}
	return slices.Contains(group, h)
}

func (b *Barrier) String() string {
	side := func(group []*hosts.Host) string {
		if group == nil {
			return "the rest"
		}
		return hosts.List(group)
	}
	if b.OneWay {
		return side(b.From) + " -> " + side(b.To)
	}
	return side(b.From) + " <-> " + side(b.To)
}

// Raise puts up a barrier. The caller is inside Enter.
func (n *Network) Raise(b *Barrier) {
	if b.Clogs {
		n.w.NoteFault("clog %v", b)
	} else {
		n.w.NoteFault("partition %v", b)
	}
	n.barriers = append(n.barriers, b)
	n.barriersChanged()
}

// Lower takes down a barrier, if it still stands. The caller is inside Enter.
func (n *Network) Lower(b *Barrier) {
	if i := slices.Index(n.barriers, b); i >= 0 {
		n.w.NoteFault("heal %v", b)
		n.barriers = slices.Delete(n.barriers, i, i+1)
		n.barriersChanged()
	}
}

func (n *Network) barriersChanged() {
	n.version++
	for _, delivery := range n.held {
		n.w.Clock.After(0, delivery)
	}
	n.held = n.held[:0]
	for _, c := range n.conns {
		if c.peer != nil {
			c.collectAcks()
			c.watch()
		}
	}
}

// ResetAcross breaks the connections that cross b, and returns their number. The caller is inside Enter.
func (n *Network) ResetAcross(b *Barrier) int {
	count := 0
	for _, c := range n.conns {
		if c.peer != nil && !c.broken && !c.out.local() && b.blocks(c.host.Host, c.peer.host.Host) {
			c.fail(errReset)
			c.peer.fail(errReset)
			count++
		}
	}
	if count > 0 {
		n.w.NoteFault("reset %v (connections: %d)", b, count)
	}
	return count
}

// LosePackets makes a host's links lossy until stop is called. Both run inside Enter.
func (n *Network) LosePackets(of *hosts.Host) (stop func()) {
	h := n.stack(of)
	n.w.NoteFault("%s starts losing packets", h.Name)
	h.lossy++
	return func() {
		n.w.NoteFault("%s stops losing packets", h.Name)
		h.lossy--
	}
}

// between returns a barrier between two hosts that the test names.
func (n *Network) between(from, to string) *Barrier {
	a, b := n.pair(from, to)
	return &Barrier{From: []*hosts.Host{a}, To: []*hosts.Host{b}}
}

func (n *Network) pair(from, to string) (a, b *hosts.Host) {
	a, b = n.hosts.Named(from), n.hosts.Named(to)
	if a == b {
		n.w.Misuse("simnet: both ends of the link are %q; a host always reaches itself, so name two hosts", from)
	}
	return a, b
}

// Partition cuts the named hosts off from the rest.
func (n *Network) Partition(names []string) {
	n.Enter()
	defer n.w.Leave()
	if len(names) > 0 {
		n.Raise(&Barrier{From: n.hosts.AllNamed(names)})
	}
}

// Cut stops traffic in one direction.
func (n *Network) Cut(from, to string) {
	n.Enter()
	defer n.w.Leave()
	b := n.between(from, to)
	b.OneWay = true
	n.Raise(b)
}

// Clog holds back the traffic between two hosts for d.
func (n *Network) Clog(from, to string, d time.Duration) {
	n.Enter()
	defer n.w.Leave()
	if d < 0 {
		n.w.Misuse("simnet: Clog(%q, %q, %v): the duration must not be negative", from, to, d)
	}
	b := n.between(from, to)
	b.Clogs = true
	n.Raise(b)
	n.w.Clock.After(d, &events.Event{Fire: func() { n.Lower(b) }})
}

// Reset breaks the connections between two hosts, and returns their number.
func (n *Network) Reset(from, to string) int {
	n.Enter()
	defer n.w.Leave()
	return n.ResetAcross(n.between(from, to))
}

// Heal removes every partition, cut and clog.
func (n *Network) Heal() {
	n.Enter()
	defer n.w.Leave()
	if len(n.barriers) > 0 {
		n.w.NoteFault("heal the network")
		n.barriers = nil
		n.barriersChanged()
	}
}

// Tune changes the behaviour of the link from one host to another.
func (n *Network) Tune(from, to string, change func(*Config)) {
	n.Enter()
	defer n.w.Leave()
	a, b := n.pair(from, to)
	l := n.link(n.stack(a), n.stack(b))
	config := *l.config
	change(&config)
	if config.Buffer != l.config.Buffer || config.Backlog != l.config.Backlog {
		n.w.Misuse("simnet: Buffers and Backlog describe sockets, not a link; pass them to simnet.New")
	}
	l.config = &config
}
