package disk

import (
	"cmp"
	"errors"
	"io"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/sim"
	"github.com/racelab/racelab/sim/probe"
	"github.com/racelab/racelab/simdisk"
	"github.com/racelab/racelab/simnet"
)

func TestEachFaultFiresOnlyIfAskedFor(t *testing.T) {
	const text = "0123456789"
	// use returns the first thing to go wrong.
	use := func() error {
		f, err := os.Create(data + "/f")
		if err != nil {
			return err
		}
		n, err := syscall.Write(fd(f), []byte(text))
		if err == nil && n < len(text) {
			_, err = syscall.Write(fd(f), []byte(text[n:])) // the reason, if there is one, comes with the next call
			err = cmp.Or(err, io.ErrShortWrite)
		}
		if err != nil {
			return err
		}
		if err := f.Sync(); err != nil {
			return err
		}
		read, err := os.ReadFile(data + "/f")
		if err == nil && string(read) != text {
			err = os.ErrInvalid
		}
		return err
	}
	for fault, want := range map[string]error{
		simdisk.Full: syscall.ENOSPC, simdisk.ReadError: syscall.EIO, simdisk.WriteError: syscall.EIO,
		simdisk.ShortWrite: io.ErrShortWrite, simdisk.FailedSync: syscall.EIO, simdisk.FlippedBit: os.ErrInvalid,
	} {
		t.Run(fault, func(t *testing.T) {
			check(t, func(t *sim.T) {
				simdisk.Mount(t, data, simdisk.Inject(fault))
				err := use()
				probe.Sometimes("it showed", err != nil)
				require.True(t, err == nil || errors.Is(err, want), "%v", err)
			}, sim.Runs(100), sim.MustReach(fault, "it showed"))
		})
	}
	check(t, func(t *sim.T) {
		simdisk.Mount(t, data)
		require.NoError(t, use())
	})
}

func TestTryingAFailedSyncAgainSavesNothing(t *testing.T) {
	f := failureOf(t, func(t *sim.T) {
		simdisk.Mount(t, data, simdisk.Inject(simdisk.FailedSync))
		file := open("f", os.O_CREATE)
		writeAt(file, 0, "text")
		for try := 0; try < 3 && file.Sync() != nil; try++ {
		}
		require.Equal(t, "text", first("f"))
	})
	require.Equal(t, 1, f.Faults)
	require.Contains(t, f.Report, "dropped by the failed sync")
}

func TestLatencyAndCapacity(t *testing.T) {
	check(t, func(t *sim.T) {
		simdisk.Mount(t, data, simdisk.Latency(time.Millisecond, time.Second), simdisk.Capacity(4))
		began := time.Now()
		require.ErrorIs(t, os.WriteFile(data+"/f", []byte("12345"), 0o600), syscall.ENOSPC)
		require.GreaterOrEqual(t, time.Since(began), time.Millisecond)
	}, sim.MustReach(simdisk.Slow, simdisk.Full))
}

func TestAFaultInAMappingIsAVerdict(t *testing.T) {
	f := failureOf(t, func(t *sim.T) {
		simdisk.Mount(t, data)
		mapFile(open("f", os.O_CREATE), 8192, readWrite, syscall.MAP_SHARED)[5000] = 1
	})
	require.Equal(t, sim.Panic, f.Kind)
	require.Contains(t, f.Message, "past the end of its file")
}

func TestChaosStopsANodeBetweenTwoFileCalls(t *testing.T) {
	for _, fault := range []simnet.Fault{simnet.Crashes, simnet.PowerLosses} {
		f := failureOf(t, func(t *sim.T) {
			simdisk.Mount(t, data).Fill("db", filesOf("f=whole"))
			t.Node("db", func() {
				require.Equal(t, "whole", first("f"))
				for range time.Tick(time.Second) {
					put("f", "whole", os.O_TRUNC, true)
				}
			})
			struck := simnet.New(t).Chaos(10*time.Second, simnet.Only(fault))
			require.Equal(t, struck[fault], t.Faults(fault.String()))
			t.Settle()
		})
		require.Contains(t, f.Message, "whole")
		require.Equal(t, 0, f.Preemptions, f.Report)
		require.Equal(t, fault == simnet.PowerLosses, strings.Contains(f.Report, "loses power"), f.Report)
	}
}
