package zoo

import (
	"sync"
	"sync/atomic"
)

var channelBugs = []Bug{
	{Name: "close-if-open", Kind: DoubleClose, Symptom: Panic, Depth: 2, Preemptions: 1, Program: closeIfOpen},
	{Name: "last-one-closes", Kind: DoubleClose, Symptom: Panic, Depth: 2, Preemptions: 1, Program: lastOneCloses},
	{Name: "send-after-close", Kind: DoubleClose, Symptom: Panic, Depth: 2, Preemptions: 1, Program: sendAfterClose},
	{Name: "close-next-session", Kind: DoubleClose, Symptom: Panic, Depth: 3, Preemptions: 1, Program: closeNextSession},
	{Name: "work-after-stop", Kind: SelectRace, Symptom: Assertion, Depth: 1, Preemptions: 0, Program: workAfterStop},
	{Name: "done-beats-result", Kind: SelectRace, Symptom: Assertion, Depth: 1, Preemptions: 1, Program: doneBeatsResult},
	{Name: "grant-meets-cancel", Kind: SelectRace, Symptom: Assertion, Depth: 2, Preemptions: 0, Program: grantMeetsCancel},
}

// closeIfOpen tests a channel with select before closing it.
func closeIfOpen(_ T, fixed bool) {
	var mu sync.Mutex
	done := make(chan struct{})
	stop := func() {
		if fixed {
			mu.Lock()
			defer mu.Unlock()
		}
		select {
		case <-done:
		default:
			close(done)
		}
	}
	var wg sync.WaitGroup
	wg.Go(stop)
	wg.Go(stop)
	wg.Wait()
}

// lastOneCloses lowers a count and reads it back in a second step.
func lastOneCloses(_ T, fixed bool) {
	var producers atomic.Int32
	producers.Store(3)
	out := make(chan int, 3)
	for i := range 3 {
		go func() {
			out <- i
			left := producers.Add(-1)
			if !fixed {
				left = producers.Load()
			}
			if left == 0 {
				close(out)
			}
		}()
	}
	for range out {
	}
}

// sendAfterClose checks a closed flag under the lock, and sends outside it.
func sendAfterClose(_ T, fixed bool) {
	var mu sync.Mutex
	events := make(chan int, 3)
	closed := false
	publish := func(n int) {
		mu.Lock()
		open := !closed
		if fixed {
			defer mu.Unlock()
		} else {
			mu.Unlock()
		}
		if open {
			events <- n
		}
	}
	var wg sync.WaitGroup
	wg.Go(func() {
		for n := range 3 {
			publish(n)
		}
	})
	wg.Go(func() {
		mu.Lock()
		defer mu.Unlock()
		closed = true
		close(events)
	})
	wg.Wait()
}

// closeNextSession wins the right to end one session, and then closes whichever
// is current.
func closeNextSession(_ T, fixed bool) {
	type session struct {
		ended atomic.Bool
		done  chan struct{}
	}
	var current atomic.Pointer[session]
	connect := func() { current.Store(&session{done: make(chan struct{})}) }
	disconnect := func() {
		s := current.Load()
		if !s.ended.CompareAndSwap(false, true) {
			return
		}
		if !fixed {
			s = current.Load()
		}
		close(s.done)
	}
	connect()
	var wg sync.WaitGroup
	wg.Go(disconnect)
	wg.Go(func() {
		disconnect()
		connect()
		disconnect()
	})
	wg.Wait()
}

// workAfterStop expects select to prefer its first case.
func workAfterStop(t T, fixed bool) {
	jobs, stop, done := make(chan int, 1), make(chan struct{}), make(chan struct{})
	go func() {
		defer close(done)
		select {
		case <-stop:
		case <-jobs:
			if !fixed || !isClosed(stop) {
				t.Errorf("ran a job that was queued after the stop")
			}
		}
	}()
	close(stop)
	jobs <- 1
	<-done
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

// doneBeatsResult takes the end of a worker to mean that it gave no result.
func doneBeatsResult(t T, fixed bool) {
	result, done := make(chan int, 1), make(chan struct{})
	go func() {
		defer close(done)
		result <- 1
	}()
	select {
	case <-result:
	case <-done:
		if !fixed || len(result) == 0 {
			t.Errorf("the worker ended with no result")
		}
	}
}

// grantMeetsCancel has a semaphore's waiter give up just as it is handed the permit.
func grantMeetsCancel(t T, fixed bool) {
	var mu sync.Mutex
	var waiter chan struct{}
	permits := 0
	release := func() {
		mu.Lock()
		defer mu.Unlock()
		if waiter == nil {
			permits++
			return
		}
		close(waiter)
		waiter = nil
	}
	acquire := func(cancel <-chan struct{}) bool {
		granted := make(chan struct{})
		mu.Lock()
		if permits > 0 {
			permits--
			mu.Unlock()
			return true
		}
		waiter = granted
		mu.Unlock()
		select {
		case <-granted:
			return true
		case <-cancel:
			locked(&mu, func() { waiter = nil })
			return fixed && isClosed(granted)
		}
	}
	cancel := make(chan struct{})
	var wg sync.WaitGroup
	wg.Go(func() {
		if acquire(cancel) {
			release()
		}
	})
	wg.Go(release)
	wg.Go(func() { close(cancel) })
	wg.Wait()
	if permits != 1 {
		t.Errorf("%d permits are left of 1", permits)
	}
}
