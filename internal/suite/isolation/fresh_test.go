package isolation

import (
	"os"
	"runtime/debug"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/sim"
)

var (
	registry = map[int][]byte{}
	journal  = sync.OnceValue(func() chan<- []byte {
		entries := make(chan []byte)
		go func() {
			var kept [][]byte
			for flush := time.Tick(time.Hour); ; {
				select {
				case entry := <-entries:
					kept = append(kept, entry)
				case <-flush:
					kept = kept[:0]
				}
			}
		}()
		return entries
	})
)

// register leaves memory in a variable and with a goroutine.
func register() {
	registry[len(registry)] = make([]byte, 256)
	journal() <- make([]byte, 256)
}

func TestManyRunsWithFreshGlobalsLeaveMemoryFlat(t *testing.T) {
	journal() // so that each process gets a copy of its goroutine and its ticker
	for _, c := range []struct {
		name          string
		percent, runs int
	}{{"GOGC=100", 100, 50_000}, {"GOGC=1", 1, 2000}} {
		t.Run(c.name, func(t *testing.T) {
			if os.Getenv("RACELAB_FULL") == "1" {
				c.runs = 1_000_000
			}
			defer debug.SetGCPercent(debug.SetGCPercent(c.percent))
			t.Run("warm-up", func(t *testing.T) { exploreFreshly(t, 1000) })
			before := settledFootprint()
			var peak footprint
			t.Run("runs", func(t *testing.T) { peak = exploreFreshly(t, c.runs) })
			after := settledFootprint()
			t.Logf("%d runs: before %+v, peak %+v, after %+v", c.runs, before, peak, after)

			require.Less(t, after.bytes-before.bytes, 256<<10)
			require.LessOrEqual(t, after.goroutines, before.goroutines+2)
			require.Greater(t, peak.bytes, before.bytes, "the copy of the variables should show")
			require.Less(t, peak.bytes-before.bytes, 32<<20)
			require.Less(t, peak.goroutines, before.goroutines+100)
		})
	}
	require.Empty(t, registry)
}

// exploreFreshly reads the footprint from within the runs, since no other goroutine moves meanwhile.
func exploreFreshly(t *testing.T, runs int) (peak footprint) {
	const explorations = 10 // each makes a copy, which has to go again
	count := 0
	body := func(t *sim.T) {
		if count++; count%100 == 0 {
			rt.Enter()
			now := currentFootprint()
			peak = footprint{max(peak.bytes, now.bytes), max(peak.goroutines, now.goroutines)}
			rt.Leave()
		}
		tangle(t)
		node := t.Node("a", register)
		register()
		node.Restart()
		t.Settle()
	}
	for i := range explorations {
		share := runs / 100
		if i == 0 {
			share = runs - share*(explorations-1)
		}
		r := sim.Explore(t, body, sim.FreshGlobals(), sim.AllowLeaks(), sim.NoAccessPoints(), sim.Base(uint64(i)), sim.Runs(share), sim.Workers(1))
		require.Nil(t, r.Failure)
		require.Equal(t, share, r.Runs)
	}
	return peak
}
