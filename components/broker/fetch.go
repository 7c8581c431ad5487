package broker

import (
	"context"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// Timestamps with a special meaning in ListOffsets.
const (
	latestOffset   = -1
	earliestOffset = -2
)

// fetch waits until there are MinBytes to return or MaxWaitMillis have passed.
func (b *Broker) fetch(ctx context.Context, req *kmsg.FetchRequest) (kmsg.Response, error) {
	resp, appended := b.tryFetch(req)
	if appended == nil || req.MaxWaitMillis <= 0 {
		return resp, nil
	}
	maxWait := time.NewTimer(time.Duration(req.MaxWaitMillis) * time.Millisecond)
	defer maxWait.Stop()
	for appended != nil {
		select {
		case <-appended:
			resp, appended = b.tryFetch(req)
		case <-maxWait.C:
			return resp, nil
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	return resp, nil
}

// tryFetch answers from the logs as they are. If the answer is too small, it
// also returns a channel that the next append closes.
func (b *Broker) tryFetch(req *kmsg.FetchRequest) (*kmsg.FetchResponse, <-chan struct{}) {
	b.mu.Lock()
	defer b.mu.Unlock()
	resp := kmsg.NewPtrFetchResponse()
	size, failed := 0, false
	for _, t := range req.Topics {
		topic := kmsg.FetchResponseTopic{Topic: t.Topic}
		for _, p := range t.Partitions {
			out := kmsg.NewFetchResponseTopicPartition()
			out.Partition = p.Partition
			switch log := b.partition(t.Topic, p.Partition); {
			case log == nil:
				out.ErrorCode, failed = int16(UnknownTopicOrPartition), true
			case p.FetchOffset < 0 || p.FetchOffset > log.end:
				out.ErrorCode, failed = int16(OffsetOutOfRange), true
			default:
				out.HighWatermark, out.LastStableOffset, out.LogStartOffset = log.end, log.end, 0
				out.RecordBatches = log.read(p.FetchOffset, min(int(p.PartitionMaxBytes), int(req.MaxBytes)-size), size == 0)
				size += len(out.RecordBatches)
			}
			topic.Partitions = append(topic.Partitions, out)
		}
		resp.Topics = append(resp.Topics, topic)
	}
	if failed || size >= int(req.MinBytes) {
		return resp, nil
	}
	if b.appended == nil {
		b.appended = make(chan struct{})
	}
	return resp, b.appended
}

func (b *Broker) listOffsets(_ context.Context, req *kmsg.ListOffsetsRequest) (kmsg.Response, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	resp := kmsg.NewPtrListOffsetsResponse()
	for _, t := range req.Topics {
		topic := kmsg.ListOffsetsResponseTopic{Topic: t.Topic}
		for _, p := range t.Partitions {
			out := kmsg.NewListOffsetsResponseTopicPartition()
			out.Partition = p.Partition
			switch log := b.partition(t.Topic, p.Partition); {
			case log == nil:
				out.ErrorCode = int16(UnknownTopicOrPartition)
			case p.Timestamp == latestOffset:
				out.Offset = log.end
			case p.Timestamp == earliestOffset:
				out.Offset = 0
			case p.Timestamp < 0:
				out.ErrorCode = int16(UnsupportedVersion)
			default:
				out.Offset, out.Timestamp = log.offsetAt(p.Timestamp)
			}
			topic.Partitions = append(topic.Partitions, out)
		}
		resp.Topics = append(resp.Topics, topic)
	}
	return resp, nil
}
