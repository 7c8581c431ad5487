package globals

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/sim"
)

const manyNames = 500 // enough for a table that the allocator gives pages of its own

var names = func() map[string]string {
	all := map[string]string{}
	for i := range manyNames {
		all[strconv.Itoa(i)] = strconv.Itoa(-i)
	}
	return all
}()

func TestALargeMapIsFresh(t *testing.T) {
	check(t, func(t *sim.T) {
		require.Len(t, names, manyNames)
		for i := range manyNames {
			require.Equal(t, strconv.Itoa(-i), names[strconv.Itoa(i)])
			delete(names, strconv.Itoa(i))
		}
	}, sim.Runs(10))
	require.Len(t, names, manyNames)
}
