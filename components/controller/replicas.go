package controller

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"sync"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/racelab/racelab/components/broker"
	"github.com/racelab/racelab/sim/probe"
)

// replicaManager holds what controllers have told a broker.
type replicaManager struct {
	log *slog.Logger

	mu       sync.Mutex
	epoch    int32 // the newest controller epoch seen
	version  int32 // the newest state version seen
	metadata Metadata
	leaders  map[Partition]int32 // of this broker's own replicas
}

// apply runs change, unless the request comes from a deposed controller or from
// a connection that the controller has given up on.
func (m *replicaManager) apply(epoch int32, tags kmsg.Tags, change func()) (code int16) {
	m.mu.Lock()
	defer m.mu.Unlock()
	version := stateVersion(tags)
	probe.Sometimes("controller: a deposed controller is fenced", epoch < m.epoch)
	if epoch < m.epoch || version < m.version {
		return int16(broker.StaleControllerEpoch)
	}
	m.epoch, m.version = epoch, version
	change()
	return 0
}

func (m *replicaManager) leaderAndISR(_ context.Context, req *kmsg.LeaderAndISRRequest) (kmsg.Response, error) {
	return &kmsg.LeaderAndISRResponse{ErrorCode: m.apply(req.ControllerEpoch, req.UnknownTags, func() {
		if req.Type == fullLeaderAndISR || m.leaders == nil {
			m.leaders = make(map[Partition]int32)
		}
		for _, topic := range req.TopicStates {
			for _, p := range topic.PartitionStates {
				m.leaders[Partition{topic.Topic, p.Partition}] = p.Leader
			}
		}
	})}, nil
}

func (m *replicaManager) stopReplica(_ context.Context, req *kmsg.StopReplicaRequest) (kmsg.Response, error) {
	return &kmsg.StopReplicaResponse{ErrorCode: m.apply(req.ControllerEpoch, req.UnknownTags, func() {
		for _, topic := range req.Topics {
			for _, p := range topic.PartitionStates {
				probe.Sometimes("controller: a replica is stopped", true)
				delete(m.leaders, Partition{topic.Topic, p.Partition})
			}
		}
	})}, nil
}

func (m *replicaManager) updateMetadata(_ context.Context, req *kmsg.UpdateMetadataRequest) (kmsg.Response, error) {
	metadata := Metadata{Controller: req.ControllerID, Epoch: req.ControllerEpoch, Leaders: make(map[Partition]int32)}
	for _, b := range req.LiveBrokers {
		metadata.Brokers = append(metadata.Brokers, b.ID)
	}
	for _, topic := range req.TopicStates {
		for _, p := range topic.PartitionStates {
			metadata.Leaders[Partition{topic.Topic, p.Partition}] = p.Leader
		}
	}
	return &kmsg.UpdateMetadataResponse{ErrorCode: m.apply(req.ControllerEpoch, req.UnknownTags, func() {
		if metadata.Epoch != m.metadata.Epoch || metadata.Controller != m.metadata.Controller {
			m.log.Info("new controller", "controller", metadata.Controller, "epoch", metadata.Epoch)
		}
		m.metadata = metadata
	})}, nil
}

func (m *replicaManager) snapshot() (Metadata, map[Partition]int32) {
	m.mu.Lock()
	defer m.mu.Unlock()
	metadata := m.metadata
	metadata.Brokers, metadata.Leaders = slices.Clone(metadata.Brokers), maps.Clone(metadata.Leaders)
	return metadata, maps.Clone(m.leaders)
}
