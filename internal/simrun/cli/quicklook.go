package cli

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"sync"
	"time"
)

const (
	// Adopted tests first get a quick look each, which takes this part of the time.
	// Most have only one schedule, and the rest of the time goes to the others.
	quickLookDivisor = 4

	// A test that has no verdict in time is put off until all have had their look, or else
	// a few huge ones would starve the rest. Each pass over those put off is more patient.
	leastPatience  = time.Second
	patienceGrowth = 3

	// Few tests are slow, so the first pass allows each several even shares, up to a part of the time left.
	firstShares, firstDivisor = 4, 8
)

// quickLook gets a first verdict on each test, in one process each.
type quickLook struct {
	*campaign
	all     []simulation
	found   []*testResult
	allowed []time.Duration // each test's latest limit

	saturated, others, slow []int // the tests that are still open; guarded by printing
}

// lookQuickly fills in found. It returns the tests that are worth more time, first those that will not use it all.
func (c *campaign) lookQuickly(ctx context.Context, all []simulation, found []*testResult) []int {
	q := quickLook{campaign: c, all: all, found: found, allowed: make([]time.Duration, len(all))}
	for i := range all {
		q.look(ctx, i, min(firstShares*c.left()/time.Duration(len(all)-i), c.left()/firstDivisor))
	}
	for len(q.slow) > 0 {
		q.lookAtSlow(ctx)
	}
	return append(q.saturated, q.others...)
}

// lookAtSlow makes one pass over the tests that were put off. A run cannot use a second core, so each core takes a test.
func (q *quickLook) lookAtSlow(ctx context.Context) {
	cores := cmp.Or(q.options.workers, runtime.GOMAXPROCS(0))
	pass, reserved := q.slow, min(len(q.others), 1)
	q.slow = nil
	busy := make(chan struct{}, cores)
	var looks sync.WaitGroup
	for n, i := range pass {
		busy <- struct{}{}
		rounds := (len(pass) - n + cores - 1) / cores
		looks.Go(func() {
			q.look(ctx, i, q.left()/time.Duration(rounds+reserved))
			<-busy
		})
	}
	looks.Wait()
}

func (q *quickLook) look(ctx context.Context, i int, limit time.Duration) {
	if ctx.Err() != nil {
		return
	}
	alone := *q.options
	alone.workers = 1
	share := max(alone.time/quickLookDivisor/time.Duration(len(q.all)), time.Millisecond)
	q.allowed[i] = max(limit, leastPatience, patienceGrowth*q.allowed[i])
	couldHaveMore := q.allowed[i] < q.left()
	r := q.explore(ctx, &alone, turn{simulation: q.all[i], place: fmt.Sprintf("[%d/%d]", i+1, len(q.all)), share: share, limit: q.allowed[i]})

	q.printing.Lock()
	defer q.printing.Unlock()
	if earlier := q.found[i]; earlier != nil && earlier.isSuspect && len(r.Failures) == 0 && (r.Status == statusPassed || r.isLate) {
		r.Status, r.Reason, r.isSuspect = earlier.Status, earlier.Reason, true
	}
	q.found[i] = r
	switch {
	case r.isLate && couldHaveMore:
		q.slow = append(q.slow, i)
	case !r.isOpen():
		q.tell(q.all[i], r)
	case r.stats.Saturated:
		q.saturated = append(q.saturated, i)
	default:
		q.others = append(q.others, i)
	}
}
