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
	"sync"
	"unsafe"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/model/trace"
)

// TestHost is the host of the goroutines that belong to no node.
const TestHost = "test"

// Network is the network of one run.
type Network struct {
	w          *sched.World
	config     Config
	configured bool

	hosts   []*host
	byName  map[string]*host
	byNode  map[*sched.Node]*host
	aliases map[string][]*host
	conns   []*conn // open stream sockets

	barriers []*barrier
	version  int            // counts changes to barriers, so that links can cache their state
	held     []*sched.Event // deliveries that wait for such a change
	messages int            // numbers messages in the trace
}

// host is a machine.
type host struct {
	index    int
	name     string
	addr     netip.Addr
	node     *sched.Node // nil if no node runs here
	awaited  bool        // the test has named it, but not made it yet
	links    []*link     // outgoing, by the other host's index; made on first use
	bindings []*binding
	nextPort uint16
	lossy    int       // spells of packet loss under way
	locals   *sync.Map // see processLocals

	// What a goroutine blocked on this host is said to wait for.
	readWait, writeWait string
}

// Of returns the network of the run that w is in.
func Of(w *sched.World) *Network {
	w.Enter()
	defer w.Leave()
	n, ok := w.Net.(*Network)
	if !ok {
		n = &Network{w: w, config: Defaults(), byName: map[string]*host{}, byNode: map[*sched.Node]*host{}}
		n.addHost(TestHost)
		w.Net = n
	}
	return n
}

// current reports whether the caller is part of the run that n belongs to.
func (n *Network) current() bool {
	w := sched.Current()
	return w != nil && w.Net == any(n)
}

// enter begins a call of the public API, at a scheduling point.
func (n *Network) enter() {
	if !n.current() {
		const message = "simnet: a Network was used outside the run that made it; call simnet.New inside the body"
		if w := sched.Current(); w != nil {
			w.Misuse(message)
		}
		panic(message)
	}
	n.w.Point(trace.OpNetwork, unsafe.Pointer(n))
	n.w.Enter()
	n.adoptNodes()
}

// Configure sets what links do by default. A run may call it once.
func (n *Network) Configure(c Config) {
	n.enter()
	defer n.w.Leave()
	if n.configured {
		n.w.Misuse("simnet.New was called twice in one run; a run has one network, so share the first")
	}
	n.config, n.configured = c, true
}

// AddHost makes sure that the named host exists, and returns its address.
func (n *Network) AddHost(name string) netip.Addr {
	n.enter()
	defer n.w.Leave()
	n.checkName(name)
	return n.addHost(name).addr
}

func (n *Network) checkName(name string) {
	_, err := netip.ParseAddr(name)
	key := canonical(name)
	if key == "" || key == "localhost" || err == nil || strings.ContainsAny(key, ":/[] \t\r\n") {
		n.w.Misuse("simnet: %q cannot name a host; use a name such as \"db-1\", with no port", name)
	}
}

// canonical returns the form in which names are compared.
func canonical(name string) string { return strings.ToLower(strings.TrimSuffix(name, ".")) }

func (n *Network) addHost(name string) *host {
	key := canonical(name)
	if h := n.byName[key]; h != nil {
		h.awaited = false
		return h
	}
	i := len(n.hosts)
	h := &host{
		index:     i,
		name:      name,
		addr:      netip.AddrFrom4([4]byte{10, byte(i / 250 / 256), byte(i / 250), byte(i%250 + 1)}),
		nextPort:  firstEphemeralPort,
		readWait:  "network data from " + name,
		writeWait: "room to send to " + name,
	}
	n.hosts = append(n.hosts, h)
	n.byName[key] = h
	return h
}

func (n *Network) hostAt(addr netip.Addr) *host {
	if !addr.Is4() {
		return nil
	}
	b := addr.As4()
	i := (int(b[1])*256+int(b[2]))*250 + int(b[3]) - 1
	if i < 0 || i >= len(n.hosts) || n.hosts[i].addr != addr {
		return nil
	}
	return n.hosts[i]
}

// adoptNodes gives each new node its host. It goes in order of creation, so
// that addresses do not depend on who uses the network first.
func (n *Network) adoptNodes() {
	for _, node := range n.w.Nodes()[len(n.byNode):] {
		h := n.addHost(node.Name)
		if h.index == 0 {
			n.w.Misuse("simnet: a node is named %q, which is the host of the test's body; rename it", node.Name)
		} else if h.node != nil {
			n.w.Misuse("simnet: nodes %q and %q have the same host name, since case does not count; rename one", h.node.Name, node.Name)
		}
		h.node = node
		n.byNode[node] = h
		node.OnCrash = append(node.OnCrash, func() { n.crash(h, node) })
	}
}

// here returns the host of the running goroutine.
func (n *Network) here() *host {
	n.adoptNodes()
	if node := n.w.Running().Node; node != nil {
		return n.byNode[node]
	}
	return n.hosts[0]
}

// named returns a host that the test names, perhaps before its node starts.
func (n *Network) named(name string) *host {
	h := n.byName[canonical(name)]
	if h == nil {
		h = n.addHost(name)
		h.awaited = true
		n.w.Cleanup(func() { n.checkCame(h) })
	}
	return h
}

// checkCame keeps a misspelt name from passing for a fault that did no harm.
func (n *Network) checkCame(h *host) {
	n.w.Enter()
	defer n.w.Leave()
	if n.w.Ending() {
		return
	}
	if n.adoptNodes(); h.awaited {
		known := slices.DeleteFunc(slices.Clone(n.hosts), func(h *host) bool { return h.awaited })
		n.w.Misuse("simnet: no host is named %q; the run's hosts are %s. Correct the name, or add the host with t.Node or Network.Host",
			h.name, listNames(known))
	}
}

func (n *Network) allNamed(names []string) []*host {
	hosts := make([]*host, 0, len(names))
	for _, name := range names {
		if h := n.named(name); !slices.Contains(hosts, h) {
			hosts = append(hosts, h)
		}
	}
	return hosts
}

func listNames(hosts []*host) string {
	names := make([]string, len(hosts))
	for i, h := range hosts {
		names[i] = h.name
	}
	return strings.Join(names, ", ")
}

// crash drops the sockets of a node's host, and those that the node opened elsewhere.
func (n *Network) crash(h *host, node *sched.Node) {
	h.locals = nil
	for _, c := range slices.Clone(n.conns) {
		if c.host == h || c.owner == node {
			c.vanish()
		}
	}
	for _, other := range n.hosts {
		for i := len(other.bindings) - 1; i >= 0; i-- {
			if b := other.bindings[i]; other == h || b.socket.owner == node {
				b.close()
			}
		}
	}
	if n.w.Ending() {
		// A reader left on a half-open connection would be reported as a leak.
		for _, c := range n.conns {
			if c.peer != nil && c.peer.dead() {
				c.fail(errReset)
			}
		}
	}
}

// processLocals returns storage that lasts as long as the caller's process:
// until its node crashes, or the run ends. It is nil outside a world.
func processLocals() *sync.Map {
	w := sched.Current()
	if w == nil {
		return nil
	}
	n := Of(w)
	w.Enter()
	h := n.here()
	first := h.locals == nil
	if first {
		h.locals = new(sync.Map)
	}
	locals := h.locals
	w.Leave()
	// To the race detector, making the map is a write.
	if first {
		rt.RaceRelease(unsafe.Pointer(h))
	}
	rt.RaceAcquire(unsafe.Pointer(h))
	return locals
}
