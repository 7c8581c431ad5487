// Package workload holds the programs that are timed both in the simulator and
// on the stock runtime.
package workload

import (
	"sync"
	"sync/atomic"
)

const (
	// SmallTrips is the number of round trips in the small test.
	SmallTrips = 10

	// LongTrips is enough round trips to hide the cost of starting a run.
	LongTrips = 5000

	// CrowdSteps is the number of operations in Crowd, however many share them.
	CrowdSteps = 600_000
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

// Crowd divides CrowdSteps among goroutines that are all runnable together.
func Crowd(goroutines int) {
	var wg sync.WaitGroup
	var total atomic.Int64
	start := make(chan struct{})
	for range goroutines {
		wg.Go(func() {
			var mu sync.Mutex
			<-start
			for range CrowdSteps / goroutines / 3 {
				mu.Lock()
				total.Add(1)
				mu.Unlock()
			}
		})
	}
	close(start)
	wg.Wait()
}
