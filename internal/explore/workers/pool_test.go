package workers

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestStretchesGrowTowardsTheirTime(t *testing.T) {
	require.Equal(t, 4, nextSize(1, 0))
	require.InDelta(t, 20, nextSize(10, stretchTime/2), 1)
	require.InDelta(t, 5, nextSize(10, 2*stretchTime), 1)
}
