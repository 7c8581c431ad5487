// Package workload holds the programs that are timed both in the simulator and
// on the stock runtime.
package workload

import (
	"runtime"
	"sync"
	"sync/atomic"
)

const (
	// SmallTrips is the number of round trips in the small test.
	SmallTrips = 10

	// LongTrips is enough round trips to hide the cost of starting a run.
	LongTrips = 5000

	// CrowdSteps is enough operations to hide the cost of starting 10,000 goroutines.
	CrowdSteps = 3_000_000

	// BriefSteps is not: it leaves each of them 60.
	BriefSteps = 600_000
)

// RoundTrips bounces a number off another goroutine n times, over unbuffered channels.
func RoundTrips(n int) {
	ping, pong := make(chan int), make(chan int)
	go func() {
		for v := range ping {
			pong <- v
		}
	}()
	for i := range n {
		ping <- i
		<-pong
	}
	close(ping)
}

// Contend has three goroutines add to a counter under one lock.
func Contend() {
	var wg sync.WaitGroup
	var mu sync.Mutex
	count := 0
	for range 3 {
		wg.Go(func() {
			mu.Lock()
			count++
			mu.Unlock()
		})
	}
	wg.Wait()
}

// Crowd divides steps among goroutines that are all runnable together.
func Crowd(goroutines, steps int) {
	var wg sync.WaitGroup
	var total atomic.Int64
	start := make(chan struct{})
	for range goroutines {
		wg.Go(func() {
			var mu sync.Mutex
			<-start
			for range steps / goroutines / 3 {
				mu.Lock()
				total.Add(1)
				mu.Unlock()
			}
		})
	}
	close(start)
	wg.Wait()
}

// Yields divides CrowdSteps among goroutines that switch at every one.
func Yields(goroutines int) {
	var wg sync.WaitGroup
	for range goroutines {
		wg.Go(func() {
			for range CrowdSteps / goroutines {
				runtime.Gosched()
			}
		})
	}
	wg.Wait()
}
