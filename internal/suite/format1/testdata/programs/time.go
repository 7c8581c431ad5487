package programs

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

func timerTies(o *observer) {
	var fired sync.WaitGroup
	for i := range 3 {
		fired.Add(1)
		time.AfterFunc(time.Second, func() { o.see("func", i); fired.Done() })
	}
	together(4, func(i int) {
		for range 2 {
			timer := time.NewTimer(time.Second)
			select {
			case <-timer.C:
				o.see(i, "timer")
			case <-time.After(time.Second):
				o.see(i, "after", timer.Stop())
			}
		}
		time.Sleep(time.Second)
		o.see(i)
	})
	fired.Wait()
}

func zeroTimers(o *observer) {
	var fired atomic.Int32
	together(3, func(i int) {
		f := time.AfterFunc(0, func() { o.see("fired", i, fired.Add(1)) })
		o.see(i, fired.Load(), f.Reset(0), fired.Load())
		timer := time.NewTimer(time.Hour)
		o.see(timer.Reset(0))
		select {
		case <-timer.C:
			o.see(i, "at once")
		default:
			o.see(i, "not yet")
		}
		time.Sleep(0)
		runtime.Gosched()
		o.see(i, f.Stop(), fired.Load(), <-time.After(-time.Second) == time.Time{})
		expired, cancel := context.WithTimeout(o.Context(), 0)
		o.see(expired.Err())
		cancel()
	})
	time.Sleep(1)
	o.see(fired.Load())
}

func tickers(o *observer) {
	together(3, func(i int) {
		ticker := time.NewTicker(time.Duration(i+1) * time.Second)
		defer ticker.Stop()
		for j := range 4 {
			o.see(i, (<-ticker.C).UnixNano())
			switch j {
			case 1:
				time.Sleep(4 * time.Second) // drops ticks
			case 2:
				ticker.Reset(time.Second)
			}
		}
	})
}

func stalls(o *observer) {
	together(3, func(i int) {
		work := make(chan int, 1)
		timeout := time.After(time.Duration(i+1) * 300 * time.Millisecond)
		for j := range 4 {
			work <- j
			select {
			case <-timeout:
				o.see(i, "late", <-work)
			case v := <-work:
				o.see(i, v)
			}
		}
	})
}

// spins counts the looks that each kind of loop takes before its timer fires.
func spins(o *observer) {
	var flag atomic.Bool
	var mu sync.Mutex
	for _, look := range []func(){func() {}, runtime.Gosched, func() { mu.Lock(); mu.Unlock() }} {
		flag.Store(false)
		time.AfterFunc(time.Second, func() { flag.Store(true) })
		looks := 0
		for ; !flag.Load(); looks++ {
			look()
		}
		o.see(looks)
	}
	readings := 0
	for start := time.Now(); time.Since(start) < time.Millisecond; {
		readings++
	}
	o.see(readings)
	together(3, func(i int) { o.see(i, flag.Swap(false)) })
}

func contextSpin(o *observer) {
	ctx, cancel := context.WithTimeout(o.Context(), time.Second)
	defer cancel()
	together(2, func(i int) {
		looks := 0
		for ; ctx.Err() == nil; looks++ {
			select {
			case <-ctx.Done():
			default:
			}
		}
		o.see(i, looks)
	})
}

// longTurns sees where goroutines that never block are made to give way.
func longTurns(o *observer) {
	var total, idle atomic.Int64
	together(3, func(i int) {
		if i == 2 {
			looks := 0
			for ; total.Load() < 10; looks++ {
			}
			o.see(looks, idle.Load())
			return
		}
		last := int64(0)
		for range 55_000 {
			now := total.Add(1)
			if now != last+1 {
				o.see(i, now)
			}
			last = now
		}
	})
}

// busy works until a timer stops it, which depends on shares of MaxSteps.
func busy(o *observer) {
	var stop atomic.Bool
	var work atomic.Int64
	time.AfterFunc(time.Minute, func() { stop.Store(true) })
	together(2, func(i int) {
		mine := 0
		for ; !stop.Load(); mine++ {
			work.Add(1)
		}
		o.see(i, mine)
	})
}
