package zoo

import (
	"sync"
	"sync/atomic"
)

var checkThenActBugs = []Bug{
	{Name: "upgrade-without-recheck", Kind: CheckThenAct, Symptom: Assertion, Depth: 2, Preemptions: 1, Program: upgradeWithoutRecheck},
	{Name: "stale-fill", Kind: CheckThenAct, Symptom: Assertion, Depth: 2, Preemptions: 1, Program: staleFill},
	{Name: "delete-twice", Kind: CheckThenAct, Symptom: Assertion, Depth: 3, Preemptions: 2, Program: deleteTwice},
	{Name: "drain-latch", Kind: CheckThenAct, Symptom: Assertion, Depth: 2, Preemptions: 1, Program: drainLatch},
	{Name: "overdraft", Kind: CheckThenAct, Symptom: Assertion, Depth: 3, Preemptions: 2, Program: overdraft(3)},
	{Name: "deep-overdraft", Kind: CheckThenAct, Symptom: Assertion, Depth: 4, Preemptions: 3, Program: overdraft(4)},
	{Name: "keyed-lock", Kind: CheckThenAct, Symptom: Assertion, Depth: 3, Preemptions: 2, Program: keyedLock},
}

// upgradeWithoutRecheck misses under the read lock, and creates under the write lock.
func upgradeWithoutRecheck(t T, fixed bool) {
	var mu sync.RWMutex
	connections := 0
	connect := func() {
		mu.RLock()
		found := connections > 0
		mu.RUnlock()
		if found {
			return
		}
		mu.Lock()
		defer mu.Unlock()
		if !fixed || connections == 0 {
			connections++
		}
	}
	var wg sync.WaitGroup
	wg.Go(connect)
	wg.Go(connect)
	wg.Wait()
	if connections != 1 {
		t.Errorf("opened %d connections to one address", connections)
	}
}

// store is a value behind a cache. Values are positive, and 0 is a miss.
type store struct {
	mu             sync.Mutex
	stored, cached int
}

func (s *store) get(field *int) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return *field
}

func (s *store) set(field *int, v int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	*field = v
}

// read fills the cache on a miss; if careful, only with a value that is still current.
func (s *store) read(careful bool) {
	if s.get(&s.cached) != 0 {
		return
	}
	v := s.get(&s.stored)
	s.mu.Lock()
	defer s.mu.Unlock()
	if !careful || v == s.stored {
		s.cached = v
	}
}

func (s *store) check(t T) {
	if s.cached != 0 && s.cached != s.stored {
		t.Errorf("the cache holds %d, the store %d", s.cached, s.stored)
	}
}

// staleFill caches a value that was read before a write and its invalidation.
func staleFill(t T, fixed bool) {
	s := &store{stored: 1}
	var wg sync.WaitGroup
	wg.Go(func() { s.read(fixed) })
	wg.Go(func() {
		s.set(&s.stored, 2)
		s.set(&s.cached, 0)
	})
	wg.Wait()
	s.check(t)
}

// deleteTwice invalidates a full cache before a write as well as after it,
// which does not mend staleFill.
func deleteTwice(t T, fixed bool) {
	s := &store{stored: 1, cached: 1}
	var wg sync.WaitGroup
	wg.Go(func() { s.read(fixed) })
	wg.Go(func() {
		s.set(&s.cached, 0)
		s.set(&s.stored, 2)
		s.set(&s.cached, 0)
	})
	wg.Wait()
	s.check(t)
}

// tracker counts records in flight. Its count and its latch are separate
// atomics, so one acknowledgement can be taken off both.
type tracker struct {
	guarded  bool
	mu       sync.Mutex
	inFlight atomic.Int32
	latch    atomic.Pointer[atomic.Int32]
}

func (k *tracker) ack() {
	if k.guarded {
		k.mu.Lock()
		defer k.mu.Unlock()
	}
	k.inFlight.Add(-1)
	if latch := k.latch.Load(); latch != nil {
		latch.Add(-1)
	}
}

func (k *tracker) startDrain() {
	if k.guarded {
		k.mu.Lock()
		defer k.mu.Unlock()
	}
	latch := new(atomic.Int32)
	latch.Store(k.inFlight.Load())
	k.latch.Store(latch)
}

func (k *tracker) check(t T) {
	if awaited, n := k.latch.Load().Load(), k.inFlight.Load(); awaited < n {
		t.Errorf("the drain awaits %d records with %d in flight", awaited, n)
	}
}

// drainLatch starts a drain while records are acknowledged.
func drainLatch(t T, fixed bool) {
	k := &tracker{guarded: fixed}
	k.inFlight.Store(3)
	var wg sync.WaitGroup
	wg.Go(k.ack)
	wg.Go(k.ack)
	started := make(chan struct{})
	wg.Go(func() {
		k.startDrain()
		close(started)
	})
	<-started
	wg.Wait()
	k.check(t)
}

// overdraft has a reserve for all but one of n withdrawals that check the
// balance at the same moment.
func overdraft(n int32) func(T, bool) {
	return func(t T, fixed bool) {
		var balance atomic.Int32
		balance.Store(1)
		var wg sync.WaitGroup
		for range n {
			wg.Go(func() {
				seen := balance.Load()
				if seen > 0 && fixed {
					balance.CompareAndSwap(seen, seen-1)
				} else if seen > 0 {
					balance.Add(-1)
				}
			})
		}
		wg.Wait()
		if reserve, owed := n-2, -balance.Load(); owed > reserve {
			t.Errorf("overdrawn by %d with a reserve of %d", owed, reserve)
		}
	}
}

// keyedLock drops a key's mutex from its table while another goroutine is about to use it.
func keyedLock(t T, fixed bool) {
	var table sync.Map
	var inside atomic.Int32
	update := func() {
		entry, _ := table.LoadOrStore("key", new(sync.Mutex))
		mu := entry.(*sync.Mutex)
		mu.Lock()
		defer mu.Unlock()
		if inside.Add(1) > 1 {
			t.Errorf("two goroutines hold the key's lock")
		}
		inside.Add(-1)
		if !fixed {
			table.Delete("key")
		}
	}
	var wg sync.WaitGroup
	for range 3 {
		wg.Go(update)
	}
	wg.Wait()
}
