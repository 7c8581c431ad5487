package zoo

import (
	"sync"
	"sync/atomic"
)

var waitGroupBugs = []Bug{
	{Name: "add-in-goroutine", Kind: WaitGroupMisuse, Symptom: Assertion, Rarely: Panic, Depth: 1, Preemptions: 0, Program: addInGoroutine},
	{Name: "done-before-result", Kind: WaitGroupMisuse, Symptom: Assertion, Depth: 1, Preemptions: 1, Program: doneBeforeResult},
	{Name: "add-after-close", Kind: WaitGroupMisuse, Symptom: Assertion, Depth: 2, Preemptions: 1, Program: addAfterClose},
}

// addInGoroutine counts each worker from inside it.
func addInGoroutine(t T, fixed bool) {
	var wg sync.WaitGroup
	var finished atomic.Int32
	work := func() {
		if !fixed {
			wg.Add(1)
		}
		defer wg.Done()
		finished.Add(1)
	}
	for range 3 {
		if fixed {
			wg.Add(1)
		}
		go work()
	}
	wg.Wait()
	if n := finished.Load(); n != 3 {
		t.Errorf("Wait returned with %d workers of 3 finished", n)
	}
}

// doneBeforeResult defers Done and the publishing of a result in the wrong order.
func doneBeforeResult(t T, fixed bool) {
	var wg sync.WaitGroup
	var results sync.Map
	for i := range 2 {
		wg.Add(1)
		go func() {
			if fixed {
				defer wg.Done()
				defer results.Store(i, i*i)
				return
			}
			defer results.Store(i, i*i)
			defer wg.Done()
		}()
	}
	wg.Wait()
	for i := range 2 {
		if _, ok := results.Load(i); !ok {
			t.Errorf("result %d is missing", i)
		}
	}
}

// addAfterClose admits a request, and only then counts it.
func addAfterClose(t T, fixed bool) {
	var mu sync.Mutex
	var requests, wg sync.WaitGroup
	var released atomic.Bool
	closed := false
	admit := func() bool {
		mu.Lock()
		defer mu.Unlock()
		if fixed && !closed {
			requests.Add(1)
		}
		return !closed
	}
	wg.Go(func() {
		if !admit() {
			return
		}
		if !fixed {
			requests.Add(1)
		}
		defer requests.Done()
		if released.Load() {
			t.Errorf("a request ran after the server released its store")
		}
	})
	wg.Go(func() {
		locked(&mu, func() { closed = true })
		requests.Wait()
		released.Store(true)
	})
	wg.Wait()
}
