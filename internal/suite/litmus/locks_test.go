package litmus

import (
	"sync"
	"sync/atomic"
)

var locks = []litmus{
	{"Mutex excludes, in any order", "aabbcc aaccbb bbaacc bbccaa ccaabb ccbbaa", func() string {
		var mu sync.Mutex
		log := make(chan string, 6)
		twice := func(name string) func() string {
			return func() string { mu.Lock(); log <- name; log <- name; mu.Unlock(); return "" }
		}
		return parallel(twice("a"), twice("b"), twice("c")) + <-log + <-log + <-log + <-log + <-log + <-log
	}},
	{"TryLock sees an empty critical section", "yy yn ny", func() string {
		var mu sync.Mutex
		try := func() string {
			if !mu.TryLock() {
				return "n"
			}
			mu.Unlock()
			return "y"
		}
		return parallel(try, try)
	}},
	{"opposite lock orders", "done deadlock", func() string {
		var a, b sync.Mutex
		both := func(first, second *sync.Mutex) func() string {
			return func() string { first.Lock(); defer first.Unlock(); second.Lock(); defer second.Unlock(); return "" }
		}
		return parallel(both(&a, &b), both(&b, &a)) + "done"
	}},
	{"readers overlap", "11 12 21", func() string {
		var mu sync.RWMutex
		var inside atomic.Int32
		read := func() string { mu.RLock(); defer mu.RUnlock(); defer inside.Add(-1); return digits(inside.Add(1)) }
		return parallel(read, read)
	}},
	{"a writer excludes readers", "00 11", func() string {
		var mu sync.RWMutex
		var x, y atomic.Int32
		return parallel(
			func() string { mu.Lock(); x.Store(1); y.Store(1); mu.Unlock(); return "" },
			func() string { mu.RLock(); defer mu.RUnlock(); return digits(x.Load(), y.Load()) },
		)
	}},
	{"a waiting writer blocks a second RLock", "done deadlock", func() string {
		var mu sync.RWMutex
		return parallel(
			func() string { mu.RLock(); defer mu.RUnlock(); mu.RLock(); defer mu.RUnlock(); return "done" },
			func() string { mu.Lock(); defer mu.Unlock(); return "" },
		)
	}},
	{"TryRLock races TryLock", "yn ny", func() string {
		var mu sync.RWMutex
		return parallel(func() string { return yesNo(mu.TryRLock()) }, func() string { return yesNo(mu.TryLock()) })
	}},
	{"Cond with a condition", "0 1", func() string {
		cond, ready := sync.NewCond(new(sync.Mutex)), false
		return parallel(func() string {
			cond.L.Lock()
			defer cond.L.Unlock()
			waits := 0
			for ; !ready; waits++ {
				cond.Wait()
			}
			return digits(waits)
		}, func() string { cond.L.Lock(); ready = true; cond.Signal(); cond.L.Unlock(); return "" })
	}},
	{"Cond loses a signal sent without the lock", "done deadlock", func() string {
		cond := sync.NewCond(new(sync.Mutex))
		var ready atomic.Bool
		return parallel(func() string {
			cond.L.Lock()
			defer cond.L.Unlock()
			for !ready.Load() {
				cond.Wait()
			}
			return "done"
		}, func() string { ready.Store(true); cond.Signal(); return "" })
	}},
	{"Signal wakes one", "deadlock", func() string { return wakeTwo((*sync.Cond).Signal) }},
	{"Broadcast wakes all, in any order", "12 21", func() string { return wakeTwo((*sync.Cond).Broadcast) }},
	{"Once runs one, and holds the other back", "11 22", func() string {
		var once sync.Once
		var value atomic.Int32
		do := func(n int32) func() string {
			return func() string {
				once.Do(func() { value.Store(9); value.Store(n) })
				return digits(value.Load())
			}
		}
		return parallel(do(1), do(2))
	}},
	{"Wait waits for all", "2", func() string {
		var wg sync.WaitGroup
		var n atomic.Int32
		wg.Add(2)
		work := func() string { n.Add(1); wg.Done(); return "" }
		return parallel(work, work, func() string { wg.Wait(); return digits(n.Load()) })
	}},
	{"Wait does not wait for what follows Done", "0 1", func() string {
		var wg sync.WaitGroup
		var n atomic.Int32
		wg.Add(1)
		return parallel(func() string { wg.Done(); n.Add(1); return "" }, func() string { wg.Wait(); return digits(n.Load()) })
	}},
	{"one LoadOrStore wins", "aa bb", func() string {
		var m sync.Map
		offer := func(value string) func() string {
			return func() string { actual, _ := m.LoadOrStore("key", value); return actual.(string) }
		}
		return parallel(offer("a"), offer("b"))
	}},
	{"store buffering with sync.Map", "ny yn yy", func() string {
		var m sync.Map
		side := func(mine, other string) func() string {
			return func() string { m.Store(mine, 1); _, ok := m.Load(other); return yesNo(ok) }
		}
		return parallel(side("x", "y"), side("y", "x"))
	}},
	{"LoadAndDelete races Store", "nn yn ny", func() string {
		var m sync.Map
		take := func() string { _, ok := m.LoadAndDelete("key"); return yesNo(ok) }
		return parallel(func() string { m.Store("key", 1); return "" }, take, take)
	}},
}

// wakeTwo calls wake once two goroutines wait.
func wakeTwo(wake func(*sync.Cond)) string {
	cond, woken := sync.NewCond(new(sync.Mutex)), 0
	waiting := make(chan struct{}, 2)
	wait := func() string {
		cond.L.Lock()
		defer cond.L.Unlock()
		waiting <- struct{}{}
		cond.Wait()
		woken++
		return digits(woken)
	}
	return parallel(wait, wait, func() string {
		<-waiting
		<-waiting
		cond.L.Lock()
		defer cond.L.Unlock()
		wake(cond)
		return ""
	})
}
