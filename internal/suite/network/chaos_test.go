package network

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/sim"
	"github.com/racelab/racelab/sim/probe"
	"github.com/racelab/racelab/simdisk"
	"github.com/racelab/racelab/simnet"
)

var allFaults = []simnet.Fault{
	simnet.Partitions, simnet.Clogs, simnet.Resets, simnet.Losses, simnet.Crashes, simnet.Pauses, simnet.ClockFaults,
	simnet.PowerLosses, simnet.Slowdowns, simnet.FailedLookups,
}

// watched is a node that notices each kind of fault by its effect.
type watched struct{ starts, awake atomic.Int64 }

func (w *watched) run(t *sim.T, peer string) {
	probe.Sometimes("restarted", w.starts.Add(1) > 1)
	ln, err := net.Listen("tcp", ":80")
	require.NoError(t, err)
	go func() {
		for {
			conn, err := ln.Accept()
			require.NoError(t, err)
			go echo(conn)
		}
	}()
	go func() {
		for ; ; time.Sleep(time.Second) {
			conn, err := net.Dial("tcp", peer+":80")
			for ; err == nil; time.Sleep(time.Second) {
				took := timed(func() {
					if _, err = conn.Write([]byte{1}); err == nil {
						err = readError(conn)
					}
				})
				probe.Sometimes("delayed", took > 3*hop)
				probe.Sometimes("broken", err != nil)
			}
		}
	}()
	go func() {
		for ; ; time.Sleep(time.Second) {
			_, err := net.LookupHost(peer)
			var failure *net.DNSError
			probe.Sometimes("unresolved", errors.As(err, &failure) && failure.IsTemporary)
			_, err = net.LookupHost("localhost")
			require.NoError(t, err)
		}
	}()
	for {
		before := time.Now()
		time.Sleep(time.Second)
		probe.Sometimes("overslept", time.Since(before) > 1100*time.Millisecond)
		now := time.Now()
		probe.Sometimes("jumped", now.Round(0).Sub(before) != now.Sub(before))
		w.awake.Add(1)
	}
}

func ring(t *sim.T, size int) []watched {
	nodes := make([]watched, size)
	for i := range nodes {
		t.Node(fmt.Sprint("n", i), func() { nodes[i].run(t, fmt.Sprint("n", (i+1)%size)) })
	}
	return nodes
}

func TestEachFaultIsFeltAndUndone(t *testing.T) {
	effects := []string{"delayed", "delayed", "broken", "delayed", "restarted", "overslept", "jumped", "restarted", "overslept", "unresolved"}
	for i, fault := range allFaults {
		t.Run(fault.String(), func(t *testing.T) {
			check(t, func(t *sim.T) {
				network := steady(t)
				ring(t, 3)
				var struck map[simnet.Fault]int
				require.Equal(t, 20*time.Second, timed(func() { struck = network.Chaos(20*time.Second, simnet.Only(fault)) }).Truncate(time.Millisecond))
				require.Equal(t, struck[fault], t.Faults(fault.String()))
				delete(struck, fault)
				require.Empty(t, struck)

				t.Settle()
				for _, host := range []string{"n0", "n1", "n2"} {
					require.Equal(t, 4*hop, timed(func() { ping(t, dial(t, host+":80")) }))
				}
			}, sim.MustReach(fault.String(), effects[i]))
		})
	}
}

func TestAPassNamesTheFaultsThatNeverStruck(t *testing.T) {
	unconnected := func(t *sim.T) {
		t.Node("idle", func() {})
		probe.Sometimes("pause", false) // a probe is no fault of Chaos, whatever its name
		simnet.Of(t).Chaos(time.Second, simnet.Only(simnet.Crashes, simnet.Resets))
	}
	for _, workers := range []int{1, 2} {
		r := sim.Explore(t, unconnected, sim.Base(1), sim.Runs(300), sim.Workers(workers), sim.WithoutFaults("crash"))
		require.Contains(t, r.Summary, "; never struck: reset; off: ")
		require.Positive(t, r.Reached["crash"])
		require.NotContains(t, r.Summary, `fault "crash"`)
		require.Contains(t, strings.Join(r.Notes, "\n"), `sim.WithoutFaults("crash") does not limit Chaos`)
	}

	failure := failureOf(t, unconnected, sim.Runs(20), sim.MustReach(simnet.Resets.String()))
	require.Equal(t, sim.Unreached, failure.Kind)
}

