package reports

import (
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/racelab/racelab/sim"
)

// registry refuses a name in the words that well-known global ones do.
type registry struct {
	mu    sync.Mutex
	names map[string]bool
}

func (r *registry) add(t *sim.T, name string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.names[name] {
		t.Fatal(name, "is already registered")
	}
	r.names[name] = true
}

var sharedRegistry = &registry{names: map[string]bool{}}

func TestAGlobalIsBlamedOnlyIfOneWasShared(t *testing.T) {
	captured := &registry{names: map[string]bool{}}
	onTwoNodes := func(t *sim.T, find func() *registry) {
		for _, node := range []string{"a", "b"} {
			t.Node(node, func() { find().add(t, "metrics") })
		}
		t.Settle()
	}
	for name, c := range map[string]struct {
		body   func(*sim.T)
		blamed bool
	}{
		"global between runs":  {func(t *sim.T) { sharedRegistry.add(t, "handler") }, true},
		"global between nodes": {func(t *sim.T) { onTwoNodes(t, func() *registry { return sharedRegistry }) }, true},
		"captured":             {func(t *sim.T) { captured.add(t, "handler") }, false},
		"local": {func(t *sim.T) {
			local := &registry{names: map[string]bool{}}
			onTwoNodes(t, func() *registry { return local })
		}, false},
	} {
		t.Run(name, func(t *testing.T) {
			report := failure(t, c.body).Report
			assert.Equal(t, c.blamed, strings.Contains(report, "share package-level variables"), report)
		})
	}
}

var setUp atomic.Bool

func TestALibrarysFirstUseIsNotBlamedForARace(t *testing.T) {
	report := failure(t, func(t *sim.T) {
		if setUp.CompareAndSwap(false, true) {
			busywork(20)
		}
		var total atomic.Int64
		var other sync.WaitGroup
		other.Go(func() { total.Add(1) })
		seen := total.Load()
		total.Store(seen + 1)
		other.Wait()
		if total.Load() != 2 {
			t.Fatal("an update is lost")
		}
	}).Report
	assert.Contains(t, report, "the failure comes in a first run too")
	assert.NotContains(t, report, "global")
}
