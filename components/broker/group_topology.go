package broker

import (
	"github.com/twmb/franz-go/pkg/kmsg"
)

// The status codes of a streams heartbeat that this coordinator sends.
const (
	statusStaleTopology       = 0
	statusMissingSourceTopics = 1
)

// A topology describes a streams application. It is nil in other groups.
type topology struct {
	epoch         int32
	subtopologies []kmsg.StreamsGroupHeartbeatRequestTopologySubtopology
}

func newTopology(t *kmsg.StreamsGroupHeartbeatRequestTopology) *topology {
	if t == nil {
		return nil
	}
	return &topology{t.Epoch, t.Subtopologies}
}

// newestTopology makes a group follow a rolling upgrade, and its rollback.
func newestTopology(members []*groupMember) *topology {
	var newest *topology
	for _, m := range members {
		if newest == nil || m.topology.epoch > newest.epoch {
			newest = m.topology
		}
	}
	return newest
}

// tasks returns how many tasks each subtopology has: as many as its largest
// source topic has partitions.
func (t *topology) tasks(partitions func(topic string) int32) map[string]int32 {
	tasks := make(map[string]int32)
	if t == nil {
		return tasks
	}
	for _, sub := range t.subtopologies {
		for _, topic := range sub.SourceTopics {
			tasks[sub.SubtopologyID] = max(tasks[sub.SubtopologyID], partitions(topic))
		}
	}
	return tasks
}

// statuses returns what a member that runs the topology own should be told.
func (t *topology) statuses(own *topology, partitions func(topic string) int32) []kmsg.StreamsGroupHeartbeatResponseStatus {
	if t == nil {
		return nil
	}
	statuses := []kmsg.StreamsGroupHeartbeatResponseStatus{}
	if own.epoch < t.epoch {
		statuses = append(statuses, kmsg.StreamsGroupHeartbeatResponseStatus{
			StatusCode: statusStaleTopology, StatusDetail: "the group runs a newer topology",
		})
	}
	for _, sub := range t.subtopologies {
		for _, topic := range sub.SourceTopics {
			if partitions(topic) == 0 {
				statuses = append(statuses, kmsg.StreamsGroupHeartbeatResponseStatus{
					StatusCode: statusMissingSourceTopics, StatusDetail: "source topic " + topic + " does not exist",
				})
			}
		}
	}
	return statuses
}
