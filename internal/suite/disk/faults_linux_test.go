package disk

import (
	"cmp"
	"errors"
	"io"
	"os"
	"slices"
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

func TestAFailedSyncLeavesItsDataInTheCacheOnly(t *testing.T) {
	after := func(then func(f *os.File)) []string {
		return outcomes(t, func(t *sim.T) (seen string) {
			disks := simdisk.Mount(t, data, simdisk.Inject(simdisk.FailedSync))
			disks.Fill("db", filesOf("f=ab"))
			run(t, "db", func() {
				f, other := open("f", 0), open("f", 0)
				if writeAt(f, 0, "A"); f.Sync() == nil {
					t.Skip("the sync did not fail")
				}
				t.StopFaults()
				require.ErrorIs(t, other.Sync(), syscall.EIO, "each open file hears of it")
				then(f)
				require.NoError(t, errors.Join(f.Sync(), other.Sync()))
				seen = first("f")
			}).PowerLoss()
			return seen + " then " + listing(disks, "db")
		})
	}
	require.Equal(t, []string{"Ab then f=ab", "ab then f=ab"}, after(func(*os.File) {}))
	require.Equal(t, []string{"AB then f=AB", "aB then f=aB"}, after(func(f *os.File) { writeAt(f, 1, "B") }), "the page is written whole")
	require.Equal(t, []string{"ab then f=ab"}, after(func(f *os.File) {
		const dontNeed = 4
		_, _, _ = syscall.Syscall6(syscall.SYS_FADVISE64, f.Fd(), 0, 0, dontNeed, 0, 0)
	}))
}

func TestOnlyFallocateReservesRoom(t *testing.T) {
	const size = 64 << 10
	check(t, func(t *sim.T) {
		simdisk.Mount(t, data, simdisk.Capacity(3*size))
		sparse, reserved := open("sparse", os.O_CREATE), open("reserved", os.O_CREATE)
		must(errors.Join(sparse.Truncate(1<<30), syscall.Fallocate(fd(reserved), keepSize, 0, size)))
		n, err := open("filler", os.O_CREATE).Write(make([]byte, 3*size))
		require.Equal(t, 2*size, n)
		require.ErrorIs(t, err, syscall.ENOSPC)
		require.ErrorIs(t, errorOf(sparse.WriteString("x")), syscall.ENOSPC)
		require.NoError(t, errorOf(reserved.Write(make([]byte, size))))
		must(syscall.Fallocate(fd(reserved), keepSize|punchHole, 0, size))
		require.NoError(t, errorOf(sparse.Write(make([]byte, size))))
	}, sim.Runs(2))
}

func TestARestartCanFindAFileDamaged(t *testing.T) {
	for fault, want := range map[string]string{simdisk.TruncatedFile: "^d/ d/f=a?b?$", simdisk.CorruptFile: "^d/ d/f=[^a]", simdisk.MissingFile: "^d/$"} {
		check(t, func(t *sim.T) {
			disks := simdisk.Mount(t, data, simdisk.Inject(fault))
			disks.Fill("db", filesOf("d/f=abc"))
			db := run(t, "db", func() { first("d/f") })
			require.Zero(t, t.Faults(fault))
			db.Restart()
			t.Settle()
			db.PowerLoss()
			if left := listing(disks, "db"); t.Faults(fault) == 0 {
				require.Equal(t, "d/ d/f=abc", left)
			} else {
				require.Regexp(t, want, left)
			}
		}, sim.Runs(200), sim.MustReach(fault))
	}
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

func TestABlackoutStopsEveryNodeAtOnce(t *testing.T) {
	body := func(opts ...simnet.ChaosOption) func(*sim.T) {
		return func(t *sim.T) {
			disks, hosts := simdisk.Mount(t, data), []string{"a", "b", "c"}
			var nodes []*sim.Node
			for _, host := range hosts {
				disks.Fill(host, filesOf("f=old"))
				lives := 0
				nodes = append(nodes, run(t, host, func() {
					if lives++; lives == 1 {
						put("f", "new", 0, false)
					}
				}))
			}
			simnet.Of(t).Chaos(time.Second, opts...)
			for _, node := range nodes {
				require.True(t, node.Up())
			}
			require.True(t, slices.ContainsFunc(hosts, func(host string) bool { return listing(disks, host) == "f=new" }), "no copy is left")
		}
	}
	f := failureOf(t, body(simnet.Only(simnet.Blackouts)))
	require.Contains(t, f.Message, "no copy is left")
	require.Equal(t, 3, countSteps(f, "lost write"), f.Report)

	check(t, func(t *sim.T) {
		simdisk.Mount(t, data)
		t.Node("a", func() {})
		t.Node("b", func() {})
		require.NotContains(t, simnet.Of(t).Chaos(time.Second, simnet.MaxDown(1)), simnet.Blackouts)
	})
}

func TestChaosSlowsADiskOnlyWhileItLasts(t *testing.T) {
	check(t, func(t *sim.T) {
		simdisk.Mount(t, data)
		end := time.Now().Add(time.Second + time.Millisecond)
		t.Node("db", func() {
			for f := open("f", os.O_CREATE); ; time.Sleep(30 * time.Millisecond) {
				began := time.Now()
				must(f.Sync())
				probe.Sometimes("a sync took time", time.Since(began) > time.Microsecond)
				require.False(t, time.Since(began) > time.Microsecond && time.Now().After(end))
			}
		})
		simnet.Of(t).Chaos(time.Second, simnet.Only(simnet.SlowDisks))
		time.Sleep(time.Second)
	}, sim.MustReach(simnet.SlowDisks.String(), "a sync took time"))
}
