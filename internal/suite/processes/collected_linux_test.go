package processes

import (
	"os"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/sim"
	"github.com/racelab/racelab/simdisk"
)

func TestTheCollectorMayTakeADroppedFilesLock(t *testing.T) {
	body := func(keep, simulated bool) func(*sim.T) {
		return func(t *sim.T) {
			path := t.TempDir() + "/lock"
			if simulated {
				simdisk.Mount(t, "/data")
				path = "/data/lock"
			}
			lock := func() (*os.File, error) {
				f, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
				require.NoError(t, err)
				return f, syscall.Flock(int(f.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
			}
			held, err := lock()
			if require.NoError(t, err); keep {
				defer func(f *os.File) { require.NoError(t, f.Close()) }(held)
			}
			time.Sleep(time.Hour)
			_, err = lock()
			require.ErrorIs(t, err, syscall.EWOULDBLOCK)
		}
	}
	for _, simulated := range []bool{false, true} {
		require.NotNil(t, sim.Explore(t, body(false, simulated), sim.Base(1), sim.NoShrink()).Failure)
		sim.Check(t, body(true, simulated), sim.Base(1), sim.Runs(40), sim.MustReach("an early collection"))
	}
}
