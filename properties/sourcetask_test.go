package properties

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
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
			c := drawConnect(t, defects, sometimesSlow)
			for _, uptime := range rapid.SliceOfN(millis(2, 16), 1, 2).Draw(t.Rapid(), "bounce after") {
				c.startTask()
				time.Sleep(uptime)
				asked := time.Now()
				require.NoError(t, c.stopTask())
				require.Less(t, time.Since(asked), flushTimeout, "the stop waited in vain")
			}
			c.requireExactlyOnce()
		},
		mustReach: []string{"produce is slow"},
		catches: []symptom{
			{defects: defect.Set{sourcetask.NoDrain}, message: `row \d was delivered [23] times`},
		},
	})
}

// The same holds for a stop that comes just as an ack arrives, with other rows
// still in flight.
func TestBounceAtAnAck(t *testing.T) {
	check(t, property{
		body: func(t *sim.T, defects defect.Set) {
			rows := []row{{table: "orders", partition: 0}, {table: "orders", partition: 1}}
			lag := millis(0, 3).Draw(t.Rapid(), "second partition lags by")
			written := make(chan struct{})
			announce := sync.OnceFunc(func() { close(written) })
			c := newConnect(t, defects, rows, func(ctx context.Context, req *kmsg.ProduceRequest, next broker.Handler) (kmsg.Response, error) {
				defer announce()
				if req.Topics[0].Partitions[0].Partition == 1 {
					time.Sleep(lag)
				}
				return next(ctx, req)
			})
			c.startTask()
			<-written
			time.Sleep(rowsLatency)
			require.NoError(t, c.stopTask())
			c.requireExactlyOnce()
		},
		runs:      500,
		mustReach: []string{"sourcetask: ack during the start of the wait"},
		catches: []symptom{
			{defects: defect.Set{sourcetask.LockFreeLatch}, seed: "lock-free-latch-duplicates", message: `row \d was delivered 2 times`},
		},
	})
}

// Crashes, refusals and lost acks may repeat a row, but lose none.
func TestCrashLosesNothing(t *testing.T) {
	check(t, property{
		body: func(t *sim.T, defects defect.Set) {
			c := drawConnect(t, defects, func(ctx context.Context, req *kmsg.ProduceRequest, next broker.Handler) (kmsg.Response, error) {
				switch {
				case probe.Fault("produce is refused"):
					return refuseProduce(req, broker.NotLeaderOrFollower), nil
				case req.Topics[0].Topic == commitsTopic && probe.Fault("commit is denied"):
					return refuseProduce(req, broker.TopicAuthorizationFailed), nil
				case probe.Fault("ack is lost"):
					_, err := next(ctx, req)
					return nil, errors.Join(err, errors.New("ack is lost"))
				}
				return next(ctx, req)
			})
			c.cfg.RetryBackoff = catchUp / 2
			c.startTask()
			for range rapid.IntRange(0, 3).Draw(t.Rapid(), "restarts") {
				time.Sleep(millis(0, 16).Draw(t.Rapid(), "uptime"))
				if rapid.Bool().Draw(t.Rapid(), "clean") {
					_ = c.stopTask() // its commit may have been refused
				} else {
					probe.Sometimes("crash with rows uncommitted", len(c.deliveredPrefix()) > len(c.committed()))
					c.worker.Crash()
				}
				c.startTask()
			}
			time.Sleep(catchUp / 2)
			t.StopFaults()
			time.Sleep(c.cfg.RetryBackoff + catchUp)
			require.NoError(t, c.stopTask())
			require.NotContains(t, c.deliveries(), 0, "a row was lost")
			require.Equal(t, c.deliveredPrefix(), c.committed())
		},
		mustReach: []string{"produce is refused", "commit is denied", "ack is lost", "crash with rows uncommitted"},
	})
}

// While one partition takes no records, commits go on up to the first of them,
// and a stop ends in time.
func TestUndeliverableRow(t *testing.T) {
	check(t, property{
		body: func(t *sim.T, defects defect.Set) {
			refusal := rapid.SampledFrom([]broker.Code{broker.NotEnoughReplicas, broker.TopicAuthorizationFailed}).Draw(t.Rapid(), "refusal")
			var refused atomic.Bool
			c := drawConnect(t, defects, func(ctx context.Context, req *kmsg.ProduceRequest, next broker.Handler) (kmsg.Response, error) {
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
			if want, got := c.deliveredPrefix(), c.committed(); !maps.Equal(want, got) {
				t.Fatalf("the stop committed %v, not the acked prefix %v", got, want)
			}
			if fatal {
				require.ErrorIs(t, err, refusal)
			} else {
				require.NoError(t, err)
			}
		},
		mustReach: []string{"sourcetask: wait timed out", "sourcetask: acks out of order", "a prefix ends at an undeliverable row"},
		catches: []symptom{
			{defects: defect.Set{sourcetask.SharedDeadline}, message: `the stop committed .*, not the acked prefix`},
		},
	})
}

// A stop ends in time even if the broker answers no write at all.
func TestStopIsBounded(t *testing.T) {
	check(t, property{
		body: func(t *sim.T, defects defect.Set) {
			hangs := time.Now().Add(millis(0, 16).Draw(t.Rapid(), "broker hangs at"))
			c := drawConnect(t, defects, func(ctx context.Context, req *kmsg.ProduceRequest, next broker.Handler) (kmsg.Response, error) {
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
