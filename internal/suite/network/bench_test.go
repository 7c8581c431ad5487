package network

import (
	"fmt"
	"net"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/sim"
)

const messageSize = 64

func bounce(conn net.Conn) {
	for buf := make([]byte, messageSize); ; {
		n, err := conn.Read(buf)
		if err == nil {
			_, err = conn.Write(buf[:n])
		}
		if err != nil {
			return
		}
	}
}

func roundTrips(t require.TestingT, conn net.Conn, count int) {
	buf := make([]byte, messageSize)
	for range count {
		_, err := conn.Write(buf)
		for got, n := 0, 0; got < messageSize && err == nil; got += n {
			n, err = conn.Read(buf[got:])
		}
		if err != nil {
			require.NoError(t, err)
		}
	}
}

func perItem(b *testing.B, items int, unit string) {
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*items), unit)
}

func BenchmarkRoundTrip(b *testing.B) {
	const trips = 2000
	b.Run("real", func(b *testing.B) {
		ln, err := net.Listen("tcp", "127.0.0.1:0")
		require.NoError(b, err)
		client := dial(b, ln.Addr().String())
		server, err := ln.Accept()
		require.NoError(b, err)
		go bounce(server)
		for b.Loop() {
			roundTrips(b, client, trips)
		}
		perItem(b, trips, "ns/trip")
		for _, c := range []interface{ Close() error }{ln, client, server} {
			require.NoError(b, c.Close())
		}
	})
	b.Run("simulated", func(b *testing.B) {
		sim.Bench(b, func(t *sim.T) {
			serve(t, "server", bounce)
			roundTrips(t, dial(t, "server:80"), trips)
		}, sim.Base(1))
		perItem(b, trips, "ns/trip")
	})
}

// Each node talks to the next in a ring, all at once. Starting the nodes is counted too.
func BenchmarkMessage(b *testing.B) {
	const messages = 40_000
	for _, size := range []int{10, 100} {
		b.Run(fmt.Sprint(size, "-nodes"), func(b *testing.B) {
			sim.Bench(b, func(t *sim.T) {
				var listening, finished sync.WaitGroup
				listening.Add(size)
				finished.Add(size)
				for i := range size {
					t.Node(fmt.Sprint("n", i), func() {
						ln, err := net.Listen("tcp", ":80")
						require.NoError(t, err)
						listening.Done()
						listening.Wait()
						next := dial(t, fmt.Sprintf("n%d:80", (i+1)%size))
						previous, err := ln.Accept()
						require.NoError(t, err)
						go bounce(previous)
						roundTrips(t, next, messages/2/size)
						finished.Done()
					})
				}
				finished.Wait()
			}, sim.Base(1), sim.MaxSteps(100*messages))
			perItem(b, messages, "ns/message")
		})
	}
}
