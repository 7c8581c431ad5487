package network

import (
	"io"
	"net"
	"os"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/clock"
	"github.com/racelab/racelab/sim"
	"github.com/racelab/racelab/sim/probe"
)

func TestCrashEndsEverythingAtOnce(t *testing.T) {
	check(t, func(t *sim.T) {
		var starts, ticks, afterlife atomic.Int32
		node := t.Node("a", func() {
			starts.Add(1)
			defer afterlife.Add(1)
			time.AfterFunc(5*time.Second, func() { afterlife.Add(1) })
			go func() {
				for range time.Tick(time.Second) {
					ticks.Add(1)
				}
			}()
			select {}
		})
		time.Sleep(2500 * time.Millisecond)
		node.Crash()
		time.Sleep(time.Minute)
		require.Equal(t, []int32{1, 2, 0}, []int32{starts.Load(), ticks.Load(), afterlife.Load()})

		node.Restart()
		time.Sleep(1500 * time.Millisecond)
		require.Equal(t, []int32{2, 3, 0}, []int32{starts.Load(), ticks.Load(), afterlife.Load()})
	})
}

// Libraries guard their globals with locks, which real processes would not share.
func TestCrashFreesALibrarysLock(t *testing.T) {
	check(t, func(t *sim.T) {
		var global sync.Mutex
		node := t.Node("a", func() {
			global.Lock()
			select {}
		})
		t.Settle()
		node.Crash()
		global.Lock()
		defer global.Unlock()
	})
}

func TestCrashClosesConnections(t *testing.T) {
	check(t, func(t *sim.T) {
		steady(t)
		node := serve(t, "server", func(conn net.Conn) { send(t, conn, "last words") })
		orderly, unread := dial(t, "server:80"), dial(t, "server:80")
		send(t, unread, "never read")
		time.Sleep(time.Second)
		node.Crash()
		require.Equal(t, hop, timed(func() {
			text, err := io.ReadAll(orderly)
			require.NoError(t, err)
			require.Equal(t, "last words", string(text))
			_, err = io.ReadAll(unread)
			require.ErrorIs(t, err, syscall.ECONNRESET)
		}))
	})
}

func TestPowerLossLeavesPeersHalfOpen(t *testing.T) {
	check(t, func(t *sim.T) {
		steady(t)
		node := serve(t, "server", echo)
		quiet, probing := dial(t, "server:80"), dial(t, "server:80")
		require.NoError(t, quiet.SetKeepAlive(false))
		node.PowerLoss()

		require.Equal(t, 15*time.Second, timed(func() { require.ErrorIs(t, readError(probing), syscall.ECONNRESET) }))
		_, err := net.Dial("tcp", "server:80")
		require.ErrorIs(t, err, syscall.ECONNREFUSED)

		node.Restart()
		silent(t, quiet, time.Hour)
		ping(t, dial(t, "server:80"))
		send(t, quiet, "anyone?")
		require.ErrorIs(t, readError(quiet), syscall.ECONNRESET)
	})
}

func TestPowerLossDuringAPartitionLosesUnsentBytes(t *testing.T) {
	check(t, func(t *sim.T) {
		network := steady(t)
		node := serve(t, "server", func(conn net.Conn) {
			time.Sleep(time.Second)
			send(t, conn, "too late")
		})
		conn := dial(t, "server:80")
		network.Partition("server")
		time.Sleep(2 * time.Second)
		node.PowerLoss()
		network.Heal()
		require.ErrorIs(t, readError(conn), syscall.ECONNRESET)
	})
}

func TestCrashUnblocksAWriter(t *testing.T) {
	check(t, func(t *sim.T) {
		node := serve(t, "server", func(net.Conn) {})
		time.AfterFunc(time.Second, node.Crash)
		require.ErrorIs(t, flood(dial(t, "server:80")), syscall.ECONNRESET)
	}, sim.Runs(5))
}

func TestPausedNodesKernelGoesOn(t *testing.T) {
	check(t, func(t *sim.T) {
		node := serve(t, "server", echo)
		node.Pause()
		conn := dial(t, "server:80")
		send(t, conn, "buffered")
		silent(t, conn, time.Hour)
		node.Resume()
		expect(t, conn, "buffered")
	})
}

func TestReaderOfAStoppedNodeIsNoLeak(t *testing.T) {
	check(t, func(t *sim.T) {
		serve(t, "server", echo)
		conn := dial(t, "server:80")
		require.NoError(t, conn.SetKeepAlive(false))
		go func() { _, _ = io.Copy(io.Discard, conn) }()
	})
}

