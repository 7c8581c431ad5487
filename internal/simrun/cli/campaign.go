package cli

import (
	"cmp"
	"context"
	"runtime"
	"sync"
	"time"

	"github.com/racelab/racelab/internal/simrun/testbin"
)

// This file shares --time among the tests.

const (
	// leastTime is what a test gets when those before it overran their shares.
	leastTime = 50 * time.Millisecond

	// Under --adopt, a failure may be confirmed until this percentage of --time has
	// passed, and a test that is still running is killed at the next.
	confirmPercent, killPercent = 110, 115

	// leastBound leaves time to start a process and to confirm a failure, however short --time is.
	leastBound = time.Second

	// Looking into one test's failures may take this part of the time that is left, if that is more than its share.
	failureDivisor = 2
	// A turn's limit grows so much once a run has failed, since no later turn shrinks that failure again.
	failureGrowth = 4
)

// campaign is one simrun run.
type campaign struct {
	*app
	options    *runOptions
	raceBuilds map[*testbin.Binary]*testbin.Binary
	began      time.Time
	closings
	hosts testbin.Hosts
	mutex sync.Mutex // guards the output and the units, which are explored side by side
}

// A turn is one test's part of a campaign.
type turn struct {
	*unit
	binary *testbin.Binary // the unit's, or its counterpart with the race detector
	place  string          // such as "[2/7]"
	share  time.Duration
	limit  time.Duration // if it is not 0, the test is killed after so long, unless a run has failed
	known  []failure     // from its earlier turns
}

func (c *campaign) left() time.Duration { return c.options.time - time.Since(c.began) }

func (c *campaign) isBounded() bool { return c.options.Adopt && c.options.time > 0 }

func (c *campaign) at(percent time.Duration) time.Time {
	return c.began.Add(max(c.options.time, leastBound) / 100 * percent)
}

// deadlines says when a turn that begins now must have shrunk its failures, confirmed them, and ended.
func (c *campaign) deadlines(t turn) (shrunk, confirmed, killed time.Time) {
	now := time.Now()
	if limit := max(t.limit, min(failureGrowth*t.limit, c.left()/quickLookDivisor)); limit > 0 && limit < c.left() {
		return now.Add(limit * 2 / 3), now.Add(limit * confirmPercent / killPercent), now.Add(limit)
	}
	return now.Add(max(t.share, time.Until(c.at(100))/failureDivisor)), c.at(confirmPercent), c.at(killPercent)
}

func (c *campaign) isLate() bool { return c.isBounded() && time.Now().After(c.at(confirmPercent)) }

func (c *campaign) cores() int { return cmp.Or(c.options.workers, runtime.GOMAXPROCS(0)) }

func (c *campaign) run(ctx context.Context, all []simulation) *results {
	c.began, c.hosts.MostIdle = time.Now(), 2*c.cores()
	defer c.hosts.Close()
	var tests []*unit
	for _, sim := range all {
		tests = append(tests, &unit{simulation: sim})
	}
	open, lanes := tests, 1
	if c.isBounded() && c.options.runs == 0 {
		if len(open) == 1 { // it gets all the time, unless it has subtests
			open = c.takeTurn(ctx, c.options, turn{unit: open[0], place: "[1/1]", share: c.left()})
		}
		// Starting workers for each of many short searches would take much of their time.
		if open = c.lookQuickly(ctx, open); len(open) >= 2*c.cores() {
			lanes = c.cores()
		}
	}
	options := *c.options
	if lanes > 1 {
		options.workers = 1
	}
	inLanes(lanes, open, func(u *unit, at progress) []*unit {
		return c.takeTurn(ctx, &options, turn{unit: u, place: at.String(), share: c.left() / time.Duration(at.rounds(lanes))})
	})

	res := &results{Tests: []*testResult{}, Shard: c.options.shard, Interrupted: ctx.Err() != nil, Seconds: time.Since(c.began).Seconds()}
	for _, u := range tests {
		c.concludeParents(u)
		found, notStarted := u.results()
		res.Tests, res.notStarted = append(res.Tests, found...), res.notStarted+notStarted
	}
	return res
}

// takeTurn gives a unit its main search. It returns the units that can have theirs now.
func (c *campaign) takeTurn(ctx context.Context, o *runOptions, t turn) (next []*unit) {
	if ctx.Err() == nil && (t.result == nil || t.share >= leastTime) {
		t.share = max(t.share, leastTime)
		if subtests := c.exploreInShares(ctx, o, t); subtests != nil {
			return subtests
		}
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if t.result != nil && len(t.subtests) == 0 {
		c.conclude(t.unit)
	}
	return t.release()
}

func (c *campaign) concludeParents(u *unit) {
	for _, sub := range u.subtests {
		c.concludeParents(sub)
	}
	if len(u.subtests) > 0 {
		u.sumUp()
		c.conclude(u)
	}
}
