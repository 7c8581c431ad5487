package programs

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/racelab/racelab/clock"
	"github.com/racelab/racelab/sim"
	"github.com/racelab/racelab/sim/probe"
)

func faults(o *observer) {
	var mu sync.Mutex
	together(3, func(i int) {
		for range 4 {
			mu.Lock()
			o.see(i, probe.Fault("disk full"), probe.Fault("slow"))
			probe.Sometimes("last worker", i == 2)
			probe.Always("three workers", i < 3)
			mu.Unlock()
		}
	})
	o.StopFaults("slow")
	o.see(o.Faults("disk full"), o.Faults("slow"), probe.Fault("slow"))
}

func fragile(n *atomic.Int32) { n.Add(1) }

func panicIn(o *observer) {
	var n atomic.Int32
	together(3, func(i int) {
		for range 4 {
			func() {
				defer func() { o.see(i, recover() != nil, n.Load()) }()
				fragile(&n)
			}()
		}
	})
}

func nodes(o *observer) {
	var disk sync.Mutex
	var writes atomic.Int32
	start := func(name string) *sim.Node {
		return o.Node(name, func() {
			defer o.see(name, "deferred")
			together(2, func(i int) {
				for range 6 {
					disk.Lock()
					time.Sleep(100 * time.Millisecond)
					o.see(name, i, writes.Add(1))
					disk.Unlock()
				}
			})
		})
	}
	a, b := start("a"), start("b")
	for _, act := range []func(){a.Crash, b.Pause, a.Restart, b.Resume, b.Restart, o.Settle} {
		time.Sleep(200 * time.Millisecond)
		act()
		o.see(writes.Load())
	}
	o.Eventually("much is written", time.Minute, func() bool { return writes.Load() >= 24 })
}

func clocks(o *observer) {
	start := func(name string) *clock.Clock {
		return clock.Of(o.Node(name, func() {
			began := time.Now()
			for range 6 {
				time.Sleep(time.Second)
				o.see(name, time.Since(began), time.Now().Round(0).Sub(began))
			}
		}))
	}
	a, b, c := start("a"), start("b"), start("c")
	a.Skew(time.Hour)
	b.Drift(0.1)
	time.Sleep(2 * time.Second)
	c.Jump(-time.Minute)
	b.Drift(-0.25)
	time.Sleep(10 * time.Second)
}
