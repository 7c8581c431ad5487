// Package learning tests the search's feedback.
package learning

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/racelab/racelab/internal/model/protocol"
	"github.com/racelab/racelab/sim"
	"github.com/racelab/racelab/sim/probe"
)

// guess counts how many digits of a code are drawn in a row. One run in 4^n gets n.
func guess(t *sim.T, length int) (right int) {
	for right < length && rapid.IntRange(0, 3).Draw(t.Rapid(), "digit") == 1+right%3 {
		right++
	}
	probe.Maximize("digits", int64(right))
	return right
}

func combination(t *sim.T) {
	if guess(t, 14) == 14 {
		t.Fatal("opened")
	}
}

func hunt(t *testing.T, opts ...sim.Option) sim.Report {
	return sim.Explore(t, combination, append(opts, sim.Base(1), sim.Runs(30_000), sim.NoShrink())...)
}

func TestMaximizeLeadsTheSearch(t *testing.T) {
	t.Setenv(protocol.EnvSignal, "none")
	require.Nil(t, hunt(t).Failure)

	t.Setenv(protocol.EnvSignal, "probes")
	f := hunt(t).Failure
	require.NotNil(t, f)
	require.NotNil(t, sim.Replay(t, f.Seed, combination).Failure)
}

func TestABaseRepeatsASearchOnAnyNumberOfWorkers(t *testing.T) {
	const rare = 600
	body := func(t *sim.T) {
		if guess(t, 60) == 60 && rapid.Uint64().Draw(t.Rapid(), "luck")%rare == rare-1 {
			t.Fatal("opened")
		}
	}
	search := func(workers int) sim.Report {
		return sim.Explore(t, body, sim.Base(1), sim.Runs(400_000), sim.NoShrink(), sim.Workers(workers))
	}
	alone, shared := search(1), search(3)
	require.NotNil(t, alone.Failure)
	require.NotNil(t, shared.Failure)
	require.Greater(t, alone.Runs, 4*256, "batches must have learnt from each other")
	require.Equal(t, alone.Failure.ShrunkSeed, strings.Replace(shared.Failure.ShrunkSeed, "call 1\n", "", 1))
}
