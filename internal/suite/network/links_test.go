package network

import (
	"bytes"
	"context"
	"io"
	"math"
	"net"
	"os"
	"slices"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/racelab/racelab/sim"
	"github.com/racelab/racelab/sim/probe"
	"github.com/racelab/racelab/simnet"
)

const me = simnet.TestHost

// Whatever the link does short of breaking, a stream is the bytes written, in order.
func TestStreamSurvivesAnyLink(t *testing.T) {
	check(t, func(t *sim.T) {
		network := simnet.New(t,
			simnet.Buffers(rapid.IntRange(1, 5000).Draw(t.Rapid(), "buffers")),
			simnet.Bandwidth(rapid.SampledFrom([]int{0, 5000}).Draw(t.Rapid(), "bandwidth")),
			simnet.Splits(0.5), simnet.Loss(0.1))
		writes := rapid.SliceOfN(rapid.IntRange(0, 300), 1, 8).Draw(t.Rapid(), "writes")
		client, server := pair(t, network)
		var want []byte
		var workers sync.WaitGroup
		workers.Go(func() {
			network.Chaos(time.Second, simnet.Among("server"), simnet.Only(simnet.Partitions, simnet.Clogs, simnet.Losses))
		})
		workers.Go(func() {
			for i, size := range writes {
				chunk := bytes.Repeat([]byte{byte(i), byte(size), 7}, size)[:size]
				want = append(want, chunk...)
				send(t, client, string(chunk))
				time.Sleep(100 * time.Millisecond)
			}
			require.NoError(t, client.Close())
		})
		got, err := io.ReadAll(server)
		require.NoError(t, err)
		workers.Wait()
		require.Equal(t, string(want), string(got))
	})
}

func TestBlockedWritesDoNotInterleave(t *testing.T) {
	check(t, func(t *sim.T) {
		client, server := pair(t, simnet.New(t, simnet.Buffers(3)))
		go send(t, client, "aaaaaaaaaa")
		go send(t, client, "bbbbbbbbbb")
		got := make([]byte, 20)
		_, err := io.ReadFull(server, got)
		require.NoError(t, err)
		require.Contains(t, []string{"aaaaaaaaaabbbbbbbbbb", "bbbbbbbbbbaaaaaaaaaa"}, string(got))
	})
}

func TestOneReadIsNotOneMessage(t *testing.T) {
	body := func(opts ...simnet.Option) func(*sim.T) {
		return func(t *sim.T) {
			client, server := pair(t, simnet.New(t, opts...))
			send(t, client, "hello")
			n, err := server.Read(make([]byte, 5))
			require.NoError(t, err)
			require.Equal(t, 5, n)
		}
	}
	require.Contains(t, failureOf(t, body()).Report, "write split")
	check(t, body(simnet.Splits(0)))
}

func TestLatency(t *testing.T) {
	check(t, func(t *sim.T) {
		network := steady(t)
		serve(t, "server", echo)
		var conn net.Conn
		require.Equal(t, 2*hop, timed(func() { conn = dial(t, "server:80") }))
		require.Equal(t, 2*hop, timed(func() { ping(t, conn) }))

		network.Link("server", me, simnet.LatencyCurve(func(q float64) time.Duration {
			return time.Duration(math.Pow(100, q) * float64(time.Second))
		}))
		back := timed(func() { ping(t, conn) }) - hop
		require.True(t, back >= time.Second && back <= 100*time.Second, back)
		probe.Sometimes("fast", back < 5*time.Second)
		probe.Sometimes("slow", back > 20*time.Second)
	}, sim.MustReach("fast", "slow"))
}

func TestConnectionsShareBandwidth(t *testing.T) {
	check(t, func(t *sim.T) {
		network := steady(t, simnet.Bandwidth(1000))
		c1, s1 := pair(t, network)
		c2, s2 := pair(t, network)
		text := string(make([]byte, 500))
		require.Equal(t, time.Second+hop, timed(func() {
			send(t, c1, text)
			send(t, c2, text)
			expect(t, s1, text)
			expect(t, s2, text)
		}))
	})
}

