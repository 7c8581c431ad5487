package broker

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/racelab/racelab/components/internal/wire"
)

const fetchBytes = 1 << 20

// Produce appends records to a partition as one batch, and returns the offset
// of the first. It is not idempotent: a retry may append them twice.
func (c *Client) Produce(ctx context.Context, topic string, partition int32, records ...Record) (int64, error) {
	if len(records) == 0 {
		return 0, fmt.Errorf("produce to %s-%d: no records", topic, partition)
	}
	batch := make([]wire.Record, len(records))
	for i, r := range records {
		batch[i] = wire.Record(r)
	}
	req := kmsg.ProduceRequest{
		Version: 7, Acks: -1, TimeoutMillis: int32(c.cfg.Timeout.Milliseconds()),
		Topics: []kmsg.ProduceRequestTopic{{Topic: topic, Partitions: []kmsg.ProduceRequestTopicPartition{
			{Partition: partition, Records: wire.EncodeBatch(wire.NoProducer, time.Now(), batch)},
		}}},
	}
	resp, err := req.RequestWith(ctx, c)
	if err != nil {
		return 0, err
	}
	if len(resp.Topics) != 1 || len(resp.Topics[0].Partitions) != 1 {
		return 0, mismatch(resp)
	}
	p := resp.Topics[0].Partitions[0]
	return p.BaseOffset, partitionError(resp, topic, partition, p.ErrorCode)
}

// Fetch reads partition i of a topic from offset from[i], for each i, waiting up
// to maxWait for a first record. The result is indexed like from.
func (c *Client) Fetch(ctx context.Context, topic string, from []int64, maxWait time.Duration) ([][]Record, error) {
	wanted := kmsg.FetchRequestTopic{Topic: topic}
	for i, offset := range from {
		p := kmsg.NewFetchRequestTopicPartition()
		p.Partition, p.FetchOffset, p.PartitionMaxBytes = int32(i), offset, fetchBytes
		wanted.Partitions = append(wanted.Partitions, p)
	}
	req := kmsg.NewFetchRequest()
	req.Version, req.ReplicaID, req.Topics = 11, -1, []kmsg.FetchRequestTopic{wanted}
	req.MaxWaitMillis, req.MinBytes, req.MaxBytes = int32(maxWait.Milliseconds()), 1, fetchBytes
	resp, err := req.RequestWith(ctx, c)
	if err != nil {
		return nil, err
	}
	if resp.ErrorCode != 0 {
		return nil, fmt.Errorf("fetch from %s: %w", topic, Code(resp.ErrorCode))
	}
	records := make([][]Record, len(from))
	for _, t := range resp.Topics {
		for _, p := range t.Partitions {
			if t.Topic != topic || p.Partition < 0 || int(p.Partition) >= len(from) {
				return nil, mismatch(resp)
			}
			if err := partitionError(resp, topic, p.Partition, p.ErrorCode); err != nil {
				return nil, err
			}
			if records[p.Partition], err = decodeRecords(p.RecordBatches, from[p.Partition]); err != nil {
				return nil, fmt.Errorf("fetch from %s-%d: %w", topic, p.Partition, err)
			}
		}
	}
	return records, nil
}

// EndOffsets returns the offset that the next record will get in each of a
// topic's first partitions.
func (c *Client) EndOffsets(ctx context.Context, topic string, partitions int32) ([]int64, error) {
	wanted := kmsg.ListOffsetsRequestTopic{Topic: topic}
	for i := range partitions {
		wanted.Partitions = append(wanted.Partitions, kmsg.ListOffsetsRequestTopicPartition{Partition: i, CurrentLeaderEpoch: -1, Timestamp: latestOffset})
	}
	req := kmsg.ListOffsetsRequest{Version: 5, ReplicaID: -1, Topics: []kmsg.ListOffsetsRequestTopic{wanted}}
	resp, err := req.RequestWith(ctx, c)
	if err != nil {
		return nil, err
	}
	ends := slices.Repeat([]int64{-1}, len(wanted.Partitions))
	for _, t := range resp.Topics {
		for _, p := range t.Partitions {
			if t.Topic != topic || p.Partition < 0 || p.Partition >= partitions {
				return nil, mismatch(resp)
			}
			if err := partitionError(resp, topic, p.Partition, p.ErrorCode); err != nil {
				return nil, err
			}
			ends[p.Partition] = p.Offset
		}
	}
	if slices.Contains(ends, -1) {
		return nil, mismatch(resp)
	}
	return ends, nil
}

func partitionError(resp kmsg.Response, topic string, partition int32, code int16) error {
	if code == 0 {
		return nil
	}
	return fmt.Errorf("%s on %s-%d: %w", kmsg.NameForKey(resp.Key()), topic, partition, Code(code))
}

func mismatch(resp kmsg.Response) error {
	return fmt.Errorf("%w: the %s response is not for the partitions requested", wire.ErrMalformed, kmsg.NameForKey(resp.Key()))
}
