package shrinking

import (
	"io"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/sim"
	"github.com/racelab/racelab/simnet"
)

// lateRace loses an update only after four clients have made 150 round trips each.
func lateRace(t *sim.T) {
	simnet.New(t)
	t.Node("echo", func() {
		l, err := net.Listen("tcp", ":7")
		require.NoError(t, err)
		for {
			conn, err := l.Accept()
			if err != nil {
				return
			}
			go func() { _, _ = io.Copy(conn, conn) }()
		}
	})
	t.Settle()

	var sent atomic.Int64
	var wg sync.WaitGroup
	for range 4 {
		wg.Go(func() {
			conn, err := net.Dial("tcp", "echo:7")
			require.NoError(t, err)
			defer func() { _ = conn.Close() }()
			message := []byte("ping")
			for range 150 {
				for range 10 {
					sent.Add(1)
				}
				_, err = conn.Write(message)
				require.NoError(t, err)
				_, err = io.ReadFull(conn, message)
				require.NoError(t, err)
			}
		})
	}
	wg.Wait()
	require.Zero(t, increments(3))
}

func TestLongRunOverTheNetwork(t *testing.T) {
	for base := range uint64(bases(1, 5)) {
		raw := saved(t, find(t, base+1, lateRace, sim.NoShrink()))
		require.Greater(t, strings.Count(raw, "\nvalue "), 500, "latencies before shrinking")

		f := find(t, base+1, lateRace)
		require.Equal(t, 1, f.Preemptions)
		require.Less(t, strings.Count(saved(t, f), " ask="), 4, "choices after shrinking")
	}
}
