package properties

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kmsg"
	"pgregory.net/rapid"

	"github.com/racelab/racelab/components/broker"
	"github.com/racelab/racelab/components/defect"
	"github.com/racelab/racelab/components/sourcetask"
	"github.com/racelab/racelab/sim"
	"github.com/racelab/racelab/sim/probe"
)

// catchUp is long enough for a task to copy every row to a healthy broker.
const catchUp = 40 * time.Millisecond

// With a healthy broker, clean bounces deliver each row exactly once.
func TestCleanBounce(t *testing.T) {
	// A slow broker is still healthy, and lets one request overtake another.
	sometimesSlow := func(ctx context.Context, req *kmsg.ProduceRequest, next broker.Handler) (kmsg.Response, error) {
		if probe.Fault("produce is slow") {
			time.Sleep(8 * time.Millisecond)
		}
		return next(ctx, req)
	}
	check(t, property{
		body: func(t *sim.T, defects defect.Set) {
			c := newConnect(t, defects, sometimesSlow)
			for _, uptime := range rapid.SliceOfN(millis(2, 16), 1, 2).Draw(t.Rapid(), "bounce after") {
				c.startTask()
				time.Sleep(uptime)
				require.NoError(t, c.stopTask())
			}
			c.startTask()
			time.Sleep(2 * catchUp)
			require.NoError(t, c.stopTask())
			for offset, copies := range c.deliveries() {
				require.True(t, copies == 1, "row %d was delivered %d times", offset, copies)
			}
		},
		mustReach: []string{"produce is slow"},
		catches: []symptom{
			{defects: defect.Set{sourcetask.NoDrain}, message: `row \d was delivered [23] times`},
			{defects: defect.Set{sourcetask.LockFreeLatch}, seed: "lock-free-latch-duplicates", message: `row \d was delivered [23] times`},
		},
	})
}

// Crashes, refusals and lost acks may repeat a row, but lose none.
func TestCrashLosesNothing(t *testing.T) {
	check(t, property{
		body: func(t *sim.T, defects defect.Set) {
			c := newConnect(t, defects, func(ctx context.Context, req *kmsg.ProduceRequest, next broker.Handler) (kmsg.Response, error) {
				switch {
				case probe.Fault("produce is refused"):
					return refuseProduce(req, broker.NotLeaderOrFollower), nil
				case probe.Fault("ack is lost"):
					_, err := next(ctx, req)
					return nil, errors.Join(err, errors.New("ack is lost"))
				}
				return next(ctx, req)
			})
			c.startTask()
			for range rapid.IntRange(1, 3).Draw(t.Rapid(), "restarts") {
				time.Sleep(millis(0, 16).Draw(t.Rapid(), "uptime"))
				if rapid.Bool().Draw(t.Rapid(), "clean") {
					_ = c.stopTask() // its commit may have been refused
				} else {
					probe.Sometimes("crash with rows uncommitted", len(c.deliveredPrefix()) > len(c.committed()))
					c.worker.Crash()
				}
				c.startTask()
			}
			t.StopFaults()
			time.Sleep(catchUp)
			require.NoError(t, c.stopTask())
			require.NotContains(t, c.deliveries(), 0, "a row was lost")
			require.Equal(t, c.deliveredPrefix(), c.committed())
		},
		mustReach: []string{"produce is refused", "ack is lost", "crash with rows uncommitted"},
	})
}

// While one partition takes no records, commits go on up to the first of them,
// and a stop ends in time.
func TestUndeliverableRow(t *testing.T) {
	check(t, property{
		body: func(t *sim.T, defects defect.Set) {
			refusal := rapid.SampledFrom([]broker.Code{broker.NotEnoughReplicas, broker.TopicAuthorizationFailed}).Draw(t.Rapid(), "refusal")
			var refused atomic.Bool
			c := newConnect(t, defects, func(ctx context.Context, req *kmsg.ProduceRequest, next broker.Handler) (kmsg.Response, error) {
				if req.Topics[0].Partitions[0].Partition == rowsPartitions-1 {
					refused.Store(true)
					return refuseProduce(req, refusal), nil
				}
				return next(ctx, req)
			})
			c.startTask()
			time.Sleep(catchUp)
			fatal := refused.Load() && !broker.Retriable(refusal)
			if c.cfg.CommitInterval < catchUp && !fatal {
				require.Equal(t, c.deliveredPrefix(), c.committed(), "periodic commits stalled")
			}
			err := c.stopTask()
			probe.Sometimes("a prefix ends at an undeliverable row", len(c.deliveredPrefix()) > 0 && slices.Contains(c.deliveries(), 0))
			require.Equal(t, c.deliveredPrefix(), c.committed(), "the stop did not commit the acked prefix")
			if fatal {
				require.ErrorIs(t, err, refusal)
			} else {
				require.NoError(t, err)
			}
		},
		mustReach: []string{"wait timed out", "acks out of order", "a prefix ends at an undeliverable row"},
		catches: []symptom{
			{defects: defect.Set{sourcetask.SharedDeadline}, message: "the stop did not commit the acked prefix"},
		},
	})
}

// A stop ends in time even if the broker answers no write at all.
func TestStopIsBounded(t *testing.T) {
	check(t, property{
		body: func(t *sim.T, defects defect.Set) {
			hangs := time.Now().Add(millis(0, 16).Draw(t.Rapid(), "broker hangs at"))
			c := newConnect(t, defects, func(ctx context.Context, req *kmsg.ProduceRequest, next broker.Handler) (kmsg.Response, error) {
				if time.Now().After(hangs) {
					<-ctx.Done()
				}
				return next(ctx, req)
			})
			c.startTask()
			time.Sleep(millis(0, 20).Draw(t.Rapid(), "uptime"))
			asked := time.Now()
			if err := c.stopTask(); err != nil {
				require.ErrorContains(t, err, "committing offsets")
			}
			probe.Sometimes("wait and commit both time out", time.Since(asked) == 2*flushTimeout)
		},
		mustReach: []string{"wait and commit both time out"},
	})
}
