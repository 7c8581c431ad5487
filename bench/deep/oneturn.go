package deep

import (
	"sync"
	"sync/atomic"
)

var oneTurnBugs = []Bug{
	{Name: "shared-slot", Kind: OneTurn, Program: sharedSlot},
	{Name: "passing-cursors", Kind: OneTurn, Program: passingCursors},
	{Name: "one-bucket", Kind: OneTurn, SetAside: true, Program: oneBucket},
}

const turns = 400

// sharedSlot has two loops over slots of their own, of which just one is the other's too.
func sharedSlot(t T, fixed bool) {
	slots := make([]atomic.Int32, 2*turns)
	fill := func(first, stray int) func() {
		return func() {
			for i := range turns {
				slot := &slots[first+i]
				if i == stray {
					slot = &slots[0]
				}
				if fixed {
					slot.Add(1)
				} else {
					slot.Store(slot.Load() + 1)
				}
			}
		}
	}
	together(fill(0, 257), fill(turns, 139))
	if slots[0].Load() != 3 {
		t.Errorf("an update was lost")
	}
}

// passingCursors goes wrong only if a scanner stands on one entry while the writer stands on another.
func passingCursors(t T, fixed bool) {
	var writing, scanning atomic.Int64
	together(func() {
		for i := range int64(turns) {
			writing.Store(i)
		}
	}, func() {
		for i := range int64(turns) {
			scanning.Store(7*i - 700)
			if writing.Load() == scanning.Load() && i == 137 && !fixed {
				t.Errorf("the scanner read the entry that was being written")
			}
		}
	})
}

// oneBucket fills a table from two ranges of keys, which meet in one bucket.
func oneBucket(t T, fixed bool) {
	buckets := make([]tally, 2*turns)
	var wg sync.WaitGroup
	for half := range 2 {
		wg.Go(func() {
			for i := range turns {
				key := half*turns + (i+171*(half+1))%turns
				buckets[key-half].add(fixed)
			}
		})
	}
	wg.Wait()
	if buckets[turns-1].n != 2 {
		t.Errorf("an entry was lost")
	}
}
