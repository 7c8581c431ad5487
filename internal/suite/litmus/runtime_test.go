package litmus

import (
	"fmt"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

const allOrders = "012 021 102 120 201 210"

// orderOf returns the order in which a walk over size keys meets the first, the middle and the last.
func orderOf(size, hint int) func() string {
	return func() (order string) {
		m := make(map[int]bool, hint)
		for key := range size {
			m[key] = true
		}
		for key := range m {
			if i := slices.Index([]int{0, size / 2, size - 1}, key); i >= 0 {
				order += digits(i)
			}
		}
		return order
	}
}

// seesNewKey adds a key at the start of a walk, and returns how many the walk met.
func seesNewKey(hint int) func() string {
	return func() string {
		m, met := make(map[int]bool, hint), 0
		m[0], m[1] = true, true
		for range m {
			m[2] = true
			met++
		}
		return digits(met)
	}
}

var runtimeHabits = []litmus{
	{"a small map's order", allOrders, orderOf(3, 0)},
	{"a presized map's order", allOrders, orderOf(3, 16)},
	{"a large map's order", allOrders, orderOf(200, 0)},
	{"a small map's new key", "2 3", seesNewKey(0)},
	{"a presized map's new key", "2 3", seesNewKey(16)},
	{"a sync.Map's order", "y n", func() string {
		var m sync.Map
		for key := range 4 {
			m.Store(key, true)
		}
		order := ""
		for key := range m.Range {
			order += fmt.Sprint(key)
		}
		return yesNo(order == "0213") // no rotation of the stores' order, nor of its reverse
	}},
	{"a sync.Map's new key, and none twice", "0 01", func() (order string) {
		var m sync.Map
		m.Store(0, true)
		for key := range m.Range {
			m.Store(0, false)
			m.Store(1, true)
			order += fmt.Sprint(key)
		}
		return order
	}},
	{"two writers of a map", "2 panic", func() string {
		m := map[int]bool{}
		parallel(func() string { m[0] = true; return "" }, func() string { m[1] = true; return "" })
		return digits(len(m))
	}},
	{"a map's reader beside a writer", "y n panic", func() string {
		m := map[int]bool{0: true}
		return parallel(func() string { delete(m, 0); return "" }, func() string { return yesNo(m[0]) })
	}},
	{"a map's readers", "yy", func() string {
		m := map[int]bool{0: true}
		return twice(func() string { return yesNo(m[0]) })
	}},
	{"a map's writers under a lock", "2", func() string {
		var mu sync.Mutex
		m := map[int]int{}
		twice(func() string { mu.Lock(); defer mu.Unlock(); m[0]++; return "" })
		return digits(m[0])
	}},
	{"AfterFunc(0) and Stop", "y0 n1", func() string {
		var fired atomic.Int32
		stopped := time.AfterFunc(0, func() { fired.Add(1) }).Stop()
		time.Sleep(time.Second)
		return yesNo(stopped) + digits(fired.Load())
	}},
	{"a due timer fires while its setter runs", "y n", func() string {
		var woke atomic.Bool
		timer := time.NewTimer(time.Hour)
		go func() { <-timer.C; woke.Store(true) }()
		time.Sleep(time.Second)
		timer.Reset(0)
		runtime.Gosched()
		return yesNo(woke.Load())
	}},
	{"a pool's item", "y n", func() string {
		var pool sync.Pool
		pool.Put(new(int))
		return yesNo(pool.Get() != nil)
	}},
}
