package sim_test

import (
	"expvar"

	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/sim"
)

// A second expvar of one name would panic, but each node has a registry of its own in each run.
func ExampleFreshGlobals() {
	sim.Check(t, func(t *sim.T) {
		serve := func() {
			starts := expvar.NewInt("starts")
			starts.Add(1)
			require.EqualValues(t, 1, starts.Value())
		}
		t.Node("a", serve)
		t.Node("b", serve).Restart()
		t.Settle()
	}, sim.FreshGlobals())
}
