package broker

import (
	"context"
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"
)

type topicPartition struct {
	topic     string
	partition int32
}

type committedOffset struct {
	offset      int64
	leaderEpoch int32
	metadata    *string
}

// maxOffsetMetadata is Kafka's default for offset.metadata.max.bytes.
const maxOffsetMetadata = 4096

// Committed returns a group's committed offset for a partition, if it has one.
func (b *Broker) Committed(group, topic string, partition int32) (offset int64, ok bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	c, ok := b.committed[group][topicPartition{topic, partition}]
	return c.offset, ok
}

// commitOffsets stores the offsets, unless a coordinator has a refusal for them.
func (b *Broker) commitOffsets(req *kmsg.OffsetCommitRequest, refusal Code) *kmsg.OffsetCommitResponse {
	b.mu.Lock()
	defer b.mu.Unlock()
	resp := kmsg.NewPtrOffsetCommitResponse()
	for _, t := range req.Topics {
		topic := kmsg.OffsetCommitResponseTopic{Topic: t.Topic}
		for _, p := range t.Partitions {
			code := refusal
			if code == None && b.partition(t.Topic, p.Partition) == nil {
				code = UnknownTopicOrPartition
			}
			if code == None && p.Metadata != nil && len(*p.Metadata) > maxOffsetMetadata {
				code = OffsetMetadataTooLarge
			}
			if code == None {
				if b.committed[req.Group] == nil {
					b.committed[req.Group] = make(map[topicPartition]committedOffset)
				}
				b.committed[req.Group][topicPartition{t.Topic, p.Partition}] = committedOffset{p.Offset, p.LeaderEpoch, p.Metadata}
			}
			topic.Partitions = append(topic.Partitions, kmsg.OffsetCommitResponseTopicPartition{Partition: p.Partition, ErrorCode: int16(code)})
		}
		resp.Topics = append(resp.Topics, topic)
	}
	return resp
}

func (b *Broker) offsetFetch(_ context.Context, req *kmsg.OffsetFetchRequest) (kmsg.Response, error) {
	resp := kmsg.NewPtrOffsetFetchResponse()
	if req.Version >= 8 {
		for _, g := range req.Groups {
			answer := kmsg.OffsetFetchResponseGroup{Group: g.Group, ErrorCode: int16(b.coordinator.refuseFetch(g))}
			if answer.ErrorCode == 0 {
				answer.Topics = b.groupOffsets(g.Group, g.Topics)
			}
			resp.Groups = append(resp.Groups, answer)
		}
		return resp, nil
	}
	// Older versions carry one group, in types of their own.
	var wanted []kmsg.OffsetFetchRequestGroupTopic
	if req.Topics != nil {
		wanted = make([]kmsg.OffsetFetchRequestGroupTopic, len(req.Topics))
	}
	for i, t := range req.Topics {
		wanted[i] = kmsg.OffsetFetchRequestGroupTopic{Topic: t.Topic, Partitions: t.Partitions}
	}
	for _, t := range b.groupOffsets(req.Group, wanted) {
		topic := kmsg.OffsetFetchResponseTopic{Topic: t.Topic}
		for _, p := range t.Partitions {
			topic.Partitions = append(topic.Partitions, kmsg.OffsetFetchResponseTopicPartition(p))
		}
		resp.Topics = append(resp.Topics, topic)
	}
	return resp, nil
}

// groupOffsets looks up the wanted partitions; nil wants all that are committed.
func (b *Broker) groupOffsets(group string, wanted []kmsg.OffsetFetchRequestGroupTopic) []kmsg.OffsetFetchResponseGroupTopic {
	b.mu.Lock()
	defer b.mu.Unlock()
	if wanted == nil {
		byTopic := make(map[string][]int32)
		for tp := range b.committed[group] {
			byTopic[tp.topic] = append(byTopic[tp.topic], tp.partition)
		}
		for _, name := range slices.Sorted(maps.Keys(byTopic)) {
			slices.Sort(byTopic[name])
			wanted = append(wanted, kmsg.OffsetFetchRequestGroupTopic{Topic: name, Partitions: byTopic[name]})
		}
	}
	var topics []kmsg.OffsetFetchResponseGroupTopic
	for _, t := range wanted {
		topic := kmsg.OffsetFetchResponseGroupTopic{Topic: t.Topic}
		for _, p := range t.Partitions {
			c, ok := b.committed[group][topicPartition{t.Topic, p}]
			if !ok {
				c = committedOffset{offset: -1, leaderEpoch: -1}
			}
			topic.Partitions = append(topic.Partitions, kmsg.OffsetFetchResponseGroupTopicPartition{
				Partition: p, Offset: c.offset, LeaderEpoch: c.leaderEpoch, Metadata: c.metadata,
			})
		}
		topics = append(topics, topic)
	}
	return topics
}
