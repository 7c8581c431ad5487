package programs

import (
	"math/rand/v2"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

// mingle returns the order in which some goroutines took their steps.
func (o *observer) mingle() (order []int) {
	var mu sync.Mutex
	together(3, func(i int) {
		for range 2 {
			mu.Lock()
			order = append(order, i)
			mu.Unlock()
		}
	})
	o.see(order)
	return order
}

func invariant(o *observer) {
	var mu sync.Mutex
	var inside atomic.Int32
	o.Invariant("one at a time", func() bool {
		mu.Lock()
		defer mu.Unlock()
		return inside.Load() < 2
	})
	o.mingle()
	o.seal()
	together(3, func(int) {
		mu.Lock()
		inside.Add(1)
		mu.Unlock()
		inside.Add(-1)
	})
}

func deadlock(o *observer) {
	o.mingle()
	o.seal()
	var forks [2]sync.Mutex
	together(2, func(i int) {
		forks[i].Lock()
		forks[1-i].Lock()
		forks[1-i].Unlock()
		forks[i].Unlock()
	})
}

func leak(o *observer) {
	o.mingle()
	o.seal()
	o.Cleanup(func() { time.Sleep(time.Second) })
	results := make(chan int)
	for i := range 2 {
		go func() { results <- i }()
	}
	go time.Sleep(9 * time.Minute)
	<-results
}

func livelock(o *observer) {
	o.mingle()
	o.seal()
	var turn atomic.Int32
	together(2, func(int) {
		for turn.Add(1) > 0 {
			runtime.Gosched()
		}
	})
}

func closeTwice(o *observer) {
	o.mingle()
	o.seal()
	done := make(chan struct{})
	together(3, func(int) {
		select {
		case <-done:
		default:
			close(done)
		}
	})
}

// earlier is what runs leave in the process.
var earlier []int

// Forget makes the process as good as fresh.
func Forget() { earlier = nil }

func warmUp(o *observer) {
	order := o.mingle()
	if earlier == nil {
		earlier = order
		return
	}
	o.see(earlier)
	o.fail()
}

// prelude depends on the noise of earlier runs.
func prelude(o *observer) {
	earlier = append(earlier, rand.IntN(1000))
	o.mingle()
	if len(earlier) > 4 {
		o.see(earlier)
		o.fail()
	}
}

// preludeSchedule depends on their schedules, which a file gives only as seeds.
func preludeSchedule(o *observer) {
	earlier = append(earlier, o.mingle()...)
	if len(earlier) > 4*6 {
		o.see(earlier)
		o.fail()
	}
}
