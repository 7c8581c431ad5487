package netsim

import (
	"net/netip"
	"strings"
	"time"

	"github.com/racelab/racelab/internal/engine/events"
	"github.com/racelab/racelab/internal/machine/hosts"

	"github.com/racelab/racelab/internal/engine/sched"
)

// services stands in for /etc/services, which differs between machines.
var services = map[string]int{
	"ftp": 21, "ssh": 22, "telnet": 23, "smtp": 25, "domain": 53, "http": 80, "pop3": 110, "ntp": 123,
	"imap": 143, "ldap": 389, "https": 443, "submissions": 465, "ldaps": 636, "imaps": 993, "pop3s": 995,
	"mysql": 3306, "postgresql": 5432, "amqp": 5672, "redis": 6379,
}

// Alias makes name resolve to the named hosts, in order. With none, it removes the alias.
func (n *Network) Alias(name string, targets []string) {
	n.Enter()
	defer n.w.Leave()
	n.checkName(name)
	if n.aliases == nil {
		n.aliases = map[string][]*hosts.Host{}
	}
	n.aliases[hosts.Canonical(name)] = n.hosts.AllNamed(targets)
}

// missDelay is how long a look-up takes to find nothing. A test starts its nodes
// one after another, and the first must not fail for lack of the second's name.
const missDelay = time.Millisecond

// lookupHost returns the addresses of a name.
func lookupHost(name string, ipv6 bool) []netip.Addr {
	n := Of(sched.Current())
	n.w.Enter()
	defer n.w.Leave()
	name = hosts.Canonical(name)
	if isLocalhost(name) {
		if ipv6 {
			return []netip.Addr{netip.IPv6Loopback()}
		}
		return []netip.Addr{loopback4}
	}
	if ipv6 {
		return nil
	}
	if addrs := n.resolve(name); addrs != nil {
		return addrs
	}
	n.awaitNameServer(name)
	return n.resolve(name)
}

func (n *Network) awaitNameServer(name string) {
	self, until := n.w.Running(), n.w.Now()+missDelay
	n.w.Clock.After(missDelay, &events.Event{Fire: func() { n.w.Wake(self) }})
	for n.w.Now() < until {
		n.w.Park("the address of " + name)
	}
}

func (n *Network) resolve(name string) (addrs []netip.Addr) {
	n.hosts.AddNodes()
	for _, h := range n.aliases[name] {
		addrs = append(addrs, n.stack(h).addr)
	}
	if h := n.hosts.Find(name); h != nil && !h.Awaited && addrs == nil {
		addrs = append(addrs, n.stack(h).addr)
	}
	return addrs
}

// lookupAddr returns the name of an address, or "".
func lookupAddr(addr netip.Addr) string {
	n := Of(sched.Current())
	n.w.Enter()
	defer n.w.Leave()
	n.hosts.AddNodes()
	if h := n.hostAt(addr.Unmap()); h != nil {
		return h.Name
	}
	if addr.IsLoopback() {
		return "localhost"
	}
	return ""
}

// lookupPort returns the port of a service, or 0.
func lookupPort(service string) int {
	w := sched.Current()
	w.Enter()
	defer w.Leave()
	return services[strings.ToLower(service)]
}

// localHost returns the caller's host.
func localHost() (name string, addr netip.Addr) {
	n := Of(sched.Current())
	n.w.Enter()
	defer n.w.Leave()
	h := n.here()
	return h.Name, h.addr
}
