package netconn

import (
	"errors"
	"fmt"
	"net"
	"os"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/net/nettest"

	"github.com/racelab/racelab/sim"
	"github.com/racelab/racelab/simnet"
)

// TestConn runs x/net's conformance suite as it is. Its subtests are started from
// inside a world, so their goroutines, timers and sockets are simulated, and they
// report to the real *testing.T.
func TestConn(t *testing.T) {
	const cases = 11
	seeds := 3
	if os.Getenv("RACELAB_FULL") == "1" {
		seeds = 100
	}
	for _, host := range []string{simnet.TestHost, "server"} {
		for seed := range seeds {
			t.Run(fmt.Sprintf("to %s, seed %x", host, seed+1), func(outer *testing.T) {
				run := sim.Replay(outer, fmt.Sprintf("%x", seed+1), func(t *sim.T) {
					ln, err := simnet.New(t).Host(host).Listen("tcp", ":80")
					require.NoError(t, err)
					pipes := 0
					nettest.TestConn(outer, func() (c1, c2 net.Conn, stop func(), err error) {
						pipes++
						c1, dialErr := net.Dial("tcp", host+":80")
						c2, err = ln.Accept()
						return c1, c2, func() { _, _ = c1.Close(), c2.Close() }, errors.Join(dialErr, err)
					})
					require.GreaterOrEqual(t, pipes, cases)
				})
				require.Nil(outer, run.Failure)
			})
		}
	}
}
