package netsim

import (
	"context"
	"strings"
	"time"

	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/machine/hosts"
)

// lookupPatience is how long a resolver waits by default: two tries of five seconds.
const lookupPatience = 10 * time.Second

// nameOutage is a spell in which a host's name server fails.
type nameOutage struct {
	silent bool // it gives no answer, rather than an error
	over   chan struct{}
}

// FailLookups keeps a host from looking up other hosts until stop is called. It
// returns nil if that is so already. Both run inside Enter.
func (n *Network) FailLookups(of *hosts.Host, silent bool) (stop func()) {
	h := n.stack(of)
	if h.outage != nil {
		return nil
	}
	n.w.NoteFault("%s's look-ups start failing", h.Name)
	h.outage = &nameOutage{silent, make(chan struct{})}
	return func() {
		n.w.NoteFault("%s's look-ups stop failing", h.Name)
		close(h.outage.over)
		h.outage = nil
	}
}

// lookupFails takes as long as the caller's look-up does to fail, if it does.
func lookupFails(ctx context.Context, name string) (fails, timesOut bool) {
	n := Of(sched.Current())
	n.w.Enter()
	h := n.here()
	outage := h.outage
	if outage != nil {
		name = hosts.Canonical(name)
		fails = !isLocalhost(name) && name != hosts.Canonical(h.Name) // which /etc/hosts has
	}
	if timesOut = fails && outage.silent; fails && !timesOut {
		n.awaitNameServer(name)
	}
	var over <-chan struct{}
	if timesOut {
		over = outage.over
	}
	n.w.Leave()
	if !timesOut {
		return fails, false
	}
	patience := time.NewTimer(lookupPatience)
	defer patience.Stop()
	select {
	case <-over:
		return false, false
	case <-ctx.Done():
	case <-patience.C:
	}
	return true, true
}

func isLocalhost(name string) bool {
	return name == "localhost" || strings.HasSuffix(name, ".localhost")
}
