package cli

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/racelab/racelab/internal/simrun/testbin"
)

// This file shares --time among the tests.

const (
	// leastTime is what a test gets when those before it overran their shares.
	leastTime = 50 * time.Millisecond

	// Adopted tests first get a quick look each, which takes this part of the time.
	// Most have only one schedule, and the rest of the time goes to the others.
	quickLookDivisor = 4

	// Under --adopt, a failure may be confirmed until this percentage of --time has
	// passed, and a test that is still running is killed at the next.
	confirmPercent, killPercent = 110, 115

	// leastBound leaves time to start a process and to confirm a failure, however short --time is.
	leastBound = time.Second

	// Looking into one test's failures may take this part of the time that is left, if that is more than its share.
	failureDivisor = 2
)

// campaign is one simrun run.
type campaign struct {
	*app
	options    *runOptions
	raceBuilds map[*testbin.Binary]*testbin.Binary
	began      time.Time
}

// A turn is one test's part of a campaign.
type turn struct {
	simulation
	place string // such as "[2/7]"
	share time.Duration
	known []failure // from its earlier turns
}

func (c *campaign) left() time.Duration { return c.options.time - time.Since(c.began) }

func (c *campaign) isBounded() bool { return c.options.Adopt && c.options.time > 0 }

func (c *campaign) at(percent time.Duration) time.Time {
	return c.began.Add(max(c.options.time, leastBound) / 100 * percent)
}

func (c *campaign) isLate() bool { return c.isBounded() && time.Now().After(c.at(confirmPercent)) }

func (c *campaign) run(ctx context.Context, all []simulation) *results {
	c.began = time.Now()
	found := make([]*testResult, len(all))
	open := make([]int, len(all))
	for i := range open {
		open[i] = i
	}
	if c.isBounded() && c.options.runs == 0 && len(all) > 1 {
		open = c.lookQuickly(ctx, all, found)
	}
	for n, i := range open {
		t := turn{simulation: all[i], place: fmt.Sprintf("[%d/%d]", n+1, len(open)), share: c.left() / time.Duration(len(open)-n)}
		if quick := found[i]; quick != nil && (ctx.Err() != nil || t.share < leastTime) {
			c.tell(all[i], quick)
		} else if ctx.Err() == nil {
			t.share = max(t.share, leastTime)
			found[i] = c.exploreInShares(ctx, t, quick)
		}
	}
	return &results{
		Shard: c.options.shard, Interrupted: ctx.Err() != nil, Seconds: time.Since(c.began).Seconds(),
		Tests: slices.DeleteFunc(found, func(r *testResult) bool { return r == nil }),
	}
}

// lookQuickly fills in found. It returns the tests that are worth more time, first those that will not use it all.
func (c *campaign) lookQuickly(ctx context.Context, all []simulation, found []*testResult) []int {
	var saturated, others []int
	alone := *c.options
	alone.workers = 1
	for i, sim := range all {
		if ctx.Err() != nil {
			break
		}
		share := c.options.time / quickLookDivisor / time.Duration(len(all))
		r := c.explore(ctx, &alone, turn{simulation: sim, place: fmt.Sprintf("[%d/%d]", i+1, len(all)), share: max(share, time.Millisecond)})
		found[i] = r
		switch {
		case !r.isOpen():
			c.tell(sim, r)
		case r.stats.Saturated:
			saturated = append(saturated, i)
		default:
			others = append(others, i)
		}
	}
	return append(saturated, others...)
}
