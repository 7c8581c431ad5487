package confirm

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/internal/explore/loop"
	"github.com/racelab/racelab/internal/model/protocol"
)

func TestPreludesGoFromShortToLong(t *testing.T) {
	require.Equal(t, []protocol.Prelude{{}}, preludes(nil))
	require.Equal(t, []protocol.Prelude{{}, {Seeds: []uint64{1}}}, preludes([]uint64{1}))
	require.Equal(t, []protocol.Prelude{{}, {Seeds: []uint64{2}}, {Seeds: []uint64{1, 2}}}, preludes([]uint64{1, 2}))
	require.Len(t, preludes(make([]uint64, loop.MaxHistory)), 2, "a history that was cut off is not tried")
}
