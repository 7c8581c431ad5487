package membership

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"
)

type streamsProtocol struct {
	cfg *Config
}

func (p *streamsProtocol) request(hb heartbeat) kmsg.Request {
	req := kmsg.NewPtrStreamsGroupHeartbeatRequest()
	req.Group, req.MemberID, req.MemberEpoch = p.cfg.Group, hb.memberID, hb.epoch
	if hb.epoch == joinEpoch {
		req.Topology = p.describeTopology()
	}
	if !hb.full {
		return req
	}
	req.RebalanceTimeoutMillis = int32(p.cfg.RebalanceTimeout.Milliseconds())
	req.ActiveTasks, req.StandbyTasks, req.WarmupTasks = []kmsg.TaskIDs{}, []kmsg.TaskIDs{}, []kmsg.TaskIDs{}
	for subtopology, partitions := range hb.claims.bySource() {
		req.ActiveTasks = append(req.ActiveTasks, kmsg.TaskIDs{SubtopologyID: subtopology, Partitions: partitions})
	}
	return req
}

func (p *streamsProtocol) describeTopology() *kmsg.StreamsGroupHeartbeatRequestTopology {
	topology := &kmsg.StreamsGroupHeartbeatRequestTopology{Epoch: p.cfg.Topology.Epoch}
	for _, id := range slices.Sorted(maps.Keys(p.cfg.Topology.Sources)) {
		topology.Subtopologies = append(topology.Subtopologies, kmsg.StreamsGroupHeartbeatRequestTopologySubtopology{
			SubtopologyID: id, SourceTopics: []string{p.cfg.Topology.Sources[id]},
		})
	}
	return topology
}

func (p *streamsProtocol) reply(response kmsg.Response) heartbeatReply {
	resp := response.(*kmsg.StreamsGroupHeartbeatResponse)
	reply := newReply(resp.ErrorCode, resp.ErrorMessage, resp.MemberEpoch, resp.HeartbeatIntervalMillis)
	reply.statuses, reply.assigns = resp.Status, resp.ActiveTasks != nil
	for _, tasks := range resp.ActiveTasks {
		reply.assigned = reply.assigned.plus(unitsOf(tasks.SubtopologyID, tasks.Partitions))
	}
	return reply
}

func (p *streamsProtocol) resolve(assignment, time.Time) (bool, time.Time) {
	return true, time.Time{}
}

// topic trusts the coordinator to assign only tasks of the member's own topology.
// It does not when another member has brought a newer one.
func (p *streamsProtocol) topic(subtopology string) string {
	topic, ok := p.cfg.Topology.Sources[subtopology]
	if !ok {
		panic(fmt.Errorf("assigned a task of unknown subtopology %q", subtopology))
	}
	return topic
}

var statusNames = [...]string{
	"STALE_TOPOLOGY", "MISSING_SOURCE_TOPICS", "INCORRECTLY_PARTITIONED_TOPICS",
	"MISSING_INTERNAL_TOPICS", "SHUTDOWN_APPLICATION", "ASSIGNMENT_DELAYED",
}

// statusName is Kafka's Status.fromCode, which throws when a newer broker sends
// a code that this client has never heard of.
func statusName(code int8) string {
	if code < 0 || int(code) >= len(statusNames) {
		panic(fmt.Errorf("unknown streams status code %d", code))
	}
	return statusNames[code]
}
