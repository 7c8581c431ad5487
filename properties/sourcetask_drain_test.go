package properties

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/racelab/racelab/components/defect"
	"github.com/racelab/racelab/components/sourcetask"
	"github.com/racelab/racelab/sim"
)

// The wait returns true only when every record is acked.
func TestDrain(t *testing.T) {
	check(t, property{
		body: func(t *sim.T, defects defect.Set) {
			n := rapid.IntRange(1, 4).Draw(t.Rapid(), "records")
			records := sourcetask.NewSubmitted(defects...)
			for offset := range int64(n) {
				go records.Submit("orders", offset).Ack()
			}
			if records.AwaitAll(t.Context(), time.Second) {
				require.Zero(t, records.InFlight(), "drained with records in flight")
			}
		},
		runs:      2000,
		mustReach: []string{"sourcetask: ack during the start of the wait"},
		catches: []symptom{
			{defects: defect.Set{sourcetask.LockFreeLatch}, message: "drained with records in flight"},
		},
	})
}

// The wait ends at the last ack, the timeout or the cancellation, whichever is
// first, and says which.
func TestDrainIsPrompt(t *testing.T) {
	const timeout = 3 * time.Second
	seconds := rapid.SampledFrom([]time.Duration{0, time.Second, 2 * time.Second, 3 * time.Second, 4 * time.Second})
	check(t, property{
		body: func(t *sim.T, defects defect.Set) {
			ackAfter := rapid.SliceOfN(seconds, 0, 3).Draw(t.Rapid(), "ack after")
			cancelAfter := 4*time.Second - seconds.Draw(t.Rapid(), "cancel early by")
			ctx, cancel := context.WithTimeout(t.Context(), cancelAfter)
			defer cancel()
			records := sourcetask.NewSubmitted(defects...)
			var lastAck time.Duration
			for offset, delay := range ackAfter {
				time.AfterFunc(delay, records.Submit("orders", int64(offset)).Ack)
				lastAck = max(lastAck, delay)
			}

			start := time.Now()
			drained := records.AwaitAll(ctx, timeout)
			giveUp := min(timeout, cancelAfter)
			require.LessOrEqual(t, time.Since(start), min(lastAck, giveUp), "the wait outlasted its reason")
			if !drained {
				require.Equal(t, giveUp, time.Since(start), "the wait gave up early")
			}
			if time.Since(start) == giveUp && lastAck > giveUp && !slices.Contains(ackAfter, giveUp) {
				require.False(t, drained, "a wait that ran out returned true")
			}
		},
		runs:      2000,
		mustReach: []string{"sourcetask: ack during the start of the wait", "sourcetask: wait timed out", "sourcetask: wait cancelled"},
		catches: []symptom{
			{defects: defect.Set{sourcetask.LockFreeLatch}, seed: "lock-free-latch-missed-ack", message: "the wait outlasted its reason"},
		},
	})
}

// What is committable is the end of each partition's acked prefix, whatever the
// order of the acks.
func TestCommittableIsTheAckedPrefix(t *testing.T) {
	type entry struct {
		offset  int64
		receipt *sourcetask.Receipt
		acked   bool
	}
	partitions := rapid.SampledFrom([]string{"orders", "refunds"})
	check(t, property{
		body: func(t *sim.T, defects defect.Set) {
			records := sourcetask.NewSubmitted(defects...)
			model := make(map[string][]*entry)
			var all []*entry
			t.Rapid().Repeat(map[string]func(*rapid.T){
				"submit": func(rt *rapid.T) {
					partition, offset := partitions.Draw(rt, "partition"), int64(len(all))
					e := &entry{offset: offset, receipt: records.Submit(partition, offset)}
					model[partition], all = append(model[partition], e), append(all, e)
				},
				"ack": func(rt *rapid.T) {
					if len(all) > 0 {
						e := all[rapid.IntRange(0, len(all)-1).Draw(rt, "record")]
						e.acked = true
						go e.receipt.Ack()
					}
				},
				"": func(*rapid.T) {
					prefix, inFlight := sourcetask.Offsets{}, 0
					for partition, entries := range model {
						unacked := 0
						for _, e := range entries {
							if !e.acked {
								unacked++
							} else if unacked == 0 {
								prefix[partition] = e.offset
							}
						}
						inFlight += unacked
					}
					for partition, offset := range records.Committable() {
						end, ok := prefix[partition]
						require.True(t, ok && offset <= end, "%s@%d passes an unacked record", partition, offset)
					}
					t.Settle()
					require.Equal(t, prefix, records.Committable())
					require.Equal(t, inFlight, records.InFlight())
				},
			})

			// The last commit follows the wait at once, and must see every ack.
			ends := sourcetask.Offsets{}
			for partition, entries := range model {
				ends[partition] = entries[len(entries)-1].offset
			}
			for _, e := range all {
				go e.receipt.Ack()
			}
			require.True(t, records.AwaitAll(t.Context(), time.Second))
			require.Equal(t, ends, records.Committable(), "drained, yet not all is committable")
		},
		mustReach: []string{"sourcetask: acks out of order"},
	})
}
