package cli

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"github.com/racelab/racelab/internal/model/protocol"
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

// quickLook gets a first verdict on each unit. A run cannot use a second core, so each core takes a unit.
type quickLook struct {
	*campaign
	open, slow []*unit // those that are worth more time, and those that were put off
}

// lookQuickly returns the units that are worth more time. Those that will not use it all come
// first, and those that have had the fewest runs last, where what the others left goes.
func (c *campaign) lookQuickly(ctx context.Context, units []*unit) []*unit {
	q := quickLook{campaign: c}
	for len(units) > 0 {
		inLanes(c.cores(), units, func(u *unit, at progress) []*unit { return q.look(ctx, u, at) })
		units, q.slow = q.slow, nil
	}
	q.open = slices.DeleteFunc(q.open, func(u *unit) bool {
		if len(u.subtests) == 0 || u.result.isOpen() {
			return false
		}
		// A parent's last search may have lacked a parallel subtest that was slow.
		if u.leftOut == protocol.RunPattern(u.unfit()...) || u.result.Status != statusPassed || !u.needsOwnSearch() {
			return true
		}
		u.result.stats.Settled = false
		return false
	})
	rank := func(u *unit) int {
		if u.result.stats.Saturated {
			return math.MinInt
		}
		return -u.result.Runs
	}
	slices.SortStableFunc(q.open, func(a, b *unit) int { return cmp.Compare(rank(a), rank(b)) })
	return q.open
}

func (q *quickLook) look(ctx context.Context, u *unit, at progress) (next []*unit) {
	if ctx.Err() != nil {
		return nil
	}
	q.mutex.Lock()
	earlier, rounds := u.result, time.Duration(at.rounds(q.cores()))
	limit := min(firstShares*q.left()/rounds, q.left()/firstDivisor)
	if earlier != nil {
		limit = q.left() / (rounds + time.Duration(min(len(q.open), 1)))
	}
	u.allowed = max(limit, leastPatience, patienceGrowth*u.allowed)
	q.mutex.Unlock()

	alone := *q.options
	alone.workers = 1
	share := min(alone.time/quickLookDivisor/time.Duration(progress{left: at.done + at.left}.rounds(q.cores())), q.left()/quickLookDivisor/rounds)
	couldHaveMore := u.allowed < q.left()
	r, subtests := q.explore(ctx, &alone, turn{unit: u, binary: u.binary, place: at.String(), share: max(share, time.Millisecond), limit: u.allowed})

	q.mutex.Lock()
	defer q.mutex.Unlock()
	if subtests != nil {
		u.result, u.allowed = nil, 0
		return subtests
	}
	if earlier != nil && earlier.isSuspect && len(r.Failures) == 0 && (r.Status == statusPassed || r.isLate) {
		r.Status, r.Reason, r.isSuspect = earlier.Status, earlier.Reason, true
	}
	u.result = r
	switch {
	case r.isLate && couldHaveMore && u.needsOwnSearch():
		q.slow = append(q.slow, u)
	case r.isOpen() || len(u.subtests) > 0:
		q.open = append(q.open, u)
	default:
		q.conclude(u)
	}
	return u.release()
}
