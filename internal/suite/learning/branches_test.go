package learning

import (
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/racelab/racelab/internal/model/protocol"
	"github.com/racelab/racelab/sim"
)

// knock opens after ten digits, and keeps how far it is in registers alone.
func knock(t *sim.T) {
	digit := func() int { return rapid.IntRange(0, 7).Draw(t.Rapid(), "digit") }
	a, b, c, d, e, f, g, h, i, j := digit(), digit(), digit(), digit(), digit(), digit(), digit(), digit(), digit(), digit()
	if a == 5 && b == 2 && c == 6 && d == 4 && e == 4 && f == 3 && g == 6 && h == 5 && i == 2 && j == 4 {
		t.Fatal("opened")
	}
}

func TestBranchesLeadTheSearch(t *testing.T) {
	search := func() sim.Report {
		return sim.Explore(t, knock, sim.Base(1), sim.Runs(30_000), sim.NoShrink(), sim.Workers(1))
	}
	require.NotNil(t, search().Failure)
	t.Setenv(protocol.EnvSignal, "lines")
	require.Nil(t, search().Failure)
}

// The compiler writes the comparison of such keys, and a map calls that on unequal ones as its random seed decides.
func TestAMapsSeedChangesNoSearch(t *testing.T) {
	type key struct {
		name string
		id   int
	}
	body := func(t *sim.T) {
		seen := map[key]bool{}
		for i := range 6 {
			seen[key{"client", i}] = true
		}
		knock(t)
	}
	var runs []int
	for workers := range 3 {
		runs = append(runs, sim.Explore(t, body, sim.Base(1), sim.Runs(30_000), sim.NoShrink(), sim.Workers(1+workers)).Runs)
	}
	require.Less(t, runs[0], 30_000)
	require.Equal(t, []int{runs[0], runs[0], runs[0]}, runs)
}
