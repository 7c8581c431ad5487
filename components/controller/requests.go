package controller

import (
	"encoding/binary"
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"
)

const (
	leaderAndISRVersion   = 5
	stopReplicaVersion    = 3
	updateMetadataVersion = 6

	// fullLeaderAndISR is the type of a request that lists all of a broker's replicas.
	fullLeaderAndISR = 1

	// stateVersionTag is a tagged field of our own, which holds the version of the
	// cluster's state that a request was made from. It stands in for Kafka's broker
	// and leader epochs: a request that arrives late must not undo a newer one.
	stateVersionTag = 10_000
)

// requestBatch makes the requests that take one broker from an old state of the
// cluster to a new one, after Kafka's ControllerBrokerRequestBatch.
type requestBatch struct {
	controller int32
	to         registration
	old, new   clusterState
	full       bool // the broker's old state is unknown
}

func (b requestBatch) requests() []kmsg.Request {
	var requests []kmsg.Request
	if req := b.stopReplica(); !b.full && len(req.Topics) > 0 {
		requests = append(requests, req)
	}
	if req := b.leaderAndISR(); b.full || len(req.TopicStates) > 0 {
		requests = append(requests, req)
	}
	return append(requests, b.updateMetadata())
}

func (b requestBatch) stopReplica() *kmsg.StopReplicaRequest {
	req := &kmsg.StopReplicaRequest{
		Version: stopReplicaVersion, ControllerID: b.controller, ControllerEpoch: b.new.Epoch,
		BrokerEpoch: b.to.Session, UnknownTags: b.tags(),
	}
	for _, name := range slices.Sorted(maps.Keys(b.old.Topics)) {
		topic := kmsg.StopReplicaRequestTopic{Topic: name}
		for i, replicas := range b.old.Topics[name] {
			if slices.Contains(replicas, b.to.ID) && !slices.Contains(b.new.replicas(name, i), b.to.ID) {
				topic.PartitionStates = append(topic.PartitionStates, kmsg.StopReplicaRequestTopicPartitionState{Partition: int32(i), Delete: true})
			}
		}
		if len(topic.PartitionStates) > 0 {
			req.Topics = append(req.Topics, topic)
		}
	}
	return req
}

func (b requestBatch) leaderAndISR() *kmsg.LeaderAndISRRequest {
	req := &kmsg.LeaderAndISRRequest{
		Version: leaderAndISRVersion, ControllerID: b.controller, ControllerEpoch: b.new.Epoch,
		BrokerEpoch: b.to.Session, UnknownTags: b.tags(),
	}
	if b.full {
		req.Type = fullLeaderAndISR
	}
	for _, name := range slices.Sorted(maps.Keys(b.new.Topics)) {
		topic := kmsg.LeaderAndISRRequestTopicState{Topic: name}
		for i, replicas := range b.new.Topics[name] {
			isr := b.new.live(replicas)
			changed := !slices.Equal(isr, b.old.live(b.old.replicas(name, i)))
			if slices.Contains(replicas, b.to.ID) && (b.full || changed) {
				topic.PartitionStates = append(topic.PartitionStates, kmsg.LeaderAndISRRequestTopicPartition{
					Partition: int32(i), ControllerEpoch: b.new.Epoch, Leader: leader(isr), ISR: isr, Replicas: replicas,
				})
			}
		}
		if len(topic.PartitionStates) > 0 {
			req.TopicStates = append(req.TopicStates, topic)
		}
	}
	return req
}

// updateMetadata always describes the whole cluster.
func (b requestBatch) updateMetadata() *kmsg.UpdateMetadataRequest {
	req := &kmsg.UpdateMetadataRequest{
		Version: updateMetadataVersion, ControllerID: b.controller, ControllerEpoch: b.new.Epoch,
		BrokerEpoch: b.to.Session, UnknownTags: b.tags(),
	}
	for _, r := range b.new.Brokers {
		const ssl = 1
		req.LiveBrokers = append(req.LiveBrokers, kmsg.UpdateMetadataRequestLiveBroker{ID: r.ID, Endpoints: []kmsg.UpdateMetadataRequestLiveBrokerEndpoint{
			{Host: r.Host, Port: r.Port, ListenerName: "SSL", SecurityProtocol: ssl},
		}})
	}
	for _, name := range slices.Sorted(maps.Keys(b.new.Topics)) {
		topic := kmsg.UpdateMetadataRequestTopicState{Topic: name}
		for i, replicas := range b.new.Topics[name] {
			isr := b.new.live(replicas)
			topic.PartitionStates = append(topic.PartitionStates, kmsg.UpdateMetadataRequestTopicPartition{
				Partition: int32(i), ControllerEpoch: b.new.Epoch, Leader: leader(isr), ISR: isr, Replicas: replicas,
			})
		}
		req.TopicStates = append(req.TopicStates, topic)
	}
	return req
}

func (b requestBatch) tags() kmsg.Tags {
	var tags kmsg.Tags
	tags.Set(stateVersionTag, binary.BigEndian.AppendUint32(nil, uint32(b.new.Version)))
	return tags
}

func stateVersion(tags kmsg.Tags) (version int32) {
	tags.Each(func(key uint32, value []byte) {
		if key == stateVersionTag && len(value) == 4 {
			version = int32(binary.BigEndian.Uint32(value))
		}
	})
	return version
}

// replicas returns a partition's replicas, or nil if it does not exist.
func (s clusterState) replicas(topic string, partition int) []int32 {
	if partition >= len(s.Topics[topic]) {
		return nil
	}
	return s.Topics[topic][partition]
}

func (s clusterState) live(replicas []int32) []int32 {
	return slices.DeleteFunc(slices.Clone(replicas), func(id int32) bool {
		_, registered := s.broker(id)
		return !registered
	})
}

func leader(isr []int32) int32 {
	if len(isr) == 0 {
		return -1
	}
	return isr[0]
}
