package netsim

import (
	"context"
	"net"
	"net/netip"
	"sync"

	"github.com/racelab/racelab/internal/machine/hosts"

	"github.com/racelab/racelab/internal/engine/sched"
)

// hooks is what the patched package net calls. Only Inside and Locals are
// called from outside a world.
type hooks struct{}

func (hooks) Inside() bool               { return sched.Current() != nil }
func (hooks) Locals() *sync.Map          { return hosts.ProcessLocals() }
func (hooks) Host() (string, netip.Addr) { return localHost() }
func (hooks) LookupHost(name string, ipv6 bool) []netip.Addr {
	return noteLookup(name, lookupHost(name, ipv6))
}
func (hooks) LookupAddr(addr netip.Addr) string { return lookupAddr(addr) }
func (hooks) LookupPort(service string) int     { return lookupPort(service) }

func (hooks) LookupFails(ctx context.Context, name string) (fails, timesOut bool) {
	return lookupFails(ctx, name)
}

func (hooks) Open(ctx context.Context, network string, local net.Addr, ipv6, listen bool) (Socket, error) {
	return openSocket(ctx, network, local, ipv6, listen)
}

func (hooks) Accept(s Socket) (Socket, error) { return s.(*listener).accept() }

func init() { install(hooks{}) }
