package zoo

import (
	"runtime"
	"sync"
	"sync/atomic"
)

var lockFreeBugs = []Bug{
	{Name: "free-list", Kind: ABA, Symptom: Assertion, Depth: 2, Preemptions: 1, Program: freeList},
	{Name: "flip-buffers", Kind: ABA, Symptom: Assertion, Depth: 2, Preemptions: 1, Program: flipBuffers},
	{Name: "double-collect", Kind: ABA, Symptom: Assertion, Depth: 6, Preemptions: 5, Program: doubleCollect},
	{Name: "revived-reference", Kind: CheckThenAct, Symptom: Assertion, Depth: 2, Preemptions: 1, Program: revivedReference},
	{Name: "turn-before-flag", Kind: CheckThenAct, Symptom: Assertion, Depth: 3, Preemptions: 2, Program: turnBeforeFlag},
	{Name: "claim-before-fill", Kind: CheckThenAct, Symptom: Assertion, Depth: 2, Preemptions: 1, Program: claimBeforeFill},
}

// freeList is a lock-free stack whose head carries no version.
func freeList(t T, fixed bool) {
	const slotBits = 8
	var head atomic.Uint32
	var next [4]atomic.Uint32 // slot 0 ends the list
	var inUse [4]atomic.Bool
	replace := func(old, slot uint32) bool {
		if fixed {
			slot |= (old>>slotBits + 1) << slotBits
		}
		return head.CompareAndSwap(old, slot)
	}
	put := func(slot uint8) {
		inUse[slot].Store(false)
		for {
			old := head.Load()
			next[slot].Store(uint32(uint8(old)))
			if replace(old, uint32(slot)) {
				return
			}
		}
	}
	get := func() uint8 {
		for {
			old := head.Load()
			if slot := uint8(old); replace(old, next[slot].Load()) {
				if inUse[slot].Swap(true) {
					t.Errorf("slot %d was handed out twice", slot)
				}
				return slot
			}
		}
	}
	for slot := range uint8(3) {
		put(slot + 1)
	}
	var wg sync.WaitGroup
	wg.Go(func() { get() })
	wg.Go(func() {
		first := get()
		get()
		put(first)
	})
	wg.Wait()
	get()
}

// flipBuffers validates a read by which of two buffers is active, which two
// updates leave the same.
func flipBuffers(t T, fixed bool) {
	var version atomic.Int32
	var buffers [2]struct{ low, high atomic.Int32 }
	var wg sync.WaitGroup
	wg.Go(func() {
		for v := int32(1); v <= 2; v++ {
			buffers[v%2].low.Store(v)
			buffers[v%2].high.Store(v)
			version.Store(v)
		}
	})
	wg.Go(func() {
		before := version.Load()
		low, high := buffers[before%2].low.Load(), buffers[before%2].high.Load()
		after := version.Load()
		valid := before == after || !fixed && before%2 == after%2
		if valid && low != high {
			t.Errorf("read %d and %d as one value", low, high)
		}
	})
	wg.Wait()
}

// doubleCollect trusts a snapshot of two flags if it reads the same twice,
// though both may have changed and changed back.
func doubleCollect(t T, fixed bool) {
	var leads [2]atomic.Int32 // odd while that replica leads
	leads[0].Store(1)
	var wg sync.WaitGroup
	wg.Go(func() {
		for turn := range 3 {
			leads[turn%2].Add(1)
			leads[1-turn%2].Add(1)
		}
	})
	wg.Go(func() {
		collect := func() [2]int32 { return [2]int32{leads[0].Load(), leads[1].Load()} }
		both := func(s [2]int32) bool { return s[0]%2 == 1 && s[1]%2 == 1 }
		if first := collect(); both(first) {
			if second := collect(); second == first || !fixed && both(second) {
				t.Errorf("saw two leaders at once")
			}
		}
	})
	wg.Wait()
}

// revivedReference takes a reference after seeing, rather than while, the count is positive.
func revivedReference(t T, fixed bool) {
	var refs, frees atomic.Int32
	refs.Store(1)
	acquire := func() bool {
		for n := refs.Load(); n > 0; n = refs.Load() {
			if !fixed {
				refs.Add(1)
				return true
			}
			if refs.CompareAndSwap(n, n+1) {
				return true
			}
		}
		return false
	}
	release := func() {
		if refs.Add(-1) == 0 && frees.Add(1) > 1 {
			t.Errorf("freed twice")
		}
	}
	var wg sync.WaitGroup
	for range 2 {
		wg.Go(func() {
			if acquire() {
				release()
			}
		})
	}
	wg.Go(release)
	wg.Wait()
}

// turnBeforeFlag is Peterson's lock with its two stores swapped.
func turnBeforeFlag(t T, fixed bool) {
	var wants [2]atomic.Bool
	var turn, inside atomic.Int32
	var wg sync.WaitGroup
	for me := range int32(2) {
		wg.Go(func() {
			other := 1 - me
			if fixed {
				wants[me].Store(true)
			}
			turn.Store(other)
			wants[me].Store(true)
			for wants[other].Load() && turn.Load() == other {
				runtime.Gosched()
			}
			if inside.Add(1) > 1 {
				t.Errorf("two goroutines hold the lock")
			}
			inside.Add(-1)
			wants[me].Store(false)
		})
	}
	wg.Wait()
}

// claimBeforeFill is an append-only log that counts filled slots, as if they
// were filled in order.
func claimBeforeFill(t T, fixed bool) {
	var slots [2]atomic.Int32
	var claimed, filled atomic.Int32
	var wg sync.WaitGroup
	for range slots {
		wg.Go(func() {
			i := claimed.Add(1) - 1
			slots[i].Store(1)
			for fixed && filled.Load() != i {
				runtime.Gosched()
			}
			filled.Add(1)
		})
	}
	wg.Go(func() {
		for i := range filled.Load() {
			if slots[i].Load() == 0 {
				t.Errorf("slot %d is published but empty", i)
			}
		}
	})
	wg.Wait()
}
