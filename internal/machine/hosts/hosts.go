// Package hosts names the machines of a run. Each node has one, and so has the
// test's body. Devices keep what they know of a host by its Index.
package hosts

import (
	"slices"
	"strings"
	"sync"
	"unsafe"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/engine/sched"
)

// Test is the name of the host of the goroutines that belong to no node.
const Test = "test"

// Host is a machine.
type Host struct {
	Index   int // in order of first mention; 0 is Test
	Name    string
	Node    *sched.Node // nil if no node runs here
	Awaited bool        // the test has named it, but not made it yet

	// Unplugged is the last life of Node that a power loss ended, with no word to its peers.
	Unplugged *sched.Life

	locals *sync.Map // see ProcessLocals
}

// Hosts is the sched.Device that holds those of one run. Callers of its methods are inside Enter.
type Hosts struct {
	w      *sched.World
	all    []*Host
	byName map[string]*Host
	byNode map[*sched.Node]*Host // has the first so many of the world's nodes
}

// Of returns the hosts of the run that w is in.
func Of(w *sched.World) *Hosts {
	return sched.Attach(w, func(w *sched.World) *Hosts {
		hs := &Hosts{w: w, byName: map[string]*Host{}, byNode: map[*sched.Node]*Host{}}
		hs.Add(Test)
		return hs
	})
}

// Crash implements sched.Device.
func (hs *Hosts) Crash(n *sched.Node) {
	if h := hs.byNode[n]; h != nil && !n.Embedded() {
		h.locals = nil
	}
}

// EndRun implements sched.Device.
func (*Hosts) EndRun() {}

// Canonical returns the form in which names are compared.
func Canonical(name string) string { return strings.ToLower(strings.TrimSuffix(name, ".")) }

// All returns the hosts by Index.
func (hs *Hosts) All() []*Host { return hs.all }

// Find returns the named host, or nil.
func (hs *Hosts) Find(name string) *Host { return hs.byName[Canonical(name)] }

// OfNode returns a node's host, or nil if it has had none since it started.
func (hs *Hosts) OfNode(n *sched.Node) *Host { return hs.byNode[n] }

// Add makes sure that the named host exists.
func (hs *Hosts) Add(name string) *Host {
	h := hs.Find(name)
	if h == nil {
		h = &Host{Index: len(hs.all), Name: name}
		hs.all = append(hs.all, h)
		hs.byName[Canonical(name)] = h
	}
	h.Awaited = false
	return h
}

// AddNodes gives each new node its host. It goes in order of creation, so that
// indexes do not depend on who uses a device first.
func (hs *Hosts) AddNodes() {
	for _, node := range hs.w.Nodes()[len(hs.byNode):] {
		if node.Embedded() {
			hs.byNode[node] = hs.all[0]
			continue
		}
		h := hs.Add(node.Name)
		if h.Index == 0 {
			hs.w.Misuse("simnet: a node is named %q, which is the host of the test's body; rename it", node.Name)
		} else if h.Node != nil {
			hs.w.Misuse("simnet: nodes %q and %q have the same host name, since case does not count; rename one", h.Node.Name, node.Name)
		}
		h.Node = node
		hs.byNode[node] = h
	}
}

// Here returns the host of the running goroutine.
func (hs *Hosts) Here() *Host {
	hs.AddNodes()
	if node := hs.w.Running().Node; node != nil {
		return hs.byNode[node]
	}
	return hs.all[0]
}

// Named returns a host that the test names, perhaps before its node starts.
func (hs *Hosts) Named(name string) *Host {
	h := hs.Find(name)
	if h == nil {
		h = hs.Add(name)
		h.Awaited = true
		hs.w.Cleanup(func() { hs.checkCame(h) })
	}
	return h
}

// AllNamed is Named for several, without repeats.
func (hs *Hosts) AllNamed(names []string) []*Host {
	named := make([]*Host, 0, len(names))
	for _, name := range names {
		if h := hs.Named(name); !slices.Contains(named, h) {
			named = append(named, h)
		}
	}
	return named
}

// checkCame keeps a misspelt name from passing for a fault that did no harm.
func (hs *Hosts) checkCame(h *Host) {
	hs.w.Enter()
	defer hs.w.Leave()
	if hs.w.BodyFinished() {
		return
	}
	hs.AddNodes()
	if h.Awaited {
		known := slices.DeleteFunc(slices.Clone(hs.all), func(h *Host) bool { return h.Awaited })
		hs.w.Misuse("simnet: no host is named %q; the run's hosts are %s. Correct the name, or add the host with t.Node or Network.Host",
			h.Name, List(known))
	}
}

// List joins the names of hosts.
func List(hosts []*Host) string {
	names := make([]string, len(hosts))
	for i, h := range hosts {
		names[i] = h.Name
	}
	return strings.Join(names, ", ")
}

// ProcessLocals returns storage that lasts as long as the caller's process:
// until its node crashes, or the run ends. It is nil outside a world.
func ProcessLocals() *sync.Map {
	w := sched.Current()
	if w == nil {
		return nil
	}
	w.Enter()
	h := Of(w).Here()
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
