package habits

import (
	"sync"
	"sync/atomic"
	"testing"
)

func together(work ...func()) {
	var wg sync.WaitGroup
	for _, f := range work {
		wg.Go(f)
	}
	wg.Wait()
}

func TestCausesTwoInTurn(t *testing.T) {
	var sales, refunds atomic.Int32
	work := func() {
		sales.Store(sales.Load() + 1)
		refunds.Store(refunds.Load() + 1)
	}
	together(work, work)
	if sales.Load()+refunds.Load() != 4 {
		t.Fatal("an entry was lost")
	}
}

type account struct {
	mu             sync.Mutex
	sales, refunds int
}

func (a *account) sell() {
	a.mu.Lock()
	n := a.sales
	a.mu.Unlock()
	a.mu.Lock()
	a.sales = n + 1
	a.mu.Unlock()
}

func (a *account) refund() {
	a.mu.Lock()
	n := a.refunds
	a.mu.Unlock()
	a.mu.Lock()
	a.refunds = n + 1
	a.mu.Unlock()
}

func TestCausesTwoUnderOneLock(t *testing.T) {
	var a account
	work := func() {
		a.sell()
		a.refund()
	}
	together(work, work)
	if a.sales+a.refunds != 4 {
		t.Fatal("an entry was lost")
	}
}

func TestCausesOneWithEitherLoser(t *testing.T) {
	var total atomic.Int32
	together(
		func() { total.Store(total.Load() + 1) },
		func() { total.Store(total.Load() + 2) },
		func() { total.Store(total.Load() + 4) },
	)
	if total.Load() != 7 {
		t.Fatal("an entry was lost")
	}
}

func TestCausesOneInAWideWindow(t *testing.T) {
	var total, reads, checks, writes, audits atomic.Int32
	work := func() {
		n := total.Load()
		reads.Add(1)
		checks.Add(1)
		writes.Add(1)
		audits.Add(1)
		total.Store(n + 1)
	}
	together(work, work)
	if total.Load() != 2 {
		t.Fatal("an entry was lost")
	}
}

func TestCausesOneInAWideLockedWindow(t *testing.T) {
	var a account
	var reads, checks, writes, audits atomic.Int32
	work := func() {
		a.mu.Lock()
		n := a.sales
		a.mu.Unlock()
		reads.Add(1)
		checks.Add(1)
		writes.Add(1)
		audits.Add(1)
		a.mu.Lock()
		a.sales = n + 1
		a.mu.Unlock()
	}
	together(work, work)
	if a.sales != 2 {
		t.Fatal("an entry was lost")
	}
}
