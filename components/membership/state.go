package membership

import (
	"crypto/rand"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/racelab/racelab/sim/probe"
)

// membershipManager is Kafka's AbstractMembershipManager: it holds the member's
// place in the group, and reconciles what it owns with what it is assigned.
type membershipManager struct {
	cfg      *Config
	id       string
	protocol protocol
	commits  *commitManager

	// The only fields that change and that others read.
	status   atomic.Pointer[Status]
	fetching fetching

	epoch    int32
	session  int // how often it has been fenced
	statuses []kmsg.StreamsGroupHeartbeatResponseStatus
	leaving  bool
	stopped  error // why, once it has stopped for good

	target      assignment // the coordinator's latest word
	owned       assignment // what the Listener has been given
	reconciling bool       // the in-progress flag
	pursued     assignment // the target of the reconciliation in progress

	awaiting []*event
}

func newMembershipManager(cfg *Config) *membershipManager {
	m := &membershipManager{cfg: cfg, id: cfg.ClientID + "-" + rand.Text()[:10]}
	m.status.Store(new(Status))
	return m
}

func (m *membershipManager) name() string { return "membership" }

func (m *membershipManager) poll(now time.Time) time.Time {
	if m.isStable() {
		for _, e := range m.awaiting {
			e.complete(nil)
		}
		m.awaiting = nil
	}
	return m.maybeReconcile(now)
}

func (m *membershipManager) isStable() bool {
	return m.epoch != joinEpoch && !m.leaving && !m.reconciling && slices.Equal(m.owned, m.target)
}

func (m *membershipManager) awaitStable(e *event) {
	m.awaiting = append(slices.DeleteFunc(m.awaiting, func(e *event) bool { return e.done }), e)
}

func (m *membershipManager) publishStatus() {
	if status := (Status{Epoch: m.epoch, Reconciling: m.reconciling}); status != *m.status.Load() {
		m.status.Store(new(status))
	}
}

// nextHeartbeat claims all that the member owns or may be about to, since the
// coordinator takes a unit's absence as the acknowledgement of its revocation.
func (m *membershipManager) nextHeartbeat() heartbeat {
	hb := heartbeat{memberID: m.id, epoch: m.epoch, claims: m.owned.plus(m.pursued).plus(m.target)}
	if m.leaving && len(hb.claims) == 0 {
		hb.epoch = leaveEpoch
	}
	if m.cfg.Type == Share {
		hb.claims = nil
	}
	return hb
}

func (m *membershipManager) onHeartbeat(reply heartbeatReply) {
	m.epoch = reply.epoch
	m.noteStatuses(reply.statuses)
	if reply.assigns && !m.leaving {
		probe.Sometimes("membership: new target during a reconciliation", m.reconciling && !slices.Equal(reply.assigned, m.pursued))
		m.target = reply.assigned
	}
}

func (m *membershipManager) noteStatuses(statuses []kmsg.StreamsGroupHeartbeatResponseStatus) {
	for _, status := range statuses {
		same := func(old kmsg.StreamsGroupHeartbeatResponseStatus) bool { return old.StatusCode == status.StatusCode }
		if !slices.ContainsFunc(m.statuses, same) {
			m.cfg.Logger.Warn("group status", "status", statusName(status.StatusCode), "detail", status.StatusDetail)
		}
	}
	m.statuses = statuses
}

// onFenced gives everything up. The next heartbeat joins again.
func (m *membershipManager) onFenced(cause error) {
	probe.Sometimes("membership: member fenced", true)
	probe.Sometimes("membership: member fenced during a reconciliation", m.reconciling)
	m.cfg.Logger.Warn("fenced from the group", "cause", cause, "err", cause)
	m.loseAll()
}

func (m *membershipManager) loseAll() {
	lost := m.partitions(m.owned)
	m.epoch, m.owned, m.target, m.pursued = joinEpoch, nil, nil, nil
	m.session++
	if len(lost) > 0 {
		m.fetching.remove(lost)
		m.cfg.Listener.Lost(lost)
	}
}

// leave reconciles to nothing. The heartbeat after that leaves the group.
func (m *membershipManager) leave() {
	probe.Sometimes("membership: leave during a reconciliation", m.reconciling)
	m.leaving, m.target = true, nil
}

// stop ends the background loop.
func (m *membershipManager) stop(cause error) {
	m.stopped = cause
	if !errors.Is(cause, ErrClosed) {
		m.cfg.Logger.Error("member failed", "cause", cause, "err", cause)
	}
	m.loseAll()
}

func (m *membershipManager) partitions(a assignment) []Partition {
	partitions := make([]Partition, len(a))
	for i, u := range a {
		partitions[i] = Partition{m.protocol.topic(u.source), u.index}
	}
	slices.SortFunc(partitions, comparePartitions)
	return partitions
}

// positions returns the offsets to commit for what the member owns.
func (m *membershipManager) positions() []kmsg.OffsetCommitRequestTopic {
	if m.cfg.Type == Share {
		return nil
	}
	var offsets []kmsg.OffsetCommitRequestTopic
	for source, indexes := range m.owned.bySource() {
		topic := kmsg.OffsetCommitRequestTopic{Topic: m.protocol.topic(source)}
		for _, index := range indexes {
			p := kmsg.NewOffsetCommitRequestTopicPartition()
			p.Partition, p.Offset = index, m.cfg.Listener.Position(Partition{topic.Topic, index})
			topic.Partitions = append(topic.Partitions, p)
		}
		offsets = append(offsets, topic)
	}
	return offsets
}

func (m *membershipManager) commitOwned(deadline time.Time, done func(error)) {
	m.commits.commit(m.positions(), deadline, done)
}
