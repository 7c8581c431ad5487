package loop

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/model/protocol"
	"github.com/racelab/racelab/internal/search/searcher"

	"github.com/racelab/racelab/internal/model/trace"
)

// seen returns what a new loop would tell of these hashes, each of which it meets twice.
func seen(from, to uint64) (sightings Sightings) {
	var s sketch
	for i := 2 * from; i < 2*to; i++ {
		if hash := choice.Mix(i / 2); s.add(hash) {
			sightings.Hashes = append(sightings.Hashes, hash)
		}
	}
	sightings.Level = s.level
	return sightings
}

func TestSketchIsExactWhileSmall(t *testing.T) {
	var s sketch
	s.merge(seen(0, 1000))
	s.merge(seen(500, 1500))
	require.Equal(t, 1500, s.count())
}

func TestSketchEstimatesInBoundedMemory(t *testing.T) {
	var s sketch
	s.merge(seen(0, 1000))
	s.merge(seen(0, 200_000))
	s.merge(seen(150_000, 250_000))
	require.InEpsilon(t, 250_000, s.count(), 0.04)
	require.LessOrEqual(t, len(s.slots), 2*sketchSize)
}

func TestShardsCoverEachRunOnce(t *testing.T) {
	const runs, shards = 7*searcher.Batch + 5, 3
	var covered []int
	for index := range shards {
		share := Share{Runs: runs, Shard: protocol.Shard{Index: index, Count: shards}}
		before := len(covered)
		for n := 0; share.NthRun(Stretch{}, n) < runs; n++ {
			require.True(t, share.Has(n/searcher.Batch))
			covered = append(covered, share.NthRun(Stretch{}, n))
		}
		require.Equal(t, len(covered)-before, share.Size())
	}
	slices.Sort(covered)
	require.Len(t, covered, runs)
	for i, run := range covered {
		require.Equal(t, i, run)
	}
}

func TestOpenTallyIsCountedButNotKept(t *testing.T) {
	var totals Totals
	totals.Add(&Tally{Runs: 3, Discarded: 1, Conditions: trace.Conditions{"hit": {Runs: 2}, "missed": {Runs: 0}}, Matched: []string{"f"}, Endings: map[string]int{"panic": 1}})
	open := &Tally{Runs: 2, Conditions: trace.Conditions{"hit": {Runs: 1}}}
	want := protocol.Stats{Runs: 5, Discarded: 1, Conditions: map[string]int{"hit": 3, "missed": 0}, Endings: map[string]int{"panic": 1}}
	require.Equal(t, want, totals.Stats(open))
	require.Equal(t, want, totals.Stats(open))
	require.True(t, totals.Matched("f"))
	require.False(t, totals.Matched("g"))
}
