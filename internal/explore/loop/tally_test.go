package loop

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/model/protocol"
	"github.com/racelab/racelab/internal/search/searcher"
)

func sketchOf(from, to uint64) (s sketch) {
	for i := from; i < to; i++ {
		s.add(choice.Mix(i))
	}
	return s
}

func TestSketchIsExactWhileSmall(t *testing.T) {
	s := sketchOf(0, 1000)
	s.merge(sketchOf(500, 1500))
	require.Equal(t, 1500, s.count())
}

func TestSketchEstimatesInBoundedMemory(t *testing.T) {
	s := sketchOf(0, 1000)
	s.merge(sketchOf(0, 200_000))
	require.InEpsilon(t, 200_000, s.count(), 0.04)
	require.LessOrEqual(t, len(s.Hashes), sketchSize)
}

func TestShardsCoverEachRunOnce(t *testing.T) {
	const runs, shards = 7*searcher.Batch + 5, 3
	var covered []int
	for index := range shards {
		share := Share{Runs: runs, Shard: protocol.Shard{Index: index, Count: shards}}
		for n := 0; share.NthRun(Stretch{}, n) < runs; n++ {
			require.True(t, share.Has(n/searcher.Batch))
			covered = append(covered, share.NthRun(Stretch{}, n))
		}
	}
	slices.Sort(covered)
	require.Len(t, covered, runs)
	for i, run := range covered {
		require.Equal(t, i, run)
	}
}

func TestOpenTallyIsCountedButNotKept(t *testing.T) {
	var totals Totals
	totals.Add(&Tally{Runs: 3, Discarded: 1, Conditions: map[string]int{"hit": 2, "missed": 0}, Matched: []string{"f"}})
	open := &Tally{Runs: 2, Conditions: map[string]int{"hit": 1}}
	want := protocol.Stats{Runs: 5, Discarded: 1, Conditions: map[string]int{"hit": 3, "missed": 0}}
	require.Equal(t, want, totals.Stats(open))
	require.Equal(t, want, totals.Stats(open))
	require.True(t, totals.Matched("f"))
	require.False(t, totals.Matched("g"))
}
