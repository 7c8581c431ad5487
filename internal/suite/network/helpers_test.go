package network

import (
	"io"
	"net"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/sim"
	"github.com/racelab/racelab/simnet"
)

// check explores body from a fixed base.
func check(t *testing.T, body func(*sim.T), opts ...sim.Option) {
	t.Helper()
	runs := 40
	if os.Getenv("RACELAB_FULL") == "1" {
		runs = 1000
	}
	sim.Check(t, body, append([]sim.Option{sim.Base(1), sim.Runs(runs)}, opts...)...)
}

// failureOf explores a body that must fail.
func failureOf(t *testing.T, body func(*sim.T), opts ...sim.Option) *sim.Failure {
	t.Helper()
	report := sim.Explore(t, body, append([]sim.Option{sim.Base(1), sim.Runs(2000)}, opts...)...)
	require.NotNil(t, report.Failure, "all %d runs passed", report.Runs)
	return report.Failure
}

const hop = 10 * time.Millisecond

// steady makes a network on which every packet takes exactly one hop.
func steady(t *sim.T, opts ...simnet.Option) *simnet.Network {
	return simnet.New(t, append([]simnet.Option{simnet.Latency(hop, hop), simnet.Splits(0)}, opts...)...)
}

// serve starts a node that hands each connection to port 80 to a goroutine, and waits until it listens.
func serve(t *sim.T, host string, handle func(net.Conn)) *sim.Node {
	node := t.Node(host, func() {
		ln, err := net.Listen("tcp", ":80")
		require.NoError(t, err)
		for {
			conn, err := ln.Accept()
			require.NoError(t, err)
			go handle(conn)
		}
	})
	t.Settle()
	return node
}

func echo(conn net.Conn) {
	_, _ = io.Copy(conn, conn)
	_ = conn.Close()
}

func dial(t require.TestingT, address string) *net.TCPConn {
	conn, err := net.Dial("tcp", address)
	require.NoError(t, err)
	return conn.(*net.TCPConn)
}

// pair connects the test's host to a host called "server", and returns both ends.
func pair(t *sim.T, network *simnet.Network) (client, server *net.TCPConn) {
	ln, err := network.Host("server").Listen("tcp", ":0")
	require.NoError(t, err)
	client = dial(t, ln.Addr().String())
	accepted, err := ln.Accept()
	require.NoError(t, err)
	require.NoError(t, ln.Close())
	return client, accepted.(*net.TCPConn)
}

func send(t require.TestingT, conn net.Conn, text string) {
	_, err := conn.Write([]byte(text))
	require.NoError(t, err)
}

func expect(t require.TestingT, conn net.Conn, text string) {
	got := make([]byte, len(text))
	_, err := io.ReadFull(conn, got)
	require.NoError(t, err)
	require.Equal(t, text, string(got))
}

func ping(t require.TestingT, conn net.Conn) {
	send(t, conn, "ping")
	expect(t, conn, "ping")
}

func readError(conn net.Conn) error {
	_, err := conn.Read(make([]byte, 1))
	return err
}

// silent requires that nothing arrives on conn for d.
func silent(t require.TestingT, conn net.Conn, d time.Duration) {
	require.NoError(t, conn.SetReadDeadline(time.Now().Add(d)))
	require.ErrorIs(t, readError(conn), os.ErrDeadlineExceeded)
	require.NoError(t, conn.SetReadDeadline(time.Time{}))
}

func timed(f func()) time.Duration {
	start := time.Now()
	f()
	return time.Since(start)
}
