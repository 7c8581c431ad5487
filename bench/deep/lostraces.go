package deep

import (
	"sync"
	"sync/atomic"
)

var lostRaceBugs = []Bug{
	{Name: "slow-path", Kind: LostRaces, Program: slowPath},
	{Name: "revalidate", Kind: LostRaces, Program: revalidate},
	{Name: "seqlock", Kind: LostRaces, SetAside: true, Program: seqlock},
}

// slowPath gives up on compare-and-swap after seven losses, to a rival that has just enough turns.
func slowPath(t T, fixed bool) {
	const patience = 7
	var n atomic.Int64
	together(func() {
		for range patience {
			if old := n.Load(); n.CompareAndSwap(old, old+1) {
				return
			}
		}
		if fixed {
			n.Add(1)
		} else {
			n.Store(n.Load() + 1)
		}
	}, func() {
		for range patience + 1 {
			n.Add(1)
		}
	})
	if n.Load() != patience+2 {
		t.Errorf("an update was lost")
	}
}

type versioned struct {
	mu               sync.Mutex
	version, balance int
}

func (v *versioned) read() (version, balance int) {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.version, v.balance
}

func (v *versioned) update(change func()) {
	v.mu.Lock()
	defer v.mu.Unlock()
	change()
	v.version++
}

func (v *versioned) commit(version, balance int) (ok bool) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if ok = v.version == version; ok {
		v.version, v.balance = version+1, balance
	}
	return ok
}

// revalidate commits blindly after five conflicts.
func revalidate(t T, fixed bool) {
	const patience = 5
	v := new(versioned)
	deposits := func() {
		for range patience/2 + 1 {
			v.update(func() { v.balance++ })
		}
	}
	together(deposits, deposits, func() {
		for range patience {
			if version, balance := v.read(); v.commit(version, balance+100) {
				return
			}
		}
		_, balance := v.read()
		v.update(func() {
			if fixed {
				balance = v.balance
			}
			v.balance = balance + 100
		})
	})
	if v.balance != 100+patience+1 {
		t.Errorf("a deposit was lost")
	}
}

// seqlock takes whatever it read, once six tries have each met a whole write.
func seqlock(t T, fixed bool) {
	const patience = 6
	var sequence, left, right atomic.Int64
	together(func() {
		for i := range int64(patience + 1) {
			sequence.Add(1)
			left.Store(i + 1)
			right.Store(i + 1)
			sequence.Add(1)
		}
	}, func() {
		for range patience {
			before := sequence.Load()
			if before%2 == 1 || left.Load() == right.Load() && sequence.Load() == before {
				return
			}
		}
		if !fixed && left.Load() != right.Load() {
			t.Errorf("a torn read")
		}
	})
}
