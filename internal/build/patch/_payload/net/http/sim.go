package http

import (
	"maps"
	"net"
	"sync"
	"sync/atomic"
)

// A Transport's pool holds connections and the goroutines that serve them, which
// die with their run or their node. So a Transport belongs to the first process
// that uses it, where a process is one life of a node, a run's own goroutines, or
// the real program. Every other process gets a clone, as it would have its own
// copy of a global variable.
type racelabPools struct {
	owner   atomic.Pointer[sync.Map]  // the process's local storage
	outside atomic.Pointer[Transport] // the real program's clone
}

var (
	racelabOutside sync.Map           // stands for the real program
	racelabDefault = DefaultTransport // always the real program's
)

// racelabOwn returns the Transport that the calling process uses for t.
func (t *Transport) racelabOwn() *Transport {
	if t == nil || net.RacelabNetwork == nil {
		return t
	}
	process := net.RacelabNetwork.Locals()
	if process == nil {
		process = &racelabOutside
	}
	if RoundTripper(t) == racelabDefault {
		t.racelab.owner.CompareAndSwap(nil, &racelabOutside)
	}
	if t.racelab.owner.CompareAndSwap(nil, process) || t.racelab.owner.Load() == process {
		return t
	}
	if process == &racelabOutside {
		if t.racelab.outside.Load() == nil {
			t.racelab.outside.CompareAndSwap(nil, t.racelabClone(process))
		}
		return t.racelab.outside.Load()
	}
	own, ok := process.Load(t)
	if !ok {
		own, _ = process.LoadOrStore(t, t.racelabClone(process))
	}
	return own.(*Transport)
}

func (t *Transport) racelabClone(process *sync.Map) *Transport {
	clone := t.Clone()
	clone.racelab.owner.Store(process)
	// Keep the user's own schemes. Those of HTTP itself lead to t's pool.
	if schemes, ok := t.altProto.Load().(map[string]RoundTripper); ok {
		schemes = maps.Clone(schemes)
		delete(schemes, "http")
		delete(schemes, "https")
		clone.altProto.Store(schemes)
	}
	return clone
}

// racelabInside reports whether the caller is simulated, and so out of reach of the machine's proxy.
func racelabInside() bool { return net.RacelabNetwork != nil && net.RacelabNetwork.Inside() }
