package broker

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// GroupConfig sets up the group coordinator. The defaults are Kafka's.
type GroupConfig struct {
	// HeartbeatInterval is how often members are told to heartbeat. The default
	// is 5 seconds.
	HeartbeatInterval time.Duration
	// SessionTimeout is how long a member may be silent before it is fenced.
	// The default is nine heartbeat intervals.
	SessionTimeout time.Duration
}

// A MemberInfo is the coordinator's record of an unfenced member.
type MemberInfo struct {
	ID    string
	Epoch int32
	// Target is what the member should end up with.
	Target []Unit
	// Assigned is what it has been told it may use.
	Assigned []Unit
	// Revoking is what it has been told to give up, and has not acknowledged.
	Revoking []Unit
}

// coordinator runs consumer, share and streams groups. It has no classic groups,
// static members or subscriptions by pattern.
type coordinator struct {
	cfg    GroupConfig
	broker *Broker

	mu     sync.Mutex // taken before the broker's
	groups map[string]*group
}

func newCoordinator(b *Broker) *coordinator {
	c := &coordinator{cfg: b.cfg.Groups, broker: b, groups: make(map[string]*group)}
	if c.cfg.HeartbeatInterval <= 0 {
		c.cfg.HeartbeatInterval = 5 * time.Second
	}
	if c.cfg.SessionTimeout <= 0 {
		c.cfg.SessionTimeout = 9 * c.cfg.HeartbeatInterval
	}
	Handle(b, 0, 1, c.consumerHeartbeat)
	Handle(b, 1, 1, c.shareHeartbeat)
	Handle(b, 0, 0, c.streamsHeartbeat)
	Handle(b, 2, 9, c.offsetCommit)
	return c
}

// GroupMembers returns a group's unfenced members, in the order they joined.
func (b *Broker) GroupMembers(group string) []MemberInfo {
	c := b.coordinator
	c.mu.Lock()
	defer c.mu.Unlock()
	g := c.groups[group]
	if g == nil {
		return nil
	}
	g.expire(time.Now())
	g.refreshTargets(c.partitions)
	members := make([]MemberInfo, len(g.members))
	for i, m := range g.members {
		members[i] = MemberInfo{m.id, m.epoch, slices.Clone(m.target), slices.Clone(m.assigned), slices.Clone(m.revoking)}
	}
	return members
}

func (c *coordinator) partitions(topic string) int32 {
	if t := c.broker.topics[topic]; t != nil {
		return int32(len(t.partitions))
	}
	return 0
}

// A heartbeatReply is what the three heartbeat responses have in common.
type heartbeatReply struct {
	code     Code
	message  *string
	epoch    int32
	assigned []Unit // nil if unchanged
	statuses []kmsg.StreamsGroupHeartbeatResponseStatus
}

func refuseHeartbeat(code Code, message string) heartbeatReply {
	return heartbeatReply{code: code, message: &message}
}

func (c *coordinator) heartbeat(hb *heartbeat) heartbeatReply {
	if problem := hb.problem(); problem != "" {
		return refuseHeartbeat(InvalidRequest, problem)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	now := time.Now()

	g := c.groups[hb.group]
	if g == nil {
		if hb.epoch != joinEpoch {
			return refuseHeartbeat(GroupIDNotFound, "the group does not exist")
		}
		g = &group{kind: hb.kind}
		c.groups[hb.group] = g
	}
	if g.kind != hb.kind {
		return refuseHeartbeat(GroupIDNotFound, "the group is of another type")
	}
	g.expire(now)

	m := g.member(hb.member)
	switch {
	case m == nil && hb.epoch == joinEpoch:
		m = g.join(hb.member)
	case m == nil:
		return refuseHeartbeat(UnknownMemberID, "the member is not in the group")
	case hb.epoch == leaveEpoch:
		g.remove(func(other *groupMember) bool { return other == m })
		return heartbeatReply{epoch: leaveEpoch}
	case !m.accepts(hb):
		return refuseHeartbeat(FencedMemberEpoch, "the member must give up its assignment and rejoin")
	}
	m.sessionEnd = now.Add(c.cfg.SessionTimeout)
	g.update(m, hb)
	g.refreshTargets(c.partitions)

	// A member on an older epoch has missed a response. It only hears it again, if it asks in full.
	changed := hb.epoch == m.epoch && g.advance(m, hb.owned, now)
	reply := heartbeatReply{epoch: m.epoch, statuses: g.topology.statuses(m.topology, c.partitions)}
	if changed || hb.isFull() {
		reply.assigned = append([]Unit{}, m.assigned...)
	}
	return reply
}

// problem says what is wrong with a heartbeat, if anything is.
func (hb *heartbeat) problem() string {
	switch {
	case hb.group == "" || hb.member == "":
		return "the group ID and member ID must be set"
	case hb.epoch < leaveEpoch:
		return "the member epoch must be -1 or more"
	case hb.rack != nil && *hb.rack == "":
		return "the rack ID must not be empty"
	case hb.epoch != joinEpoch && hb.topology != nil:
		return "only a joining member may send its topology"
	case hb.epoch != joinEpoch:
		return ""
	case hb.kind == streamsGroup && hb.topology == nil:
		return "a joining member must send its topology"
	case hb.kind != streamsGroup && hb.topics == nil:
		return "a joining member must send its subscribed topics"
	case hb.kind == shareGroup && len(hb.topics) == 0:
		return "a member of a share group must subscribe to a topic"
	case hb.kind != shareGroup && hb.rebalanceTimeout <= 0:
		return "a joining member must send its rebalance timeout"
	case len(hb.owned) > 0 || hb.owned == nil && hb.kind != shareGroup:
		return "a joining member must say that it owns nothing"
	}
	return ""
}

// offsetCommit holds the lock until the offsets are stored, so that a member
// cannot be fenced, and its successor commit, in between.
func (c *coordinator) offsetCommit(_ context.Context, req *kmsg.OffsetCommitRequest) (kmsg.Response, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.broker.commitOffsets(req, c.refuseCommit(req)), nil
}

// memberEpochsSince is the first version of OffsetCommit, and of OffsetFetch, that carries a member's epoch.
const memberEpochsSince = 9

func (c *coordinator) refuseCommit(req *kmsg.OffsetCommitRequest) Code {
	g := c.groups[req.Group]
	assignsItself := req.Generation < 0
	switch {
	case g == nil && assignsItself:
		return None
	case g == nil && req.Version < memberEpochsSince:
		return IllegalGeneration
	case g == nil || g.kind == shareGroup:
		return GroupIDNotFound
	}
	g.expire(time.Now())
	switch {
	case len(g.members) == 0 && assignsItself:
		return None
	case g.member(req.MemberID) != nil && req.Version < memberEpochsSince:
		return UnsupportedVersion
	}
	return g.refuse(req.MemberID, req.Generation)
}

// refuseFetch checks a member that names itself. Anyone else may read a group's offsets.
func (c *coordinator) refuseFetch(req kmsg.OffsetFetchRequestGroup) Code {
	if req.MemberID == nil {
		return None
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	g := c.groups[req.Group]
	if g == nil {
		return None
	}
	g.expire(time.Now())
	return g.refuse(*req.MemberID, req.MemberEpoch)
}

func (g *group) refuse(member string, epoch int32) Code {
	switch m := g.member(member); {
	case m == nil:
		return UnknownMemberID
	case epoch != m.epoch:
		return StaleMemberEpoch
	}
	return None
}
