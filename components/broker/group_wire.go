package broker

import (
	"context"
	"crypto/rand"
	"iter"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"
)

const noStaticMembers = "this broker has no static members: leave the instance ID unset"

func (c *coordinator) consumerHeartbeat(_ context.Context, req *kmsg.ConsumerGroupHeartbeatRequest) (kmsg.Response, error) {
	hb := heartbeat{
		kind: consumerGroup, group: req.Group, member: req.MemberID, epoch: req.MemberEpoch,
		rebalanceTimeout: time.Duration(req.RebalanceTimeoutMillis) * time.Millisecond,
		topics:           req.SubscribedTopicNames, rack: req.RackID,
	}
	if req.Version == 0 && hb.member == "" && hb.epoch == joinEpoch {
		hb.member = rand.Text() // later versions choose their own
	}
	if req.Topics != nil {
		hb.owned = []Unit{}
	}
	for _, owned := range req.Topics {
		if t := c.broker.topicWithID(owned.TopicID); t != nil {
			hb.owned = appendUnits(hb.owned, t.name, owned.Partitions)
		}
	}

	var reply heartbeatReply
	switch {
	case req.InstanceID != nil:
		reply = refuseHeartbeat(InvalidRequest, noStaticMembers)
	case req.SubscribedTopicRegex != nil && *req.SubscribedTopicRegex != "":
		reply = refuseHeartbeat(InvalidRequest, "this broker has no subscriptions by pattern: name the topics")
	case req.ServerAssignor != nil && *req.ServerAssignor != "uniform" && *req.ServerAssignor != "range":
		reply = refuseHeartbeat(UnsupportedAssignor, "the assignors are uniform and range, and this broker treats them alike")
	default:
		reply = c.heartbeat(&hb)
	}

	resp := kmsg.NewPtrConsumerGroupHeartbeatResponse()
	resp.ErrorCode, resp.ErrorMessage = int16(reply.code), reply.message
	resp.MemberID, resp.MemberEpoch, resp.HeartbeatIntervalMillis = &hb.member, reply.epoch, c.intervalMillis()
	if reply.assigned != nil {
		resp.Assignment = new(kmsg.ConsumerGroupHeartbeatResponseAssignment)
	}
	for topic, partitions := range bySource(reply.assigned) {
		resp.Assignment.Topics = append(resp.Assignment.Topics,
			kmsg.ConsumerGroupHeartbeatResponseAssignmentTopic{TopicID: c.broker.topics[topic].id, Partitions: partitions})
	}
	return resp, nil
}

func (c *coordinator) shareHeartbeat(_ context.Context, req *kmsg.ShareGroupHeartbeatRequest) (kmsg.Response, error) {
	reply := c.heartbeat(&heartbeat{
		kind: shareGroup, group: req.GroupID, member: req.MemberID, epoch: req.MemberEpoch,
		topics: req.SubscribedTopicNames, rack: req.RackID,
	})

	resp := kmsg.NewPtrShareGroupHeartbeatResponse()
	resp.ErrorCode, resp.ErrorMessage = int16(reply.code), reply.message
	resp.MemberID, resp.MemberEpoch, resp.HeartbeatIntervalMillis = &req.MemberID, reply.epoch, c.intervalMillis()
	if reply.assigned != nil {
		resp.Assignment = new(kmsg.ShareGroupHeartbeatResponseAssignment)
	}
	for topic, partitions := range bySource(reply.assigned) {
		resp.Assignment.TopicPartitions = append(resp.Assignment.TopicPartitions,
			kmsg.ShareGroupHeartbeatResponseAssignmentTopicPartition{TopicID: c.broker.topics[topic].id, Partitions: partitions})
	}
	return resp, nil
}

// streamsHeartbeat assigns active tasks only: there are no standbys or warm-ups.
func (c *coordinator) streamsHeartbeat(_ context.Context, req *kmsg.StreamsGroupHeartbeatRequest) (kmsg.Response, error) {
	hb := heartbeat{
		kind: streamsGroup, group: req.Group, member: req.MemberID, epoch: req.MemberEpoch,
		rebalanceTimeout: time.Duration(req.RebalanceTimeoutMillis) * time.Millisecond,
		topology:         newTopology(req.Topology), rack: req.RackID,
	}
	if req.ActiveTasks != nil {
		hb.owned = []Unit{}
	}
	for _, owned := range req.ActiveTasks {
		hb.owned = appendUnits(hb.owned, owned.SubtopologyID, owned.Partitions)
	}

	var reply heartbeatReply
	switch silent := req.ActiveTasks == nil; {
	case req.InstanceID != nil:
		reply = refuseHeartbeat(InvalidRequest, noStaticMembers)
	case silent != (req.StandbyTasks == nil) || silent != (req.WarmupTasks == nil):
		reply = refuseHeartbeat(InvalidRequest, "send all three kinds of task, or none")
	case hb.epoch == joinEpoch && len(req.StandbyTasks)+len(req.WarmupTasks) > 0:
		reply = refuseHeartbeat(InvalidRequest, "a joining member must say that it owns nothing")
	default:
		reply = c.heartbeat(&hb)
	}

	resp := kmsg.NewPtrStreamsGroupHeartbeatResponse()
	resp.ErrorCode, resp.ErrorMessage, resp.Status = int16(reply.code), reply.message, reply.statuses
	resp.MemberID, resp.MemberEpoch, resp.HeartbeatIntervalMillis = hb.member, reply.epoch, c.intervalMillis()
	if reply.assigned != nil {
		resp.ActiveTasks, resp.StandbyTasks, resp.WarmupTasks = []kmsg.TaskIDs{}, []kmsg.TaskIDs{}, []kmsg.TaskIDs{}
	}
	for subtopology, partitions := range bySource(reply.assigned) {
		resp.ActiveTasks = append(resp.ActiveTasks, kmsg.TaskIDs{SubtopologyID: subtopology, Partitions: partitions})
	}
	return resp, nil
}

func (c *coordinator) intervalMillis() int32 {
	return int32(max(1, c.cfg.HeartbeatInterval.Milliseconds()))
}

func appendUnits(units []Unit, source string, indexes []int32) []Unit {
	for _, i := range indexes {
		units = append(units, Unit{source, i})
	}
	return units
}

// bySource groups sorted units as the protocol lists them.
func bySource(units []Unit) iter.Seq2[string, []int32] {
	return func(yield func(string, []int32) bool) {
		var indexes []int32
		for i, u := range units {
			indexes = append(indexes, u.Index)
			if i+1 == len(units) || units[i+1].Source != u.Source {
				if !yield(u.Source, indexes) {
					return
				}
				indexes = nil
			}
		}
	}
}
