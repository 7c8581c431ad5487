package cli

import (
	"context"
	"fmt"
	"slices"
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
)

// campaign is one simrun run.
type campaign struct {
	*app
	options    *runOptions
	raceBuilds map[*testbin.Binary]*testbin.Binary
	began      time.Time
	closings
	printing sync.Mutex // since slow tests run side by side
}

// A turn is one test's part of a campaign.
type turn struct {
	simulation
	place string // such as "[2/7]"
	share time.Duration
	limit time.Duration // if it is not 0, the test is killed after so long
	known []failure     // from its earlier turns
}

func (c *campaign) left() time.Duration { return c.options.time - time.Since(c.began) }

func (c *campaign) isBounded() bool { return c.options.Adopt && c.options.time > 0 }

func (c *campaign) at(percent time.Duration) time.Time {
	return c.began.Add(max(c.options.time, leastBound) / 100 * percent)
}

// deadlines says when a turn that begins now must have shrunk its failures, confirmed them, and ended.
func (c *campaign) deadlines(t turn) (shrunk, confirmed, killed time.Time) {
	now := time.Now()
	if t.limit > 0 && t.limit < c.left() {
		return now.Add(t.limit * 2 / 3), now.Add(t.limit * confirmPercent / killPercent), now.Add(t.limit)
	}
	return now.Add(max(t.share, time.Until(c.at(100))/failureDivisor)), c.at(confirmPercent), c.at(killPercent)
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
