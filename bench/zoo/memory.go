package zoo

import "sync"

var memoryBugs = []Bug{
	{Name: "lost-increment", Kind: PlainMemory, Symptom: Assertion, Depth: 2, Preemptions: 1, Program: lostIncrement},
	{Name: "torn-range", Kind: PlainMemory, Symptom: Assertion, Depth: 2, Preemptions: 1, Program: tornRange},
	{Name: "published-early", Kind: PlainMemory, Symptom: Assertion, Depth: 2, Preemptions: 1, Program: publishedEarly},
	{Name: "shared-scratch", Kind: PlainMemory, Symptom: Assertion, Depth: 2, Preemptions: 1, Program: sharedScratch},
}

// guardedIf calls f, under mu only in the fixed twin.
func guardedIf(fixed bool, mu *sync.Mutex, f func()) {
	if fixed {
		mu.Lock()
		defer mu.Unlock()
	}
	f()
}

// lostIncrement counts with n++ from two goroutines.
func lostIncrement(t T, fixed bool) {
	var mu sync.Mutex
	var wg sync.WaitGroup
	n := 0
	for range 2 {
		wg.Go(func() { guardedIf(fixed, &mu, func() { n++ }) })
	}
	wg.Wait()
	if n != 2 {
		t.Errorf("counted %d of 2", n)
	}
}

// tornRange reads two fields while they are being moved.
func tornRange(t T, fixed bool) {
	var mu sync.Mutex
	window := &struct{ begin, end int }{0, 1}
	var wg sync.WaitGroup
	wg.Go(func() {
		guardedIf(fixed, &mu, func() {
			window.begin += 10
			window.end += 10
		})
	})
	wg.Go(func() {
		guardedIf(fixed, &mu, func() {
			if size := window.end - window.begin; size != 1 {
				t.Errorf("the window has size %d", size)
			}
		})
	})
	wg.Wait()
}

// publishedEarly is double-checked locking that sets the pointer before the fields.
func publishedEarly(t T, fixed bool) {
	type config struct{ port, retries int }
	var mu sync.Mutex
	var shared *config
	get := func() *config {
		if !fixed && shared != nil {
			return shared
		}
		mu.Lock()
		defer mu.Unlock()
		if shared == nil {
			shared = new(config)
			shared.port = 80
			shared.retries = 3
		}
		return shared
	}
	var wg sync.WaitGroup
	for range 2 {
		wg.Go(func() {
			if get().retries == 0 {
				t.Errorf("saw a half-built config")
			}
		})
	}
	wg.Wait()
}

// sharedScratch encodes into one buffer, which a read lock does not protect.
func sharedScratch(t T, fixed bool) {
	var mu sync.RWMutex
	shared := make([]byte, 8)
	var wg sync.WaitGroup
	for id := range byte(2) {
		wg.Go(func() {
			mu.RLock()
			defer mu.RUnlock()
			scratch := shared
			if fixed {
				scratch = make([]byte, len(shared))
			}
			for i := range scratch {
				scratch[i] = id
			}
			if scratch[0] != scratch[len(scratch)-1] {
				t.Errorf("two messages were mixed")
			}
		})
	}
	wg.Wait()
}
