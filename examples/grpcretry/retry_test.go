package grpcretry

import (
	"context"
	"net"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/health"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/metadata"
	"pgregory.net/rapid"

	"github.com/racelab/racelab/examples/internal/determinism"
	"github.com/racelab/racelab/sim"
	"github.com/racelab/racelab/sim/probe"
	"github.com/racelab/racelab/simnet"
)

const retryPolicy = `{"methodConfig": [{
	"name": [{}],
	"waitForReady": true,
	"retryPolicy": {
		"maxAttempts": 4, "initialBackoff": "0.1s", "maxBackoff": "1s", "backoffMultiplier": 2,
		"retryableStatusCodes": ["UNAVAILABLE"]
	}
}]}`

func TestRetriesAcrossAPartition(t *testing.T) {
	sim.Check(t, callThroughAPartition, sim.Base(1), sim.Runs(60), sim.MustReach("retry reached the server"))
}

func TestDeterministic(t *testing.T) {
	determinism.Check(t, callThroughAPartition)
}

// BenchmarkGlobals shows what sim.FreshGlobals adds to a run. Fresh goes first,
// so that its runs have to do the libraries' lazy set-up each time.
func BenchmarkGlobals(b *testing.B) {
	b.Run("fresh", func(b *testing.B) { sim.Bench(b, callThroughAPartition, sim.Base(1), sim.FreshGlobals()) })
	b.Run("shared", func(b *testing.B) { sim.Bench(b, callThroughAPartition, sim.Base(1)) })
}

// callThroughAPartition requires that every call succeeds. The partition outlasts
// the keep-alive, so a call in flight fails with its connection and gRPC retries it.
func callThroughAPartition(t *sim.T) {
	const calls, outage = 5, 30 * time.Second
	cutAfter := time.Duration(rapid.IntRange(0, 400).Draw(t.Rapid(), "cut after ms")) * time.Millisecond
	network := simnet.New(t, simnet.Latency(time.Millisecond, 20*time.Millisecond))

	t.Node("server", func() {
		ln, err := net.Listen("tcp", ":443")
		require.NoError(t, err)
		server := grpc.NewServer(grpc.Creds(credentials.NewTLS(simnet.ServerTLS("server"))), grpc.UnaryInterceptor(noteRetries))
		healthpb.RegisterHealthServer(server, health.NewServer())
		require.NoError(t, server.Serve(ln))
	})

	finished := make(chan time.Time, 1)
	t.Node("client", func() {
		conn, err := grpc.NewClient("server:443",
			grpc.WithTransportCredentials(credentials.NewTLS(simnet.ClientTLS())),
			grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: 10 * time.Second, Timeout: 5 * time.Second}),
			grpc.WithDefaultServiceConfig(retryPolicy),
			grpc.WithNoProxy())
		require.NoError(t, err)
		ctx, cancel := context.WithTimeout(context.Background(), 4*outage)
		defer cancel()
		for range calls {
			client, header := healthpb.NewHealthClient(conn), metadata.MD{}
			resp, err := client.Check(ctx, &healthpb.HealthCheckRequest{}, grpc.Header(&header))
			if err != nil && header.Len() > 0 { // gRPC never retries once the response has begun
				resp, err = client.Check(ctx, &healthpb.HealthCheckRequest{})
			}
			require.NoError(t, err)
			require.Equal(t, healthpb.HealthCheckResponse_SERVING, resp.GetStatus())
			time.Sleep(150 * time.Millisecond)
		}
		require.NoError(t, conn.Close())
		finished <- time.Now()
	})

	time.Sleep(cutAfter)
	network.Partition("server")
	time.Sleep(outage)
	healed := time.Now()
	network.Heal()
	require.False(t, (<-finished).Before(healed), "the calls did not meet the partition")
}

func noteRetries(ctx context.Context, req any, _ *grpc.UnaryServerInfo, handler grpc.UnaryHandler) (any, error) {
	probe.Sometimes("retry reached the server", len(metadata.ValueFromIncomingContext(ctx, "grpc-previous-rpc-attempts")) > 0)
	return handler(ctx, req)
}
