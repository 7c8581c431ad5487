package deep

import (
	"sync"
	"sync/atomic"

	"github.com/racelab/racelab/sim/probe"
)

var faultBugs = []Bug{
	{Name: "last-resort", Kind: Faults, Program: lastResort},
	{Name: "flapping", Kind: Faults, Program: flapping},
	{Name: "failover", Kind: Faults, SetAside: true, Program: failover},
}

type store struct {
	mu       sync.Mutex
	degraded int
}

// lastResort steps down through five modes, each at a fault of its own. Any other fault restarts it.
func lastResort(t T, fixed bool) {
	faults := []string{"write", "sync", "rotate", "mirror", "spill"}
	s := new(store)
	for range 12 {
		s.mu.Lock()
		for i, name := range faults {
			if !probe.Fault(name) {
				continue
			}
			if i == len(faults)-1-s.degraded {
				s.degraded++
			} else {
				s.degraded = 0
			}
		}
		s.mu.Unlock()
		if s.degraded == len(faults) {
			addTwice(t, fixed)
			return
		}
	}
}

// flapping quarantines a peer whose probes have failed and worked in turn, seven times each.
func flapping(t T, fixed bool) {
	var flips atomic.Int32
	wasDown := false
	for range 24 {
		down := probe.Fault("probe")
		if down == wasDown {
			flips.Store(0)
		} else if flips.Add(1) == 14 {
			addTwice(t, fixed)
			return
		}
		wasDown = down
	}
}

// failover rebuilds from two halves only when the leader, the log, the snapshot, the
// peer and the retry have each failed, in separate rounds and in that order.
func failover(t T, fixed bool) {
	state := &struct{ lost map[string]bool }{map[string]bool{}}
	step := func(name, needs string) bool {
		if !probe.Fault(name) {
			return false
		}
		if needs != "" && !state.lost[needs] || state.lost[name] {
			clear(state.lost)
		} else {
			state.lost[name] = true
		}
		return true
	}
	for range 10 {
		_ = step("retry", "peer") || step("peer", "snapshot") || step("snapshot", "log") || step("log", "leader") || step("leader", "")
		if state.lost["retry"] {
			addTwice(t, fixed)
			return
		}
	}
}
