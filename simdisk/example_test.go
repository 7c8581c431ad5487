package simdisk_test

import (
	"io/fs"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/sim"
	"github.com/racelab/racelab/simdisk"
)

var t *testing.T // the examples are the bodies of tests

// The setting is lost in some runs unless the file and its folder are both synced.
func ExampleMount() {
	sim.Check(t, func(t *sim.T) {
		disks := simdisk.Mount(t, "/data")
		db := t.Node("db", func() {
			require.NoError(t, os.WriteFile("/data/setting", []byte("on"), 0o600))
			for _, path := range []string{"/data/setting", "/data"} {
				f, err := os.Open(path)
				require.NoError(t, err)
				require.NoError(t, f.Sync())
			}
		})
		t.Settle()
		disks.PowerLoss(db)

		setting, err := fs.ReadFile(disks.Snapshot("db"), "setting")
		require.NoError(t, err)
		require.Equal(t, "on", string(setting))
	}, sim.MustReach(simdisk.PowerLoss))
}