// remote starts a node, and returns a function that runs code on it.
func remote(t *sim.T, name string) (*sim.Node, func(func())) {
	calls, done := make(chan func()), make(chan struct{})
	node := t.Node(name, func() {
		for f := range calls {
			f()
			done <- struct{}{}
		}
	})
	return node, func(f func()) {
		calls <- f
		<-done
	}
}

func TestSkewAndJumpMoveOnlyTheWallClock(t *testing.T) {
	check(t, func(t *sim.T) {
		node, on := remote(t, "a")
		var before, after time.Time
		clock.Of(node).Skew(time.Hour)
		on(func() { before = time.Now() })
		require.Equal(t, time.Hour, time.Until(before.Round(0)))

		time.AfterFunc(time.Second, func() { clock.Of(node).Jump(-3 * time.Hour) })
		require.Equal(t, time.Minute, timed(func() {
			on(func() {
				time.Sleep(time.Minute)
				after = time.Now()
			})
		}))
		require.Equal(t, time.Minute, after.Sub(before), "monotonic")
		require.Equal(t, time.Minute-3*time.Hour, after.Round(0).Sub(before), "wall")

		node.Crash()
		node.Restart()
		on(func() { after = time.Now() })
		require.Equal(t, -2*time.Hour, time.Until(after.Round(0)), "the clock belongs to the machine")
	})
}

func TestDriftScalesTimersAndDeadlines(t *testing.T) {
	check(t, func(t *sim.T) {
		node, on := remote(t, "a")
		serve(t, "server", echo)
		var conn net.Conn
		on(func() { conn = dial(t, "server:80") })
		clock.Of(node).Drift(0.25)
		for _, wait := range []func(){
			func() { time.Sleep(10 * time.Second) },
			func() { <-time.After(10 * time.Second) },
			func() { silent(t, conn, 10*time.Second) },
		} {
			var own time.Duration
			actual := timed(func() { on(func() { own = timed(wait) }) })
			require.InDelta(t, 8*time.Second, actual, float64(time.Microsecond))
			require.InDelta(t, 10*time.Second, own, float64(time.Microsecond))
			require.GreaterOrEqual(t, own, 10*time.Second)
		}
	})
}

func TestMonotonicTimeNeverFalls(t *testing.T) {
	check(t, func(t *sim.T) {
		node := t.Node("a", func() {
			for last := time.Now(); ; time.Sleep(300 * time.Millisecond) {
				now := time.Now()
				require.GreaterOrEqual(t, now.Sub(last), time.Duration(0))
				probe.Sometimes("the wall clock fell", now.Round(0).Before(last))
				last = now
			}
		})
		for _, gain := range []float64{3, -0.9, 0, -0.5} {
			time.Sleep(time.Second)
			clock.Of(node).Drift(gain)
			clock.Of(node).Jump(-time.Hour)
		}
	}, sim.MustReach("the wall clock fell"))
}

func TestStallsLetATimeoutWin(t *testing.T) {
	body := func(t *sim.T) {
		done := make(chan struct{})
		timeout := time.After(time.Second)
		go close(done)
		select {
		case <-done:
		case <-timeout:
			t.Fatal("timed out")
		}
	}
	check(t, body, sim.Runs(300))
	check(t, body, sim.Runs(300), clock.Stalls(999*time.Millisecond))
	require.Contains(t, failureOf(t, body, clock.Stalls(time.Second)).Message, "timed out")
}

func TestEachNodeIsAHost(t *testing.T) {
	check(t, func(t *sim.T) {
		serve(t, "DB-1", echo)
		_, on := remote(t, "web")
		on(func() {
			name, err := os.Hostname()
			require.NoError(t, err)
			require.Equal(t, "web", name)
			addrs, err := net.InterfaceAddrs()
			require.NoError(t, err)
			require.Equal(t, "10.0.0.3/8", addrs[2].String(), "after the two of loopback")

			conn := dial(t, "db-1.:http")
			require.Equal(t, "10.0.0.3:32768 10.0.0.2:80", conn.LocalAddr().String()+" "+conn.RemoteAddr().String())
			_, err = net.Dial("tcp", "localhost:80")
			require.ErrorIs(t, err, syscall.ECONNREFUSED, "loopback is the host's own")
			_, err = net.Listen("tcp", "db-1:81")
			require.ErrorIs(t, err, syscall.EADDRNOTAVAIL)
		})
	}, sim.Runs(5))
}
