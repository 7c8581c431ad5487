package zoo

import (
	"sync"
	"sync/atomic"
)

var crowdBugs = []Bug{
	{Name: "first-of-many", Kind: CheckThenAct, Symptom: Assertion, Depth: 2, Preemptions: 1, Buried: InCrowd, Program: firstOfMany},
	{Name: "last-of-many", Kind: DoubleClose, Symptom: Panic, Depth: 2, Preemptions: 1, Buried: InCrowd, Program: lastOfMany},
	{Name: "one-bad-pair", Kind: LockOrder, Symptom: Deadlock, Depth: 2, Preemptions: 1, Buried: InCrowd, Program: oneBadPair},
	{Name: "flip-in-a-crowd", Kind: ABA, Symptom: Assertion, Depth: 2, Preemptions: 1, Buried: InCrowd, Program: inCrowd(flipBuffers)},
	{Name: "recheck-in-a-crowd", Kind: LostSignal, Symptom: Assertion, Depth: 4, Preemptions: 3, Buried: InCrowd, Program: inCrowd(recheckOnce)},
}

const crowd = 100

// inCrowd runs a program beside goroutines that contend for things of their own.
func inCrowd(program func(T, bool)) func(T, bool) {
	return func(t T, fixed bool) {
		var mu sync.Mutex
		var wg sync.WaitGroup
		var started atomic.Int32
		served := 0
		for range crowd {
			wg.Go(func() {
				started.Add(1)
				locked(&mu, func() { served++ })
			})
		}
		program(t, fixed)
		wg.Wait()
	}
}

// firstOfMany sets a flag before the value that it announces. Any one worker
// that finishes closes the window for good.
func firstOfMany(t T, fixed bool) {
	var seen atomic.Bool
	var latest atomic.Int32
	var wg sync.WaitGroup
	for id := range int32(crowd) {
		wg.Go(func() {
			if fixed {
				latest.Store(id + 1)
			}
			seen.Store(true)
			latest.Store(id + 1)
		})
	}
	wg.Go(func() {
		if seen.Load() && latest.Load() == 0 {
			t.Errorf("a worker was seen, but none is the latest")
		}
	})
	wg.Wait()
}

// lastOfMany has a closer for a server that is idle and one for its last
// request, which meet only as the last of all requests ends.
func lastOfMany(_ T, fixed bool) {
	var active atomic.Int32
	var draining atomic.Bool
	var once sync.Once
	drained := make(chan struct{})
	finish := func() {
		if fixed {
			once.Do(func() { close(drained) })
		} else {
			close(drained)
		}
	}
	active.Store(crowd)
	var wg sync.WaitGroup
	wg.Go(func() {
		draining.Store(true)
		if active.Load() == 0 {
			finish()
		}
	})
	for range crowd {
		wg.Go(func() {
			if active.Add(-1) == 0 && draining.Load() {
				finish()
			}
		})
	}
	wg.Wait()
}

// oneBadPair runs a hundred transfers through one function. Only two of them
// are between the same accounts.
func oneBadPair(_ T, fixed bool) {
	accounts := make([]sync.Mutex, 2*crowd)
	var wg sync.WaitGroup
	for i := range crowd {
		from, to := 2*i, 2*i+1
		if i == 83 {
			from, to = 35, 34
		}
		if fixed && to < from {
			from, to = to, from
		}
		wg.Go(func() {
			accounts[from].Lock()
			defer accounts[from].Unlock()
			accounts[to].Lock()
			defer accounts[to].Unlock()
		})
	}
	wg.Wait()
}
