package network

import (
	"net"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/sim"
	"github.com/racelab/racelab/simnet"
)

func TestLookups(t *testing.T) {
	check(t, func(t *sim.T) {
		network := simnet.New(t)
		down := serve(t, "a", echo)
		serve(t, "b", echo)
		network.Alias("service", "a", "b")

		addrs, err := net.LookupHost("service")
		require.NoError(t, err)
		require.Equal(t, []string{"10.0.0.2", "10.0.0.3"}, addrs)
		names, err := net.LookupAddr("10.0.0.3")
		require.NoError(t, err)
		require.Equal(t, []string{"b"}, names)
		down.Crash()
		require.Equal(t, "10.0.0.3:80", dial(t, "service:80").RemoteAddr().String(), "the dialer tries each address")

		network.Alias("service")
		_, dialErr := net.Dial("tcp", "service:80")
		_, txtErr := net.LookupTXT("a")
		_, _, srvErr := net.LookupSRV("", "", "a")
		for _, err := range []error{dialErr, txtErr, srvErr} {
			var dns *net.DNSError
			require.ErrorAs(t, err, &dns)
			require.True(t, dns.IsNotFound)
		}
	}, sim.Runs(5))
}

func TestWildcardsAndIPv6Loopback(t *testing.T) {
	check(t, func(t *sim.T) {
		both, err := net.Listen("tcp", ":80")
		require.NoError(t, err)
		_, err = net.Listen("tcp4", ":81")
		require.NoError(t, err)
		for _, address := range []string{both.Addr().String(), ":80", "[::1]:80", "localhost:80", "test:80", "127.0.0.1:81"} {
			dial(t, address)
		}
		_, err = net.Dial("tcp", "[::1]:81")
		require.ErrorIs(t, err, syscall.ECONNREFUSED)
		_, err = net.Listen("tcp", "127.0.0.1:80")
		require.ErrorIs(t, err, syscall.EADDRINUSE)
	}, sim.Runs(2))
}

// The real listener is the test's own, and the world must not see it.
func TestWorldsOpenNoRealSocket(t *testing.T) {
	real, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer func() { require.NoError(t, real.Close()) }()
	address := real.Addr().String()

	var leftOver net.Listener
	check(t, func(t *sim.T) {
		_, err := net.Dial("tcp", address)
		require.ErrorIs(t, err, syscall.ECONNREFUSED)
		leftOver, err = net.Listen("tcp", address)
		require.NoError(t, err)
	}, sim.Runs(3), sim.Workers(1))

	require.NoError(t, real.(*net.TCPListener).SetDeadline(time.Now().Add(10*time.Millisecond)))
	_, err = real.Accept()
	require.ErrorContains(t, err, "timeout")
	_, err = leftOver.Accept()
	require.ErrorIs(t, err, net.ErrClosed, "a socket ends with its run")
}

func TestHostsMayBeNamedBeforeTheyStart(t *testing.T) {
	check(t, func(t *sim.T) {
		network := steady(t)
		network.Partition("server")
		connected := make(chan time.Duration)
		t.Node("client", func() { connected <- timed(func() { dial(t, "server:80") }) })
		serve(t, "server", echo)
		time.AfterFunc(time.Minute, network.Heal)
		require.Greater(t, <-connected, time.Minute)
	})
}
