package membership

import (
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/racelab/racelab/components/broker"
)

// A protocol is all that differs between the three types of group.
type protocol interface {
	request(heartbeat) kmsg.Request
	reply(kmsg.Response) heartbeatReply
	// resolve reports whether topic can be called on the sources of a yet. If
	// not, it has set about finding out, and wants to be asked again by retryAt.
	resolve(a assignment, now time.Time) (ok bool, retryAt time.Time)
	// topic names the topic that a source reads.
	topic(source string) string
}

func newProtocol(cfg *Config, coordinator *coordinatorManager) protocol {
	switch cfg.Type {
	case Consumer:
		return &consumerProtocol{cfg, newTopicNames(cfg.Topics, coordinator)}
	case Share:
		return &shareProtocol{cfg, newTopicNames(cfg.Topics, coordinator)}
	default:
		return &streamsProtocol{cfg}
	}
}

// A heartbeatReply is what the three heartbeat responses have in common.
type heartbeatReply struct {
	err      error
	epoch    int32
	interval time.Duration
	assigns  bool // false if the assignment is unchanged
	assigned assignment
	statuses []kmsg.StreamsGroupHeartbeatResponseStatus
}

func newReply(code int16, message *string, epoch, intervalMillis int32) heartbeatReply {
	err := broker.Code(code).Err()
	if err != nil && message != nil {
		err = fmt.Errorf("%w: %s", err, *message)
	}
	return heartbeatReply{err: err, epoch: epoch, interval: time.Duration(intervalMillis) * time.Millisecond}
}

type consumerProtocol struct {
	cfg *Config
	*topicNames
}

func (p *consumerProtocol) request(hb heartbeat) kmsg.Request {
	req := kmsg.NewPtrConsumerGroupHeartbeatRequest()
	req.Version, req.Group, req.MemberID, req.MemberEpoch = 1, p.cfg.Group, hb.memberID, hb.epoch
	if !hb.full {
		return req
	}
	req.RebalanceTimeoutMillis = int32(p.cfg.RebalanceTimeout.Milliseconds())
	req.SubscribedTopicNames = p.cfg.Topics
	req.Topics = []kmsg.ConsumerGroupHeartbeatRequestTopic{}
	for id, partitions := range hb.claims.bySource() {
		req.Topics = append(req.Topics, kmsg.ConsumerGroupHeartbeatRequestTopic{TopicID: [16]byte([]byte(id)), Partitions: partitions})
	}
	return req
}

func (p *consumerProtocol) reply(response kmsg.Response) heartbeatReply {
	resp := response.(*kmsg.ConsumerGroupHeartbeatResponse)
	reply := newReply(resp.ErrorCode, resp.ErrorMessage, resp.MemberEpoch, resp.HeartbeatIntervalMillis)
	if reply.assigns = resp.Assignment != nil; reply.assigns {
		for _, t := range resp.Assignment.Topics {
			reply.assigned = reply.assigned.plus(unitsOf(string(t.TopicID[:]), t.Partitions))
		}
	}
	return reply
}

// shareProtocol never says what the member owns: nobody waits for it.
type shareProtocol struct {
	cfg *Config
	*topicNames
}

func (p *shareProtocol) request(hb heartbeat) kmsg.Request {
	req := &kmsg.ShareGroupHeartbeatRequest{Version: 1, GroupID: p.cfg.Group, MemberID: hb.memberID, MemberEpoch: hb.epoch}
	if hb.full {
		req.SubscribedTopicNames = p.cfg.Topics
	}
	return req
}

func (p *shareProtocol) reply(response kmsg.Response) heartbeatReply {
	resp := response.(*kmsg.ShareGroupHeartbeatResponse)
	reply := newReply(resp.ErrorCode, resp.ErrorMessage, resp.MemberEpoch, resp.HeartbeatIntervalMillis)
	if reply.assigns = resp.Assignment != nil; reply.assigns {
		for _, t := range resp.Assignment.TopicPartitions {
			reply.assigned = reply.assigned.plus(unitsOf(string(t.TopicID[:]), t.Partitions))
		}
	}
	return reply
}
