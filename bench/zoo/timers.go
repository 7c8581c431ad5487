package zoo

import (
	"sync"
	"sync/atomic"
	"time"
)

var timerBugs = []Bug{
	{Name: "renewed-yet-expired", Kind: TimerReset, Symptom: Assertion, Depth: 2, Preemptions: 0, Program: renewedYetExpired},
	{Name: "stop-then-rearm", Kind: TimerReset, Symptom: Assertion, Depth: 2, Preemptions: 1, Program: stopThenRearm},
	{Name: "debounce-drops-edit", Kind: TimerReset, Symptom: Assertion, Depth: 2, Preemptions: 1, Program: debounceDropsEdit},
	{Name: "abandoned-worker", Kind: TimeoutRace, Symptom: Leak, Depth: 1, Preemptions: 0, Stalls: 20 * tick, Program: abandonedWorker},
	{Name: "late-reply", Kind: TimeoutRace, Symptom: Assertion, Depth: 2, Preemptions: 0, Stalls: 20 * tick, Program: lateReply},
	{Name: "write-after-lease", Kind: TimeoutRace, Symptom: Assertion, Depth: 2, Preemptions: 1, Stalls: 20 * tick, Program: writeAfterLease},
}

// renewedYetExpired resets a timer whose function has already started.
func renewedYetExpired(t T, fixed bool) {
	var mu sync.Mutex
	expired, renewed := false, false
	checked := make(chan struct{}, 2)
	timer := time.AfterFunc(tick, func() {
		locked(&mu, func() { expired = true })
		checked <- struct{}{}
	})
	time.Sleep(tick)
	locked(&mu, func() {
		if !expired {
			pending := timer.Reset(time.Hour)
			renewed = pending || !fixed
			if pending {
				checked <- struct{}{}
			}
		}
	})
	<-checked
	timer.Stop()
	if renewed && expired {
		t.Errorf("the session expired just after it was renewed")
	}
}

// stopThenRearm stops a heartbeat whose function is about to reset its timer.
func stopThenRearm(t T, fixed bool) {
	var mu sync.Mutex
	var stopped atomic.Bool
	var timer *time.Timer
	beat := func() {
		if stopped.Load() {
			return
		}
		mu.Lock()
		defer mu.Unlock()
		if !fixed || !stopped.Load() {
			timer.Reset(tick)
		}
	}
	locked(&mu, func() { timer = time.AfterFunc(tick, beat) })
	time.Sleep(3 * tick)
	stopped.Store(true)
	locked(&mu, func() { timer.Stop() })
	time.Sleep(tick / 2)
	if timer.Stop() {
		t.Errorf("the heartbeat was armed after it stopped")
	}
}

// debounceDropsEdit saves, and only then notes that its timer needs arming again.
func debounceDropsEdit(t T, fixed bool) {
	var armed atomic.Bool
	var version, saved atomic.Int32
	var saving sync.Mutex
	var saves sync.WaitGroup
	save := func() {
		defer saves.Done()
		if fixed {
			armed.Store(false)
		} else {
			defer armed.Store(false)
		}
		locked(&saving, func() { saved.Store(version.Load()) })
	}
	for range 3 {
		time.Sleep(tick)
		version.Add(1)
		if armed.CompareAndSwap(false, true) {
			saves.Add(1)
			time.AfterFunc(2*tick, save)
		}
	}
	saves.Wait()
	if n := saved.Load(); n != 3 {
		t.Errorf("saved version %d of 3", n)
	}
}

// abandonedWorker gives up on a worker that has nowhere to put its result.
func abandonedWorker(_ T, fixed bool) {
	result := make(chan int)
	if fixed {
		result = make(chan int, 1)
	}
	go func() {
		time.Sleep(tick)
		result <- 1
	}()
	select {
	case <-result:
	case <-time.After(5 * tick):
	}
}

// lateReply shares a channel between calls, so the reply to one that timed out
// answers the next.
func lateReply(t T, fixed bool) {
	replies := make(chan int, 2)
	for id := range 2 {
		if fixed {
			replies = make(chan int, 1)
		}
		go func(to chan<- int) {
			time.Sleep(tick)
			to <- id
		}(replies)
		select {
		case got := <-replies:
			if got != id {
				t.Errorf("call %d got the reply to call %d", id, got)
			}
		case <-time.After(5 * tick):
		}
	}
}

// writeAfterLease checks its lease and then writes, with no fencing token.
func writeAfterLease(t T, fixed bool) {
	var mu sync.Mutex
	newest := 0
	write := func(token int) {
		mu.Lock()
		defer mu.Unlock()
		if token >= newest {
			newest = token
		} else if !fixed {
			t.Errorf("holder %d overwrote holder %d", token, newest)
		}
	}
	expiry := time.Now().Add(5 * tick)
	var wg sync.WaitGroup
	wg.Go(func() {
		for range 3 {
			if time.Now().Before(expiry) {
				write(1)
			}
			time.Sleep(tick)
		}
	})
	wg.Go(func() {
		time.Sleep(time.Until(expiry))
		write(2)
	})
	wg.Wait()
}
