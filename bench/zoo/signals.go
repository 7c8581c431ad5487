package zoo

import (
	"sync"
	"sync/atomic"
)

var signalBugs = []Bug{
	{Name: "signal-without-lock", Kind: LostSignal, Symptom: Deadlock, Depth: 2, Preemptions: 1, Program: signalWithoutLock},
	{Name: "stolen-wakeup", Kind: LostSignal, Symptom: Assertion, Depth: 3, Preemptions: 0, Program: stolenWakeup},
	{Name: "one-cond-two-roles", Kind: LostSignal, Symptom: Deadlock, Depth: 3, Preemptions: 0, Program: oneCondTwoRoles},
	{Name: "unbuffered-notify", Kind: LostSignal, Symptom: Deadlock, Depth: 2, Preemptions: 1, Program: unbufferedNotify},
	{Name: "flusher-retires", Kind: LostSignal, Symptom: Assertion, Depth: 2, Preemptions: 1, Program: flusherRetires},
	{Name: "recheck-once", Kind: LostSignal, Symptom: Assertion, Depth: 4, Preemptions: 3, Program: recheckOnce},
}

// signalWithoutLock sets a condition and signals without the Cond's lock.
func signalWithoutLock(_ T, fixed bool) {
	var mu sync.Mutex
	var ready atomic.Bool
	cond := sync.NewCond(&mu)
	go func() {
		if fixed {
			mu.Lock()
			defer mu.Unlock()
		}
		ready.Store(true)
		cond.Signal()
	}()
	mu.Lock()
	defer mu.Unlock()
	for !ready.Load() {
		cond.Wait()
	}
}

// stolenWakeup waits with if rather than for, so a newcomer can take the item.
func stolenWakeup(t T, fixed bool) {
	var mu sync.Mutex
	cond := sync.NewCond(&mu)
	items := 0
	take := func() {
		mu.Lock()
		defer mu.Unlock()
		for items == 0 {
			cond.Wait()
			if !fixed {
				break
			}
		}
		if items--; items < 0 {
			t.Errorf("took from an empty queue")
		}
	}
	put := func() {
		locked(&mu, func() { items++ })
		cond.Signal()
	}
	var wg sync.WaitGroup
	for range 2 {
		wg.Go(take)
		wg.Go(put)
	}
	wg.Wait()
}

// oneCondTwoRoles has producers and consumers wait on one Cond, where Signal
// may wake the wrong sort.
func oneCondTwoRoles(_ T, fixed bool) {
	var mu sync.Mutex
	cond := sync.NewCond(&mu)
	full := false
	flip := func(to bool) {
		mu.Lock()
		defer mu.Unlock()
		for full == to {
			cond.Wait()
		}
		full = to
		if fixed {
			cond.Broadcast()
		} else {
			cond.Signal()
		}
	}
	var wg sync.WaitGroup
	wg.Go(func() { flip(false) })
	wg.Go(func() { flip(false) })
	wg.Go(func() {
		flip(true)
		flip(true)
	})
	wg.Wait()
}

// unbufferedNotify sends a wake-up without blocking, on a channel with no room for it.
func unbufferedNotify(_ T, fixed bool) {
	var pending atomic.Int32
	wake := make(chan struct{})
	if fixed {
		wake = make(chan struct{}, 1)
	}
	go func() {
		pending.Add(1)
		select {
		case wake <- struct{}{}:
		default:
		}
	}()
	for pending.Load() == 0 {
		<-wake
	}
}

// flusherRetires lets one writer flush for all. It sees nothing left, and only
// then gives up the role.
func flusherRetires(t T, fixed bool) {
	var flushing atomic.Bool
	var queued, flushed atomic.Int32
	write := func() {
		queued.Add(1)
		for flushing.CompareAndSwap(false, true) {
			for n := queued.Swap(0); n > 0; n = queued.Swap(0) {
				flushed.Add(n)
			}
			flushing.Store(false)
			if !fixed || queued.Load() == 0 {
				return
			}
		}
	}
	var wg sync.WaitGroup
	wg.Go(write)
	wg.Go(write)
	wg.Wait()
	if n := flushed.Load(); n != 2 {
		t.Errorf("flushed %d writes of 2", n)
	}
}

// recheckOnce mends flusherRetires by looking again after giving up the role,
// but only once.
func recheckOnce(t T, fixed bool) {
	var flushing atomic.Bool
	var queued, flushed atomic.Int32
	write := func() {
		queued.Add(1)
		for round := 0; fixed || round < 2; round++ {
			if queued.Load() == 0 || !flushing.CompareAndSwap(false, true) {
				return
			}
			flushed.Add(queued.Swap(0))
			flushing.Store(false)
		}
	}
	var wg sync.WaitGroup
	wg.Go(write)
	wg.Go(func() {
		write()
		write()
	})
	wg.Wait()
	if n := flushed.Load(); n != 3 {
		t.Errorf("flushed %d writes of 3", n)
	}
}
