package deep

import (
	"sync"
	"sync/atomic"
)

var lockFreeBugs = []Bug{
	{Name: "safe-stack", Kind: LockFree, Program: safeStack},
	{Name: "short-tag", Kind: LockFree, Program: shortTag},
	{Name: "triple-collect", Kind: LockFree, Program: tripleCollect},
	{Name: "work-stealing", Kind: LockFree, SetAside: true, Program: workStealing},
	{Name: "zigzag", Kind: LockFree, SetAside: true, Program: zigzag},
}

// indexStack hands out the numbers of its nodes.
type indexStack struct {
	head, count atomic.Int32
	next        [3]atomic.Int32
}

const none = -1

// pop claims the head by taking its link, and puts that back if it was too late. It gives up rather than spin.
func (s *indexStack) pop() int32 {
	for try := 0; try < 6 && s.count.Load() > 1; try++ {
		head := s.head.Load()
		next := s.next[head].Swap(none)
		if next == none {
			continue
		}
		if s.head.CompareAndSwap(head, next) {
			s.count.Add(-1)
			return head
		}
		s.next[head].Swap(next)
	}
	return none
}

func (s *indexStack) push(node int32) {
	for {
		head := s.head.Load()
		s.next[node].Store(head)
		if s.head.CompareAndSwap(head, node) {
			s.count.Add(1)
			return
		}
	}
}

// safeStack follows SCTBench's, which needs three goroutines and at least five preemptions.
func safeStack(t T, fixed bool) {
	s := new(indexStack)
	s.count.Store(3)
	s.next[0].Store(1)
	s.next[1].Store(2)
	s.next[2].Store(none)
	var mu sync.Mutex
	guarded := func(f func()) {
		if fixed {
			mu.Lock()
			defer mu.Unlock()
		}
		f()
	}
	var taken [3]atomic.Bool
	work := func() {
		for range 2 {
			var node int32
			if guarded(func() { node = s.pop() }); node == none {
				continue
			}
			if taken[node].Swap(true) {
				t.Errorf("two goroutines have node %d", node)
			}
			taken[node].Store(false)
			guarded(func() { s.push(node) })
		}
	}
	together(work, work, work)
}

// shortTag guards against ABA with a tag of three bits, which comes round after eight changes.
func shortTag(t T, fixed bool) {
	mask := int32(7)
	if fixed {
		mask = 1<<30 - 1
	}
	var tag, changes atomic.Int32
	var mu sync.Mutex
	change := func() {
		for range 7 {
			mu.Lock()
			changes.Add(1)
			tag.Store((tag.Load() + 1) & mask)
			mu.Unlock()
		}
	}
	together(change, change, func() {
		for range 3 {
			mu.Lock()
			seen, before := tag.Load(), changes.Load()
			mu.Unlock()
			mu.Lock()
			if tag.Load() == seen && changes.Load() != before && before == 5 {
				t.Errorf("a stale swap succeeded")
			}
			mu.Unlock()
		}
	})
}

// tripleCollect trusts a pair of values that it has read three times alike.
func tripleCollect(t T, fixed bool) {
	var a, b atomic.Int32
	together(func() {
		for range 3 { // never both 1
			a.Store(1)
			a.Store(0)
			b.Store(1)
			b.Store(0)
		}
	}, func() {
		for range 3 {
			if a.Load() != 1 {
				return
			}
			if b.Load() != 1 {
				return
			}
		}
		if !fixed {
			t.Errorf("saw a state that never was")
		}
	})
}

// workStealing follows SCTBench's queue. Its owner takes the last item without
// the lock if a thief seems far away, and a thief that fails moves the head back.
func workStealing(t T, fixed bool) {
	const items = 4
	var head, tail atomic.Int32
	var done [items]atomic.Int32
	var mu sync.Mutex
	tail.Store(items)
	steal := func() {
		for range 2 {
			mu.Lock()
			if h := head.Load(); h < tail.Load() {
				head.Store(h + 1)
				done[h].Add(1)
			}
			mu.Unlock()
		}
	}
	together(steal, steal, func() {
		for range items {
			if fixed {
				mu.Lock()
			}
			last := tail.Add(-1)
			if head.Load() <= last {
				done[last].Add(1)
			} else {
				tail.Add(1)
			}
			if fixed {
				mu.Unlock()
			}
		}
	})
	if done[2].Load() > 1 {
		t.Errorf("an item was done twice")
	}
}

// zigzag fails only if three goroutines take twelve turns in one irregular order.
func zigzag(t T, fixed bool) {
	order := []int{0, 2, 2, 1, 0, 1, 1, 2, 0, 0, 2, 1}
	log := &struct {
		sync.Mutex
		turn, agreed int
	}{}
	player := func(me int) func() {
		return func() {
			for range len(order) / 3 {
				log.Lock()
				if log.agreed == log.turn && order[log.turn] == me {
					log.agreed++
				}
				log.turn++
				log.Unlock()
			}
		}
	}
	together(player(0), player(1), player(2))
	if log.agreed == len(order) && !fixed {
		t.Errorf("the one bad order")
	}
}
