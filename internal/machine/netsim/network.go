// Package netsim is the network of a simulation: hosts, links, and the sockets
// that the patched package net hands its calls to.
//
// It behaves like Linux on every platform, so that a seed means the same
// everywhere. All state belongs to one run and changes only between World.Enter
// and World.Leave, or in an event, so nothing here takes a lock.
//
// An idle network schedules no events. A world whose goroutines all wait on
// healthy connections is therefore a deadlock, not an endless run of keep-alives.
package netsim

import (
	"net/netip"
	"slices"
	"strings"
	"unsafe"

	"github.com/racelab/racelab/internal/engine/events"
	"github.com/racelab/racelab/internal/machine/hosts"

	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/model/trace"
)

// Network is the sched.Device that is the network of one run.
type Network struct {
	w          *sched.World
	config     Config
	configured bool

	hosts   *hosts.Hosts
	stacks  []*host // by Index; made on first use
	aliases map[string][]*hosts.Host
	conns   []*conn // open stream sockets
	files   []*socketFile

	barriers []*Barrier
	version  int             // counts changes to barriers, so that links can cache their state
	held     []*events.Event // deliveries that wait for such a change
	messages int             // numbers messages in the trace
}

// host is a machine's network stack.
type host struct {
	*hosts.Host
	addr     netip.Addr
	links    []*link // outgoing, by the other host's Index; made on first use
	bindings []*binding
	nextPort uint16
	onPort   map[uint16]int // how many open TCP connections have each local port
	lossy    int            // spells of packet loss under way
	outage   *nameOutage    // nil while it can look names up

	// What a goroutine blocked on this host is said to wait for.
	readWait, writeWait string
}

// Of returns the network of the run that w is in.
func Of(w *sched.World) *Network {
	return sched.Attach(w, func(w *sched.World) *Network {
		return &Network{w: w, config: Defaults(), hosts: hosts.Of(w)}
	})
}

// current reports whether the caller is part of the run that n belongs to.
func (n *Network) current() bool {
	w := sched.Current()
	if w == nil {
		return false
	}
	attached, _ := sched.Attached[*Network](w)
	return attached == n
}

// Enter begins a call of the public API, at a scheduling point. World.Leave ends it.
func (n *Network) Enter() *sched.World {
	if !n.current() {
		const message = "simnet: a Network was used outside the run that made it; call simnet.New inside the body"
		if w := sched.Current(); w != nil {
			w.Misuse(message)
		}
		panic(message)
	}
	n.w.Point(trace.OpNetwork, unsafe.Pointer(n))
	n.w.Enter()
	n.hosts.AddNodes()
	return n.w
}

// Configure sets what links do by default. A run may call it once.
func (n *Network) Configure(c Config) {
	n.Enter()
	defer n.w.Leave()
	if n.configured {
		n.w.Misuse("simnet.New was called twice in one run; a run has one network, so fetch it with simnet.Of")
	}
	n.config, n.configured = c, true
}

// AddHost makes sure that the named host exists, and returns its address.
func (n *Network) AddHost(name string) netip.Addr {
	n.Enter()
	defer n.w.Leave()
	n.checkName(name)
	return n.stack(n.hosts.Add(name)).addr
}

func (n *Network) checkName(name string) {
	_, err := netip.ParseAddr(name)
	key := hosts.Canonical(name)
	if key == "" || key == "localhost" || err == nil || strings.ContainsAny(key, ":/[] \t\r\n") {
		n.w.Misuse("simnet: %q cannot name a host; use a name such as \"db-1\", with no port", name)
	}
}

// hostsPerSubnet keeps the last byte of an address from 1 to 250.
const hostsPerSubnet = 250

// stack returns the network's side of a host.
func (n *Network) stack(of *hosts.Host) *host {
	for i := len(n.stacks); i <= of.Index; i++ {
		h, subnet := n.hosts.All()[i], i/hostsPerSubnet
		n.stacks = append(n.stacks, &host{
			Host:      h,
			addr:      netip.AddrFrom4([4]byte{10, byte(subnet / 256), byte(subnet), byte(i%hostsPerSubnet + 1)}),
			nextPort:  firstEphemeralPort,
			readWait:  "network data from " + h.Name,
			writeWait: "room to send to " + h.Name,
		})
	}
	return n.stacks[of.Index]
}

func (n *Network) hostAt(addr netip.Addr) *host {
	if !addr.Is4() {
		return nil
	}
	b, all := addr.As4(), n.hosts.All()
	i := (int(b[1])*256+int(b[2]))*hostsPerSubnet + int(b[3]) - 1
	if i < 0 || i >= len(all) || n.stack(all[i]).addr != addr {
		return nil
	}
	return n.stacks[i]
}

// here returns the host of the running goroutine.
func (n *Network) here() *host { return n.stack(n.hosts.Here()) }

// Crash drops the sockets of a node's host, and those that the node opened elsewhere.
// The kernel closes them in order, unless it has lost its power.
func (n *Network) Crash(node *sched.Node) {
	host, life := n.hosts.OfNode(node), node.Life()
	if host == nil {
		return
	}
	conns := slices.DeleteFunc(slices.Clone(n.conns), func(c *conn) bool { return c.host.Node != node && c.owner != node })
	if host.Unplugged == life || n.w.BodyFinished() && !life.Exited() {
		for _, c := range conns {
			c.vanish()
		}
	}
	for _, h := range n.stacks {
		for i := len(h.bindings) - 1; i >= 0; i-- {
			if b := h.bindings[i]; h.Node == node || b.socket.owner == node {
				b.close()
			}
		}
	}
	for _, c := range conns {
		if c.killed = !life.Exited(); !c.closed {
			c.close(c.abortOnClose || c.ready > 0)
		}
	}
	if n.w.BodyFinished() {
		// A reader left on a half-open connection would be reported as a leak.
		for _, c := range n.conns {
			if c.peer != nil && c.peer.dead() {
				c.fail(errReset)
			}
		}
	}
}

// EndRun implements sched.Device.
func (n *Network) EndRun() {
	reclaimDescriptors()
	n.removeFiles()
}
