package zoo

import (
	"sync"
	"sync/atomic"
)

// Each of these hides its bug in a different way: behind work in the racing
// goroutines, beside other goroutines' work, across a long window, or in one
// turn of a hot loop.
var buriedBugs = []Bug{
	{Name: "late-lock-order", Kind: LockOrder, Symptom: Deadlock, Depth: 2, Preemptions: 1, Buried: InSteps, Program: lateLockOrder},
	{Name: "latch-beside-traffic", Kind: CheckThenAct, Symptom: Assertion, Depth: 2, Preemptions: 1, Buried: InSteps, Program: latchBesideTraffic},
	{Name: "slow-invalidation", Kind: CheckThenAct, Symptom: Assertion, Depth: 3, Preemptions: 2, Buried: InSteps, Program: slowInvalidation},
	{Name: "segment-roll", Kind: CheckThenAct, Symptom: Assertion, Depth: 2, Preemptions: 1, Buried: InSteps, Program: segmentRoll},
}

// churn takes about n steps that concern nobody else.
func churn(n int) {
	var mu sync.Mutex
	var done atomic.Int32
	for range n / 3 {
		mu.Lock()
		done.Add(1)
		mu.Unlock()
	}
}

// lateLockOrder takes two locks in opposite orders, once, amid long work.
func lateLockOrder(_ T, fixed bool) {
	var index, journal sync.Mutex
	work := func(before, after int, first, second *sync.Mutex) {
		churn(before)
		first.Lock()
		locked(second, func() {})
		first.Unlock()
		churn(after)
	}
	var wg sync.WaitGroup
	wg.Go(func() { work(1000, 4000, &index, &journal) })
	wg.Go(func() {
		if fixed {
			work(3500, 1500, &index, &journal)
		} else {
			work(3500, 1500, &journal, &index)
		}
	})
	wg.Wait()
}

// latchBesideTraffic is drainLatch in a process that is busy with other things.
func latchBesideTraffic(t T, fixed bool) {
	k := &tracker{guarded: fixed}
	k.inFlight.Store(2)
	requests := make(chan int, 16)
	var wg sync.WaitGroup
	wg.Go(func() {
		defer close(requests)
		for i := range 500 {
			churn(6)
			requests <- i
		}
	})
	wg.Go(func() {
		for range requests {
			churn(6)
		}
	})
	wg.Go(func() {
		churn(2000)
		k.ack()
	})
	wg.Go(func() {
		churn(1000)
		k.startDrain()
	})
	wg.Wait()
	k.check(t)
}

// slowInvalidation is deleteTwice with a write that takes thousands of steps,
// for all of which the reader must stand still.
func slowInvalidation(t T, fixed bool) {
	s := &store{stored: 1, cached: 1}
	var wg sync.WaitGroup
	wg.Go(func() {
		churn(3000)
		s.read(fixed)
	})
	wg.Go(func() {
		churn(2000)
		s.set(&s.cached, 0)
		s.set(&s.stored, 2)
		churn(5000)
		s.set(&s.cached, 0)
	})
	wg.Wait()
	s.check(t)
}

// segmentRoll appends thousands of entries. A reader goes wrong only during the
// one append that starts a new segment.
func segmentRoll(t T, fixed bool) {
	const entries, segmentSize = 3400, 2500
	var mu sync.Mutex
	var segments, length atomic.Int32
	segments.Store(1)
	var wg sync.WaitGroup
	wg.Go(func() {
		for n := int32(1); n <= entries; n++ {
			mu.Lock()
			length.Store(n)
			if n%segmentSize == 0 {
				segments.Add(1)
			}
			mu.Unlock()
		}
	})
	wg.Go(func() {
		guardedIf(fixed, &mu, func() {
			if n := length.Load(); n/segmentSize >= segments.Load() {
				t.Errorf("entry %d has no segment", n)
			}
		})
	})
	wg.Wait()
}
