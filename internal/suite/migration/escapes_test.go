package migration

import (
	"os"
	"os/signal"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/internal/build/rt"
)

// A value that moves to the heap gains plain-memory points, which renumber a stored file's choices.
// So a hook gets copies of its arguments.
func TestThePatchMovesNoArgumentToTheHeap(t *testing.T) {
	if rt.RaceEnabled {
		t.Skip("with the race detector, Go itself moves the bytes to the heap")
	}
	null, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	require.NoError(t, err)
	defer func() { require.NoError(t, null.Close()) }()
	require.Zero(t, testing.AllocsPerRun(100, func() { _, _ = null.Write([]byte{1}) }))
	require.Zero(t, testing.AllocsPerRun(100, func() { signal.Reset(syscall.SIGHUP) }))
}
