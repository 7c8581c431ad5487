package shrinking

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/racelab/racelab/components/sourcetask"
	"github.com/racelab/racelab/sim"
)

func TestDrainLatchTakesTwoPreemptionsAtMost(t *testing.T) {
	for base := range uint64(bases(2, 20)) {
		f := find(t, base+1, func(t *sim.T) {
			records := sourcetask.NewSubmitted(sourcetask.LockFreeLatch)
			for offset := range rapid.Int64Range(1, 4).Draw(t.Rapid(), "records") {
				go records.Submit("orders", offset).Ack()
			}
			if records.AwaitAll(t.Context(), time.Second) {
				require.Zero(t, records.InFlight(), "drained with records in flight")
			}
		})
		t.Logf("base %d: %d preemptions", base+1, f.Preemptions)
		require.LessOrEqual(t, f.Preemptions, 2)
		require.Contains(t, f.Report, "records = 2")
	}
}
