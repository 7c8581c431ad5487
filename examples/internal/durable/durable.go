// Package durable checks that a storage engine keeps what it has acknowledged, through losses of power.
package durable

import (
	"fmt"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/examples/internal/determinism"
	"github.com/racelab/racelab/sim"
	"github.com/racelab/racelab/sim/probe"
	"github.com/racelab/racelab/simdisk"
	"github.com/racelab/racelab/simnet"
)

// Dir is where the disk is mounted.
const Dir = "/data"

// Store is an engine that has been opened in Dir.
type Store struct {
	Put func(key, value string) error
	Get func(key string) (string, error) // "" if there is no such key
}

// Engine opens a store. Without sync, it should be told not to wait for the disk.
type Engine func(t *sim.T, sync bool) Store

// Body writes to one node for a while, under crashes and power losses. Each start checks all that was acknowledged.
func Body(open Engine, sync bool, opts ...simdisk.Option) func(*sim.T) {
	value := func(i int) string { return strings.Repeat(fmt.Sprint(i%10), 100+i%4*900) }
	return func(t *sim.T) {
		disks := simdisk.Mount(t, Dir, opts...)
		acknowledged, checked := 0, false
		db := t.Node("db", func() {
			store := open(t, sync)
			for i := range acknowledged {
				got, err := store.Get(fmt.Sprint("key", i))
				require.NoError(t, err)
				require.True(t, got == value(i), "key%d was acknowledged, and is lost", i)
			}
			probe.Sometimes("it recovered some writes", acknowledged > 0)
			for checked = true; ; time.Sleep(time.Second) {
				require.NoError(t, store.Put(fmt.Sprint("key", acknowledged), value(acknowledged)))
				acknowledged++
			}
		})
		time.Sleep(time.Millisecond) // few engines promise to survive a power loss while they first make their files
		simnet.New(t).Chaos(8*time.Second, simnet.Only(simnet.Crashes, simnet.PowerLosses), simnet.Every(2*time.Second))
		disks.PowerLoss(db)
		checked = false
		db.Restart()
		t.Eventually("the store has recovered", time.Minute, func() bool { return checked })
	}
}

// SyncDir makes the names in Dir durable.
func SyncDir(t *sim.T) {
	dir, err := os.Open(Dir)
	require.NoError(t, err)
	require.NoError(t, dir.Sync())
	require.NoError(t, dir.Close())
}

// NeedDisks skips a test where there are none.
func NeedDisks(t testing.TB) {
	if runtime.GOOS != "linux" {
		t.Skip("simdisk needs Linux")
	}
}

// Check requires that an engine keeps its writes, that it is caught when it does not sync, and that its runs repeat.
func Check(t *testing.T, open Engine, opts ...simdisk.Option) {
	NeedDisks(t)
	t.Run("keeps every acknowledged write", func(t *testing.T) {
		runs := 60
		if os.Getenv("RACELAB_FULL") == "1" {
			runs = 3000
		}
		sim.Check(t, Body(open, true, opts...), sim.FreshGlobals(), sim.Base(1), sim.Runs(runs),
			sim.MustReach("it recovered some writes", simdisk.PowerLoss))
	})
	t.Run("is caught without syncing", func(t *testing.T) {
		f := sim.Explore(t, Body(open, false, opts...), sim.FreshGlobals(), sim.Base(1), sim.ShrinkTime(2*time.Second)).Failure
		require.NotNil(t, f)
		t.Log(f.Report)
		require.Contains(t, f.Report, "db loses power")
	})
	t.Run("is deterministic", func(t *testing.T) { determinism.Check(t, Body(open, true, opts...), sim.FreshGlobals()) })
}
