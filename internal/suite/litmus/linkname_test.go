package litmus

import (
	"testing"
	_ "unsafe" // for linkname

	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/sim"
)

//go:linkname fastrand runtime.fastrand
func fastrand() uint32

//go:linkname fastrandn runtime.fastrandn
func fastrandn(uint32) uint32

//go:linkname cheaprand runtime.cheaprand
func cheaprand() uint32

//go:linkname cheaprandn runtime.cheaprandn
func cheaprandn(uint32) uint32

func TestTheRuntimesOwnGeneratorsFollowTheSeed(t *testing.T) {
	draw := func(seed string) (drawn [4]uint32) {
		sim.Replay(t, seed, func(*sim.T) { drawn = [...]uint32{fastrand(), fastrandn(1 << 30), cheaprand(), cheaprandn(1 << 30)} })
		return drawn
	}
	first, other := draw("0000000000000001"), draw("0000000000000002")
	require.Equal(t, first, draw("0000000000000001"))
	for i := range first {
		require.NotEqual(t, first[i], other[i])
	}
}
