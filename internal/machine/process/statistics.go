package process

import (
	"math"
	"runtime"
	"time"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/engine/sched"
)

// Every process seems the same small, idle program. Real readings would count the
// engine, the other nodes and earlier runs.
const (
	liveBytes   = 2 << 20
	liveObjects = 10_000
	freeBytes   = 5 << 20 // of the heap
	stackBytes  = 1 << 20
	totalBytes  = liveBytes + freeBytes + stackBytes
	heapGoal    = 2 * liveBytes
	numThreads  = 8

	defaultGCPercent = 100

	// realCollections is how many calls of runtime.GC a process gets the real thing for.
	// Nothing in a world can tell, and a loop of them would take minutes.
	realCollections = 4
)

// collector is what a process has asked of the garbage collector.
type collector struct {
	cycles  uint32
	ends    []uint64 // as MemStats.PauseEnd, as far as it is filled
	percent *int     // nil for the default
	limit   *int64   // nil for none
}

// collectorHere returns a copy of the caller's.
func collectorHere() collector {
	_, p := look()
	defer rt.Leave()
	if p == nil {
		return collector{}
	}
	return p.collector
}

func (c collector) gcPercent() int {
	if c.percent == nil {
		return defaultGCPercent
	}
	return *c.percent
}

func (c collector) memoryLimit() int64 {
	if c.limit == nil {
		return math.MaxInt64
	}
	return *c.limit
}

// MemStats is runtime.ReadMemStats.
func (runtimeHooks) MemStats() runtime.MemStats {
	c := collectorHere()
	m := runtime.MemStats{
		Alloc: liveBytes, TotalAlloc: liveBytes, Sys: totalBytes, Mallocs: liveObjects,
		HeapAlloc: liveBytes, HeapInuse: liveBytes, HeapIdle: freeBytes, HeapSys: liveBytes + freeBytes, HeapObjects: liveObjects,
		StackInuse: stackBytes, StackSys: stackBytes,
		NextGC: heapGoal, NumGC: c.cycles, NumForcedGC: c.cycles, EnableGC: true,
	}
	for i, end := range c.ends {
		m.PauseEnd[i] = end
		m.LastGC = max(m.LastGC, end)
	}
	return m
}

// Metric returns a whole-numbered reading of runtime/metrics. The other kinds are all zero.
func (h runtimeHooks) Metric(name string) uint64 {
	switch name {
	case "/gc/heap/allocs:bytes", "/gc/heap/live:bytes", "/memory/classes/heap/objects:bytes":
		return liveBytes
	case "/gc/heap/allocs:objects", "/gc/heap/objects:objects":
		return liveObjects
	case "/gc/heap/goal:bytes":
		return heapGoal
	case "/memory/classes/heap/free:bytes":
		return freeBytes
	case "/memory/classes/heap/stacks:bytes":
		return stackBytes
	case "/memory/classes/total:bytes":
		return totalBytes
	case "/gc/cycles/forced:gc-cycles", "/gc/cycles/total:gc-cycles":
		return uint64(collectorHere().cycles)
	case "/gc/gogc:percent":
		return uint64(collectorHere().gcPercent())
	case "/gc/gomemlimit:bytes":
		return uint64(collectorHere().memoryLimit())
	case "/sched/gomaxprocs:threads":
		_, procs := sched.Current().CPUs()
		return uint64(procs)
	case "/sched/threads/total:threads":
		return numThreads
	case "/sched/goroutines:goroutines":
		return uint64(h.NumGoroutine())
	}
	return 0
}

// Collect counts a call of runtime.GC, and reports whether it is to take place.
func (runtimeHooks) Collect() bool {
	_, p := enter()
	defer rt.Leave()
	c := &p.collector
	at := int(c.cycles) % len(runtime.MemStats{}.PauseEnd)
	if at == len(c.ends) {
		c.ends = append(c.ends, 0)
	}
	c.ends[at] = uint64(time.Now().UnixNano())
	c.cycles++
	return c.cycles <= realCollections
}

// SetGCPercent is debug.SetGCPercent. The real collector keeps its setting.
func (runtimeHooks) SetGCPercent(percent int) int {
	_, p := enter()
	defer rt.Leave()
	before := p.collector.gcPercent()
	p.collector.percent = new(max(percent, -1))
	return before
}

// SetMemoryLimit is debug.SetMemoryLimit, in the same way.
func (runtimeHooks) SetMemoryLimit(limit int64) int64 {
	before := collectorHere().memoryLimit()
	if limit >= 0 {
		_, p := enter()
		p.collector.limit = &limit
		rt.Leave()
	}
	return before
}

// NumThreads is the size of the threadcreate profile.
func (runtimeHooks) NumThreads() int { return numThreads }
