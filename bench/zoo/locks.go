package zoo

import "sync"

var lockBugs = []Bug{
	{Name: "transfer", Kind: LockOrder, Symptom: Deadlock, Depth: 2, Preemptions: 1, Program: transfer},
	{Name: "unsubscribe", Kind: LockOrder, Symptom: Deadlock, Depth: 2, Preemptions: 1, Program: unsubscribe},
	{Name: "three-philosophers", Kind: LockOrder, Symptom: Deadlock, Depth: 3, Preemptions: 1, Program: philosophers(3)},
	{Name: "four-philosophers", Kind: LockOrder, Symptom: Deadlock, Depth: 4, Preemptions: 1, Program: philosophers(4)},
	{Name: "read-lock-twice", Kind: RWMutexReentry, Symptom: Deadlock, Depth: 2, Preemptions: 1, Program: readLockTwice},
	{Name: "reader-behind-writer", Kind: RWMutexReentry, Symptom: Deadlock, Depth: 3, Preemptions: 1, Program: readerBehindWriter},
	{Name: "send-under-lock", Kind: ChannelWithLock, Symptom: Deadlock, Depth: 1, Preemptions: 0, Program: sendUnderLock},
	{Name: "stop-under-lock", Kind: ChannelWithLock, Symptom: Deadlock, Depth: 2, Preemptions: 0, Program: stopUnderLock},
}

// transfer locks two accounts in the order of its arguments.
func transfer(_ T, fixed bool) {
	type account struct {
		sync.Mutex
		id, balance int
	}
	move := func(from, to *account) {
		first, second := from, to
		if fixed && second.id < first.id {
			first, second = second, first
		}
		first.Lock()
		second.Lock()
		from.balance--
		to.balance++
		second.Unlock()
		first.Unlock()
	}
	a, b := &account{id: 1}, &account{id: 2}
	var wg sync.WaitGroup
	wg.Go(func() { move(a, b) })
	wg.Go(func() { move(b, a) })
	wg.Wait()
}

// unsubscribe has a hub that calls subscribers under its lock, and a subscriber
// that leaves the hub under its own.
func unsubscribe(_ T, fixed bool) {
	var hub sync.Mutex
	var subscribers [4]sync.Mutex
	var gone [4]bool
	var wg sync.WaitGroup
	wg.Go(func() {
		hub.Lock()
		defer hub.Unlock()
		for i := range subscribers {
			if !gone[i] {
				locked(&subscribers[i], func() {})
			}
		}
	})
	wg.Go(func() {
		leave := func() { locked(&hub, func() { gone[3] = true }) }
		if fixed {
			leave()
			return
		}
		locked(&subscribers[3], leave)
	})
	wg.Wait()
}

func locked(l sync.Locker, f func()) {
	l.Lock()
	defer l.Unlock()
	f()
}

// philosophers all take their left fork first.
func philosophers(n int) func(T, bool) {
	return func(_ T, fixed bool) {
		forks := make([]sync.Mutex, n)
		var wg sync.WaitGroup
		for i := range n {
			wg.Go(func() {
				first, second := i, (i+1)%n
				if fixed && second < first {
					first, second = second, first
				}
				forks[first].Lock()
				defer forks[first].Unlock()
				forks[second].Lock()
				defer forks[second].Unlock()
			})
		}
		wg.Wait()
	}
}

// readLockTwice calls a getter that read-locks from a method that already has.
func readLockTwice(t T, fixed bool) {
	var mu sync.RWMutex
	limit := 1
	get := func() int {
		mu.RLock()
		defer mu.RUnlock()
		return limit
	}
	var wg sync.WaitGroup
	wg.Go(func() {
		mu.RLock()
		defer mu.RUnlock()
		if !fixed && get() != limit {
			t.Errorf("the limit changed under a read lock")
		}
	})
	wg.Go(func() { locked(&mu, func() { limit++ }) })
	wg.Wait()
}

// readerBehindWriter has two readers that take a mutex in opposite orders,
// which is harmless until a writer queues between them.
func readerBehindWriter(_ T, fixed bool) {
	var routes sync.RWMutex
	var stats sync.Mutex
	hits := 0
	serve := func() {
		routes.RLock()
		defer routes.RUnlock()
		locked(&stats, func() { hits++ })
	}
	var wg sync.WaitGroup
	wg.Go(serve)
	wg.Go(func() {
		if fixed {
			serve()
			return
		}
		stats.Lock()
		defer stats.Unlock()
		locked(routes.RLocker(), func() { hits = 0 })
	})
	wg.Go(func() { locked(&routes, func() {}) })
	wg.Wait()
}

// sendUnderLock fills a buffered channel under a lock that the consumer needs.
func sendUnderLock(_ T, fixed bool) {
	var mu sync.Mutex
	events := make(chan int, 2)
	backlog := 0
	go func() {
		defer close(events)
		for i := range 4 {
			mu.Lock()
			backlog++
			if fixed {
				mu.Unlock()
				events <- i
				continue
			}
			events <- i
			mu.Unlock()
		}
	}()
	for range events {
		locked(&mu, func() { backlog-- })
	}
}

// stopUnderLock waits for a worker while holding the lock that its jobs take.
func stopUnderLock(_ T, fixed bool) {
	var mu sync.Mutex
	jobs, quit, done := make(chan int, 1), make(chan struct{}), make(chan struct{})
	total := 0
	go func() {
		defer close(done)
		for {
			select {
			case n := <-jobs:
				locked(&mu, func() { total += n })
			case <-quit:
				return
			}
		}
	}()
	jobs <- 1
	mu.Lock()
	close(quit)
	if fixed {
		mu.Unlock()
		<-done
		return
	}
	<-done
	mu.Unlock()
}