func TestBuffersBoundWhatIsUnread(t *testing.T) {
	check(t, func(t *sim.T) {
		client, server := pair(t, steady(t, simnet.Buffers(100)))
		fill := func() int {
			require.NoError(t, client.SetWriteDeadline(time.Now().Add(time.Second)))
			n, err := client.Write(make([]byte, 5000))
			require.ErrorIs(t, err, os.ErrDeadlineExceeded)
			return n
		}
		require.Equal(t, 200, fill())
		expect(t, server, string(make([]byte, 30)))
		require.Equal(t, 30, fill())
		require.NoError(t, server.SetReadBuffer(2100))
		require.Equal(t, 2000, fill())
	})
}

func TestFullBacklogDelaysDials(t *testing.T) {
	check(t, func(t *sim.T) {
		ln, err := steady(t, simnet.Backlog(1)).Host("server").Listen("tcp", ":80")
		require.NoError(t, err)
		dial(t, "server:80")
		_, err = net.DialTimeout("tcp", "server:80", 5*time.Second)
		require.ErrorIs(t, err, context.DeadlineExceeded)
		time.AfterFunc(2500*time.Millisecond, func() { _, _ = ln.Accept() })
		require.Equal(t, 3*time.Second+2*hop, timed(func() { dial(t, "server:80") }))
	})
}

func TestPartition(t *testing.T) {
	check(t, func(t *sim.T) {
		network := steady(t)
		serve(t, "a", echo)
		serve(t, "b", echo)
		across := dial(t, "a:80")
		network.Partition("a", "b")
		serve(t, "late", echo)

		send(t, across, "held")
		silent(t, across, time.Minute)
		within, err := network.Host("a").Dial("tcp", "b:80")
		require.NoError(t, err)
		ping(t, within)
		ping(t, dial(t, "late:80"))
		require.Equal(t, 127*time.Second, timed(func() { _, err = network.Host("late").Dial("tcp", "b:80") }))
		require.ErrorIs(t, err, syscall.ETIMEDOUT)
	})
}

func TestHealDeliversWhatWaited(t *testing.T) {
	check(t, func(t *sim.T) {
		network := steady(t)
		client, server := pair(t, network)
		send(t, client, "on its way ")
		network.Partition("server")
		send(t, client, "and later")
		require.NoError(t, client.Close())
		silent(t, server, time.Minute)
		network.Heal()
		expect(t, server, "on its way and later")
		require.Equal(t, io.EOF, readError(server))
	})
}

func TestCutIsOneWay(t *testing.T) {
	check(t, func(t *sim.T) {
		network := steady(t, simnet.Buffers(4))
		client, server := pair(t, network)
		network.Cut("server", me)
		send(t, server, "down")
		send(t, client, "upup")
		expect(t, server, "upup")
		silent(t, client, time.Second)

		time.AfterFunc(time.Second, network.Heal)
		require.Equal(t, time.Second, timed(func() { send(t, client, "more") }), "no acknowledgement, no room")
		expect(t, client, "down")
	})
}

func TestClogDelaysAndLosesNothing(t *testing.T) {
	check(t, func(t *sim.T) {
		network := steady(t)
		client, server := pair(t, network)
		sender, receiver := udpPair(t, network)
		network.Clog("server", me, time.Hour)
		send(t, client, "stream")
		send(t, sender, "datagram")
		require.Equal(t, time.Hour, timed(func() { expect(t, server, "stream") }))
		expect(t, receiver, "datagram")
	})
}

func TestResetBreaksBothEnds(t *testing.T) {
	check(t, func(t *sim.T) {
		network := steady(t)
		serve(t, "other", echo)
		bystander := dial(t, "other:80")
		client, server := pair(t, network)
		send(t, client, "lost")
		require.Equal(t, 1, network.Reset("server", me))
		require.ErrorIs(t, readError(client), syscall.ECONNRESET)
		require.ErrorIs(t, readError(server), syscall.ECONNRESET)
		require.Zero(t, network.Reset("server", me))
		ping(t, bystander)
	})
}

