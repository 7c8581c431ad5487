package deep

import (
	"slices"
	"sync"
	"sync/atomic"
)

var bystanderBugs = []Bug{
	{Name: "reorder-50", Kind: Bystanders, Program: reorder},
	{Name: "two-stage-100", Kind: Bystanders, Program: twoStage},
	{Name: "token-ring", Kind: Bystanders, Program: tokenRing},
}

// reorder follows SCTBench's: one check must fall between two stores, before any of 50 setters has made both.
func reorder(t T, fixed bool) {
	var a, b atomic.Int32
	set := func() {
		a.Store(1)
		b.Store(-1)
	}
	together(append(slices.Repeat([]func(){set}, 50), func() {
		if a.Load() == 1 && b.Load() == 0 && !fixed {
			t.Errorf("saw half of an update")
		}
	})...)
}

// twoStage follows SCTBench's: the same, with 99 writers and a lock for each stage.
func twoStage(t T, fixed bool) {
	var first, second versioned
	write := func() {
		first.update(func() {
			first.balance = 1
			if fixed {
				second.update(func() { second.balance = 2 })
			}
		})
		second.update(func() { second.balance = 2 })
	}
	together(append(slices.Repeat([]func(){write}, 99), func() {
		if _, one := first.read(); one == 0 {
			return
		}
		if _, two := second.read(); two != 2 {
			t.Errorf("the second stage is missing")
		}
	})...)
}

// tokenRing follows SCTBench's, with ten stations. It goes wrong if they all take their turns backwards.
func tokenRing(t T, fixed bool) {
	const stations = 10
	var mu sync.Mutex
	var hops [stations + 1]int
	var wg sync.WaitGroup
	for i := range stations {
		wg.Go(func() {
			mu.Lock()
			defer mu.Unlock()
			hops[3*i%stations] = hops[3*i%stations+1] + 1
		})
	}
	wg.Wait()
	if hops[0] == stations && !fixed {
		t.Errorf("the token went all the way round")
	}
}
