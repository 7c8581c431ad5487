// Package simnet controls the network of a simulation.
//
// Inside a simulation, package net itself reaches this network: net.Dial,
// net.Listen, name look-ups, and everything built on them. A node's name is its
// host name, and goroutines outside nodes are on [TestHost]. None of that needs
// this package. Import it to set latencies, to inject faults, or for TLS
// certificates that are valid in virtual time.
//
// The network behaves like Linux on every platform. A host's loopback is instant
// and never fails. Between hosts, every delay and fault is one of the run's
// choices, so it replays and shrinks.
//
// A host may be named before its node starts. If it does not exist by the end of
// the run, the test ends with an error.
package simnet

import (
	"time"

	"github.com/racelab/racelab/internal/machine/hosts"

	"github.com/racelab/racelab/internal/explore/bridge"
	"github.com/racelab/racelab/internal/machine/netsim"
	"github.com/racelab/racelab/sim"
)

// TestHost is the host of the test's body, and of every goroutine outside a node.
const TestHost = hosts.Test

// Network is the network of one run. Any goroutine of that run may use it.
type Network struct{ net *netsim.Network }

// New configures the network of t's run, and returns it. A run may call it
// once; other code gets the network from [Of].
//
// With no options, a packet takes from 100 µs to 1 ms, and nothing is lost.
func New(t *sim.T, opts ...Option) *Network {
	config := netsim.Defaults()
	apply(&config, opts)
	n := netsim.Of(bridge.World())
	n.Configure(config)
	return &Network{n}
}

// Of returns the network of t's run, and leaves its settings alone. Helpers may
// call it any number of times, before [New], after it or without it.
func Of(t *sim.T) *Network { return &Network{netsim.Of(bridge.World())} }

// Link changes how packets travel from one host to another, from now on. The
// way back is a link of its own. What opts leave out stays as it was.
func (n *Network) Link(from, to string, opts ...Option) {
	n.net.Tune(from, to, func(c *netsim.Config) { apply(c, opts) })
}

// Partition cuts the hosts off from the rest, until Heal. They still reach each other.
//
// Datagrams that cross are lost, and dials wait. Connections survive, and carry
// on after Heal, unless keep-alive gives up or sent bytes have waited 15 minutes.
func (n *Network) Partition(hosts ...string) { n.net.Partition(hosts) }

// Cut is a partition in one direction: nothing gets from one host to the other,
// until Heal. The other's bytes still arrive, but are not acknowledged, so its
// writes block once its send buffer is full.
func (n *Network) Cut(from, to string) { n.net.Cut(from, to) }

// Clog holds back everything between two hosts for d, or until Heal, and then
// delivers it. Nothing is lost. Clog returns at once.
func (n *Network) Clog(a, b string, d time.Duration) { n.net.Clog(a, b, d) }

// Reset breaks every connection between two hosts, and returns how many there
// were. Bytes on their way are lost, and both ends get ECONNRESET. New
// connections work.
func (n *Network) Reset(a, b string) int { return n.net.Reset(a, b) }

// Heal ends every partition, cut and clog.
func (n *Network) Heal() { n.net.Heal() }

// Alias makes name resolve to the addresses of the hosts, in order, as a DNS
// record for a service does. It replaces an earlier alias, and hides a host of
// that name. With no hosts, it removes the alias.
func (n *Network) Alias(name string, hosts ...string) { n.net.Alias(name, hosts) }