func TestPartitionTimesConnectionsOut(t *testing.T) {
	for name, c := range map[string]struct {
		keepAlive net.KeepAliveConfig
		write     bool
		after     time.Duration
	}{
		"keep-alive":     {net.KeepAliveConfig{Enable: true, Idle: 10 * time.Second, Interval: 2 * time.Second, Count: 3}, false, 16 * time.Second},
		"retransmission": {net.KeepAliveConfig{}, true, 15 * time.Minute},
	} {
		t.Run(name, func(t *testing.T) {
			check(t, func(t *sim.T) {
				network := steady(t)
				client, _ := pair(t, network)
				require.NoError(t, client.SetKeepAliveConfig(c.keepAlive))
				network.Partition("server")
				if c.write {
					send(t, client, "a")
				}
				require.Equal(t, c.after, timed(func() { require.ErrorIs(t, readError(client), syscall.ETIMEDOUT) }))
			})
		})
	}
}

// Keep-alives must not keep time moving, or this would be reported as a livelock.
func TestWaitingOnEachOtherIsADeadlock(t *testing.T) {
	failure := failureOf(t, func(t *sim.T) {
		serve(t, "server", echo)
		_ = readError(dial(t, "server:80"))
	})
	require.Equal(t, "deadlock", failure.Kind.String())
	require.Contains(t, failure.Report, "network data from server")
}

func udpPair(t *sim.T, network *simnet.Network) (sender, receiver net.Conn) {
	listener, err := network.Host("server").ListenPacket("udp", ":53")
	require.NoError(t, err)
	sender, err = net.Dial("udp", "server:53")
	require.NoError(t, err)
	return sender, listener.(*net.UDPConn)
}

// datagrams sends five numbered datagrams, and returns the numbers that arrive.
func datagrams(t *sim.T, sender, receiver net.Conn) (got []byte) {
	for i := range 5 {
		send(t, sender, string(rune(i)))
	}
	require.NoError(t, receiver.SetReadDeadline(time.Now().Add(time.Second)))
	for buf := make([]byte, 2); ; got = append(got, buf[0]) {
		if _, err := receiver.Read(buf); err != nil {
			return got
		}
	}
}

func TestDatagramFaults(t *testing.T) {
	check(t, func(t *sim.T) {
		network := simnet.New(t)
		sender, receiver := udpPair(t, network)
		got := datagrams(t, sender, receiver)
		require.ElementsMatch(t, []byte{0, 1, 2, 3, 4}, got)
		probe.Sometimes("reordered", !slices.IsSorted(got))

		network.Link(me, "server", simnet.Loss(0.2), simnet.Duplication(0.2))
		got = datagrams(t, sender, receiver)
		distinct := len(slices.Compact(slices.Sorted(slices.Values(got))))
		probe.Sometimes("lost", distinct < 5)
		probe.Sometimes("duplicated", distinct < len(got))

		network.Partition("server")
		require.Empty(t, datagrams(t, sender, receiver))
		network.Heal()
		silent(t, receiver, time.Second)
	}, sim.MustReach("reordered", "lost", "duplicated"))
}

func TestMessagesAreNamedInReports(t *testing.T) {
	failure := failureOf(t, func(t *sim.T) {
		client, server := pair(t, steady(t, simnet.Describe(func(data []byte) string { return "greeting " + string(data[:2]) })))
		send(t, client, "hello")
		expect(t, server, "other")
	})
	require.Contains(t, failure.Report, "test -> server: greeting he (5 bytes)")
}

func TestEndlessWritersLetTimePass(t *testing.T) {
	check(t, func(t *sim.T) {
		client, server := pair(t, simnet.New(t, simnet.Latency(0, 0), simnet.Splits(0)))
		go func() { _, _ = io.Copy(io.Discard, server) }()
		t.Cleanup(func() { _ = server.Close() })
		datagrams, err := net.Dial("udp", "10.9.9.9:53")
		require.NoError(t, err)
		for _, conn := range []net.Conn{client, datagrams} {
			require.NoError(t, conn.SetDeadline(time.Now().Add(20*time.Millisecond)))
			writes := 0
			for err = nil; err == nil; writes++ {
				_, err = conn.Write([]byte{0})
			}
			require.ErrorIs(t, err, os.ErrDeadlineExceeded)
			require.InDelta(t, 2000, writes, 10)
		}
	}, sim.Runs(3))
}
