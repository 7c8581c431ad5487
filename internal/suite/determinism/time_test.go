package determinism

import (
	"context"
	"errors"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/racelab/racelab/clock"
	"github.com/racelab/racelab/sim"
)

var timePrograms = []program{
	{name: "Sleep and Now", run: func(o *observer) {
		together(4, func(i int) {
			time.Sleep(time.Duration(i%2) * time.Hour)
			o.see(i, time.Now().UnixNano())
		})
	}},
	{name: "timers", run: func(o *observer) {
		together(3, func(i int) {
			timer := time.NewTimer(time.Second)
			time.Sleep(time.Second)
			o.see(i, timer.Reset(time.Second))
			select {
			case <-timer.C:
				o.see(i, "timer")
			case <-time.After(time.Second):
				o.see(i, timer.Stop())
			}
		})
	}},
	{name: "tied timers in select", run: func(o *observer) {
		together(4, func(i int) {
			for range 5 {
				select {
				case <-time.After(time.Millisecond):
					o.see(i, 0)
				case <-time.After(time.Millisecond):
					o.see(i, 1)
				case <-time.After(time.Millisecond):
					o.see(i, 2)
				case <-time.After(2 * time.Millisecond):
					o.see(i, 3)
				}
			}
		})
	}},
	{name: "tickers", run: func(o *observer) {
		fast, slow := time.NewTicker(time.Second), time.NewTicker(2*time.Second)
		defer fast.Stop()
		defer slow.Stop()
		together(2, func(i int) {
			for range 4 {
				select {
				case now := <-fast.C:
					o.see(i, "fast", now.Unix())
				case now := <-slow.C:
					o.see(i, "slow", now.Unix())
					fast.Reset(2 * time.Second)
				}
			}
		})
	}},
	{name: "AfterFunc", run: func(o *observer) {
		var fired sync.WaitGroup
		together(4, func(i int) {
			fired.Add(1)
			timer := time.AfterFunc(time.Second, func() {
				defer fired.Done()
				o.see("fired", i)
			})
			time.Sleep(time.Second)
			if timer.Stop() {
				fired.Done()
			}
		})
		fired.Wait()
	}},
	{name: "context", run: func(o *observer) {
		timeout, stop := context.WithTimeoutCause(o.Context(), time.Second, errors.New("too slow"))
		defer stop()
		ctx, cancel := context.WithCancelCause(timeout)
		after := make(chan error)
		context.AfterFunc(ctx, func() { after <- context.Cause(ctx) })
		together(3, func(i int) {
			time.Sleep(time.Second)
			o.see(i, ctx.Err())
			cancel(errors.New(string(rune('a' + i))))
		})
		o.see(<-after)
	}},
	{name: "30 context children", run: func(o *observer) {
		parent, cancel := context.WithCancel(o.Context())
		time.AfterFunc(time.Second, cancel)
		together(30, func(i int) {
			child, cancel := context.WithCancel(parent)
			defer cancel()
			<-child.Done()
			o.see(i)
		})
	}},
	{name: "stalls", options: []sim.Option{clock.Stalls(time.Second)}, run: func(o *observer) {
		together(3, func(i int) {
			done := make(chan struct{})
			go close(done)
			select {
			case <-done:
			case <-time.After(time.Millisecond):
				o.see("timed out")
			}
			o.see(i, time.Now().UnixNano())
		})
	}},
	{name: "spin awaiting a timer", options: []sim.Option{sim.MaxSteps(16_000)}, run: func(o *observer) {
		var fired atomic.Int32
		for i := range 2 {
			time.AfterFunc(time.Second, func() {
				o.see(i)
				fired.Add(1)
			})
		}
		spins := 0
		for ; fired.Load() < 2; spins++ {
			runtime.Gosched()
		}
		o.see(spins)
	}},
	{name: "spin on time.Since", run: func(o *observer) {
		together(2, func(i int) {
			spins := 0
			for start := time.Now(); time.Since(start) < 100*time.Microsecond; {
				spins++
			}
			o.see(i, spins)
		})
	}},
}