func TestOfReturnsTheNetworkThatNewConfigures(t *testing.T) {
	check(t, func(t *sim.T) {
		early := simnet.Of(t)
		steady(t)
		ring(t, 2)
		t.Settle()
		require.Equal(t, 4*hop, timed(func() { ping(t, dial(t, "n0:80")) }))

		early.Partition("n0")
		_, err := net.DialTimeout("tcp", "n0:80", time.Second)
		require.Error(t, err)
		simnet.Of(t).Heal()
		require.Equal(t, 4*hop, timed(func() { ping(t, dial(t, "n0:80")) }))
	})
}

func TestChaosKeepsToItsLimits(t *testing.T) {
	check(t, func(t *sim.T) {
		network := steady(t)
		nodes := ring(t, 4)
		network.Partition("n3")
		go network.Chaos(20*time.Second, simnet.Among("n0", "n1", "n2"), simnet.MaxDown(2), simnet.Only(simnet.Crashes))
		for range 20 {
			down := make(chan bool, 3)
			for _, host := range []string{"n0", "n1", "n2"} {
				go func() {
					_, err := net.Dial("tcp", host+":80")
					down <- err != nil
				}()
			}
			count := 0
			for range 3 {
				if <-down {
					count++
				}
			}
			require.LessOrEqual(t, count, 2)
			probe.Sometimes("two down", count == 2)
			time.Sleep(time.Second)
		}
		require.EqualValues(t, 1, nodes[3].starts.Load())
		_, err := net.DialTimeout("tcp", "n3:80", time.Second)
		require.Error(t, err, "the test's own partition stays")
	}, sim.MustReach("two down"), sim.Runs(100))
}

func TestChaosShrinksToTheOneFaultThatMatters(t *testing.T) {
	body := func(t *sim.T) {
		network := simnet.New(t)
		nodes := ring(t, 3)
		network.Chaos(10 * time.Second)
		t.Settle()
		require.EqualValues(t, 1, nodes[1].starts.Load())
	}
	failure := failureOf(t, body)
	require.Equal(t, 1, failure.Faults, failure.Report)
	require.Regexp(t, `crash.*n1|n1.*crash`, failure.Report)
	require.NotNil(t, sim.Replay(t, failure.Seed, body).Failure)
}

// The crash must land between two steps, whose time depends on every other fault.
func TestAFaultInAWindowIsAimedAnewWhenTheOthersGo(t *testing.T) {
	body := func(t *sim.T) {
		network := simnet.New(t)
		ring(t, 3)
		var promised, kept atomic.Int32
		t.Node("db", func() {
			for promised.Load() == kept.Load() {
				for range 20 {
					if c, err := net.DialTimeout("tcp", "n1:80", 50*time.Millisecond); err == nil {
						_ = c.Close()
					}
				}
				time.Sleep(rand.N(100 * time.Millisecond))
				promised.Add(1)
				kept.Add(1)
			}
		})
		network.Chaos(3 * time.Second)
		t.Settle()
		require.Equal(t, promised.Load(), kept.Load())
	}
	failure := failureOf(t, body)
	require.LessOrEqual(t, failure.Preemptions+failure.Faults, 2, failure.Report)
}

func TestALinkFailsBetweenTwoStepsOfTheTest(t *testing.T) {
	failure := failureOf(t, func(t *sim.T) {
		serve(t, "server", echo)
		var broken atomic.Bool
		conn := dial(t, "server:80")
		go func() { broken.Store(readError(conn) != nil) }()
		go func() {
			for range 10 {
				time.Sleep(97 * time.Millisecond)
				wasBroken := broken.Load()
				require.Equal(t, wasBroken, broken.Load(), "it broke in between")
			}
		}()
		simnet.Of(t).Chaos(time.Second, simnet.Only(simnet.Resets))
		time.Sleep(time.Second)
		require.NoError(t, conn.Close())
	}, sim.Runs(5000))
	require.Contains(t, failure.Message, "in between")
	require.Equal(t, 1, failure.Faults, failure.Report)
}

