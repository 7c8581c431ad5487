package kafka

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/racelab/racelab/sim"
	"github.com/racelab/racelab/sim/probe"
	"github.com/racelab/racelab/simnet"
)

const (
	topic      = "orders"
	group      = "billing"
	partitions = 3
	producers  = 2
	consumers  = 2
	records    = 9 // from each producer
	// chaosTime is shorter than a session, so no consumer is fenced. One that was
	// could not commit, and Kafka would rightly deliver its last records again.
	chaosTime = 8 * time.Second
)

var pipelineReaches = sim.MustReach("connection reset", "network partitioned", "partitions handed over", "both consumers got records")

// A delivery is one record as a consumer got it.
type delivery struct {
	consumer string
	*kgo.Record
}

// runPipeline has idempotent producers feed a consumer group through chaos. Each
// record must arrive once, and in its producer's order within its partition.
func runPipeline(t *sim.T, network *simnet.Network, bootstrap string, groupOptions ...kgo.Opt) {
	var hosts []string
	start := func(host string, main func(host string)) {
		hosts = append(hosts, host)
		t.Node(host, func() { main(host) })
	}
	deliveries := make(chan delivery, 2*producers*records)
	for i := range producers {
		start(fmt.Sprint("producer-", i), func(host string) { produce(t, host, bootstrap) })
	}
	for i := range consumers {
		start(fmt.Sprint("consumer-", i), func(host string) {
			time.Sleep(time.Duration(i) * chaosTime / 4) // a late joiner forces a rebalance
			consume(t, host, bootstrap, groupOptions, deliveries)
		})
	}

	faults := network.Chaos(chaosTime, simnet.Among(hosts...), simnet.Only(simnet.Partitions, simnet.Clogs, simnet.Resets, simnet.Pauses))
	probe.Sometimes("connection reset", faults[simnet.Resets] > 0)
	probe.Sometimes("network partitioned", faults[simnet.Partitions] > 0)

	var got []delivery
	// Once all has come, listen a little longer for a duplicate.
	for patience := time.Minute; ; {
		select {
		case d := <-deliveries:
			if got = append(got, d); len(got) == producers*records {
				patience = 5 * time.Second
			}
		case <-time.After(patience):
			requireEachOnceInOrder(t, got)
			return
		}
	}
}

func requireEachOnceInOrder(t *sim.T, got []delivery) {
	probe.Sometimes("both consumers got records", slices.ContainsFunc(got, func(d delivery) bool { return d.consumer != got[0].consumer }))
	sent, delivered := make(map[string][]int), make(map[string][]int)
	stream := func(producer string, partition int32) string {
		return fmt.Sprint(producer, " to partition ", partition)
	}
	for p := range producers {
		for i := range records {
			key := stream(fmt.Sprint("producer-", p), int32(i%partitions))
			sent[key] = append(sent[key], i)
		}
	}
	for _, d := range got {
		key := stream(string(d.Key), d.Partition)
		delivered[key] = append(delivered[key], int(d.Value[0]))
	}
	require.Equal(t, sent, delivered)
}

func produce(t *sim.T, host, bootstrap string) {
	client, err := kgo.NewClient(kgo.SeedBrokers(bootstrap), kgo.RecordPartitioner(kgo.ManualPartitioner()))
	require.NoError(t, err)
	for i := range records {
		record := &kgo.Record{Topic: topic, Partition: int32(i % partitions), Key: []byte(host), Value: []byte{byte(i)}}
		client.Produce(context.Background(), record, func(_ *kgo.Record, err error) { require.NoError(t, err) })
		time.Sleep(chaosTime / records)
	}
	require.NoError(t, client.Flush(context.Background()))
	client.Close()
}

func consume(t *sim.T, host, bootstrap string, groupOptions []kgo.Opt, deliveries chan<- delivery) {
	client, err := kgo.NewClient(append([]kgo.Opt{
		kgo.SeedBrokers(bootstrap), kgo.ConsumeTopics(topic), kgo.ConsumerGroup(group),
		kgo.HeartbeatInterval(time.Second), kgo.DisableAutoCommit(), kgo.BlockRebalanceOnPoll(),
		kgo.OnPartitionsRevoked(func(ctx context.Context, client *kgo.Client, revoked map[string][]int32) {
			if len(revoked[topic]) > 0 {
				probe.Sometimes("partitions handed over", true)
				require.NoError(t, client.CommitUncommittedOffsets(ctx))
			}
		}),
	}, groupOptions...)...)
	require.NoError(t, err)
	for {
		fetches := client.PollFetches(context.Background())
		fetches.EachError(func(_ string, _ int32, err error) { t.Logf("%s: %v", host, err) })
		fetches.EachRecord(func(record *kgo.Record) { deliveries <- delivery{host, record} })
		client.AllowRebalance()
	}
}
