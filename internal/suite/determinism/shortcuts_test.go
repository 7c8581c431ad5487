package determinism

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/internal/build/patch"
	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/build/twin"
)

// make test-shortcuts would prove nothing if a cache gave it the same binary both ways.
func TestHashesComeFromTheBuildThatWasAskedFor(t *testing.T) {
	require.NoError(t, twin.Err())
	asked, err := patch.Shortcuts()
	require.NoError(t, err)
	require.Equal(t, asked, rt.Shortcuts)
}