func TestATimerFiresWithinOneGoroutinesWork(t *testing.T) {
	failure := failureOf(t, func(t *sim.T) {
		t.Node("db", func() {
			var index, applied atomic.Int32
			go func() {
				for range time.Tick(100 * time.Millisecond) {
					require.Equal(t, index.Load(), applied.Load(), "half an entry was saved")
				}
			}()
			time.Sleep(time.Millisecond)
			for ; ; time.Sleep(50 * time.Millisecond) {
				index.Add(1)
				applied.Add(1)
			}
		})
		simnet.Of(t).Chaos(5*time.Second, simnet.Only(simnet.Slowdowns))
	})
	require.Equal(t, 1, failure.Faults, failure.Report)
	require.Contains(t, failure.Report, "slow goroutine")
}

func TestCrashesSpreadOverTimeAndLines(t *testing.T) {
	const period, runs = 10 * time.Second, 400
	var crashed, inRareLines int
	var byQuarter [4]int
	check(t, func(t *sim.T) {
		var hot, rare atomic.Int32
		var lastSeen time.Duration
		start, lives := time.Now(), 0
		t.Node("db", func() {
			if lives++; lives > 1 {
				return
			}
			for i := 1; ; i++ {
				time.Sleep(20 * time.Millisecond)
				lastSeen = time.Since(start)
				hot.Add(1)
				if i%100 == 0 {
					rare.Add(1)
					rare.Add(-1)
				}
			}
		})
		simnet.Of(t).Chaos(period, simnet.Only(simnet.Crashes))
		if t.Settle(); lives > 1 {
			crashed++
			byQuarter[min(4*lastSeen/period, 3)]++
			inRareLines += int(rare.Load())
		}
	}, sim.Runs(runs))
	require.Greater(t, crashed, runs/5)
	for _, count := range byQuarter {
		require.True(t, count > crashed/20 && count < crashed*2/3, byQuarter)
	}
	require.Greater(t, inRareLines, crashed/20, "by its share of the steps, one crash in 200 would come there")
}

func TestCrashesFavourALockUnderWhichFilesAreWritten(t *testing.T) {
	struckBefore := map[string]int{}
	body := func(t *sim.T) {
		simdisk.Mount(t, "/data")
		var plain, guard sync.Mutex
		var busy atomic.Int32
		next, lives := "", 0
		t.Node("db", func() {
			for lives++; lives == 1; time.Sleep(50 * time.Millisecond) {
				busy.Add(1)
				busy.Add(1)
				busy.Add(1)
				next = "plain"
				plain.Lock()
				next = ""
				plain.Unlock()
				next = "guard"
				guard.Lock()
				next = ""
				require.NoError(t, os.WriteFile("/data/log", nil, 0o600))
				guard.Unlock()
			}
		})
		simnet.Of(t).Chaos(time.Second, simnet.Only(simnet.Crashes))
		if t.Settle(); lives > 1 {
			struckBefore[next]++
		}
	}
	for base := range uint64(8) { // a search's first batch repeats no run
		check(t, body, sim.Base(base+1), sim.Runs(256))
	}
	require.Greater(t, struckBefore["guard"], 2*max(struckBefore["plain"], 5), struckBefore)
}

func TestReadingsOfAClockDifferOnlyUnderChaos(t *testing.T) {
	check(t, func(t *sim.T) {
		duringChaos := make(chan time.Duration, 1)
		t.Node("db", func() {
			start := time.Now()
			time.Sleep(time.Millisecond)
			require.GreaterOrEqual(t, time.Since(start), time.Millisecond)
			duringChaos <- time.Since(time.Now())
		})
		simnet.Of(t).Chaos(time.Second, simnet.Only(simnet.Partitions))
		require.Positive(t, <-duringChaos)
		require.Zero(t, time.Since(time.Now()))
	})
}

func TestChaosIsDeterministic(t *testing.T) {
	body := func(t *sim.T) {
		network := simnet.New(t)
		ring(t, 3)
		network.Chaos(10 * time.Second)
	}
	hashes := map[string]bool{}
	for seed := range 30 {
		run := sim.Replay(t, fmt.Sprint(seed+1), body)
		require.Nil(t, run.Failure)
		require.Equal(t, run.Hash, sim.Replay(t, fmt.Sprint(seed+1), body).Hash)
		hashes[run.Hash] = true
	}
	require.Len(t, hashes, 30)
}
