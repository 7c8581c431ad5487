package redis

import (
	"sync"
	"testing"
	"time"

	"github.com/alicebob/miniredis/v2"
	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/examples/internal/determinism"
	"github.com/racelab/racelab/sim"
	"github.com/racelab/racelab/simnet"
)

// poolAcrossAClose requires that the pool reuses its connections, and drops those that the
// server has closed without failing a command. It tells the two apart by peeking at each socket.
func poolAcrossAClose(t *sim.T) {
	const clients, commands = 3, 4
	simnet.New(t, simnet.Latency(time.Millisecond, 5*time.Millisecond))
	closeAll := make(chan struct{})
	t.Node("redis", func() {
		server := miniredis.NewMiniRedis()
		require.NoError(t, server.StartAddr(":6379"))
		<-closeAll
		server.Close()
		require.NoError(t, server.StartAddr(":6379"))
	})
	t.Settle()

	client := redis.NewClient(&redis.Options{Addr: "redis:6379", PoolSize: clients, MaxRetries: -1})
	count := func() {
		var wg sync.WaitGroup
		for range clients {
			wg.Go(func() {
				for range commands {
					require.NoError(t, client.Incr(t.Context(), "count").Err())
				}
			})
		}
		wg.Wait()
	}
	count()
	require.LessOrEqual(t, int(client.PoolStats().Misses), clients, "healthy connections should be reused")

	close(closeAll)
	time.Sleep(time.Second)
	count()
	require.NotZero(t, client.PoolStats().StaleConns, "the closed connections should have been noticed")
	total, err := client.Get(t.Context(), "count").Int()
	require.NoError(t, err)
	require.Equal(t, 2*clients*commands, total)
	require.NoError(t, client.Close())
}

func TestPool(t *testing.T) {
	sim.Check(t, poolAcrossAClose, sim.FreshGlobals(), sim.Base(1), sim.Runs(60))
}

func TestDeterministic(t *testing.T) { determinism.Check(t, poolAcrossAClose, sim.FreshGlobals()) }
