package runner

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/internal/explore/settings"
	"github.com/racelab/racelab/internal/model/protocol"
)

func TestImitateTakesAFilesSettingsAndGivesThemBack(t *testing.T) {
	own := protocol.Identity{Test: "TestA"}
	r := New(Program{}, &settings.Settings{}, own, "")

	restore := r.Imitate(protocol.Identity{Stalls: time.Second})
	require.Equal(t, time.Second, r.Identity().Stalls)
	require.Equal(t, time.Second, r.config.Stalls)

	restore()
	require.Equal(t, own, r.Identity())
	require.Zero(t, r.config.Stalls)
}

func TestRapidStepsMakeUpForShort(t *testing.T) {
	require.Equal(t, 15, equivalentSteps(protocol.Identity{RapidSteps: 30, Short: true}, false))
	require.Equal(t, 60, equivalentSteps(protocol.Identity{RapidSteps: 30}, true))
	require.Equal(t, 30, equivalentSteps(protocol.Identity{RapidSteps: 30, Short: true}, true))
}
