package kafka

import (
	"context"
	"net"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/racelab/racelab/components/broker"
	"github.com/racelab/racelab/examples/internal/determinism"
	"github.com/racelab/racelab/sim"
	"github.com/racelab/racelab/simnet"
)

// TestBroker holds the broker's wire code, and its KIP-848 coordinator, to a
// client that was written without them in mind.
func TestBroker(t *testing.T) {
	sim.Check(t, pipelineOnBroker, sim.Base(1), sim.Runs(30), pipelineReaches)
}

func TestBrokerIsDeterministic(t *testing.T) {
	determinism.Check(t, pipelineOnBroker)
}

func pipelineOnBroker(t *sim.T) {
	network := simnet.New(t, simnet.Latency(time.Millisecond, 50*time.Millisecond))
	b := broker.New(broker.Config{
		Topics: map[string]int32{topic: partitions},
		Groups: broker.GroupConfig{HeartbeatInterval: time.Second, SessionTimeout: 45 * time.Second},
	})
	t.Node("kafka", func() {
		ln, err := net.Listen("tcp", ":9092")
		require.NoError(t, err)
		require.NoError(t, b.Serve(context.Background(), ln))
	})
	runPipeline(t, network, "kafka:9092", kgo.ServerSideBalancer())
	require.Len(t, b.GroupMembers(group), consumers)
}
