package broker_test

import (
	"net"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/racelab/racelab/components/broker"
)

// asker sends requests to a broker whose group "g" has the member "m", which has just moved from one epoch to the next.
type asker struct {
	*testing.T
	client          *broker.Client
	previous, epoch int32
}

type (
	beat     = kmsg.ConsumerGroupHeartbeatRequest
	ownedOne = kmsg.ConsumerGroupHeartbeatRequestTopic
)

func newAsker(t *testing.T) *asker {
	ln, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	go func() { _ = broker.New(broker.Config{Topics: map[string]int32{"t": 1}}).Serve(t.Context(), ln) }()
	a := &asker{T: t, client: broker.NewClient(broker.ClientConfig{Addr: ln.Addr().String()})}
	t.Cleanup(a.client.Close)
	a.previous = a.beat(func(b *beat) { b.SubscribedTopicNames = []string{} }).MemberEpoch
	a.epoch = a.beat(func(b *beat) { b.MemberEpoch = a.previous }).MemberEpoch
	require.Greater(t, a.epoch, a.previous)
	return a
}

func (a *asker) send(req kmsg.Request) kmsg.Response {
	resp, err := a.client.Request(a.Context(), req)
	require.NoError(a, err)
	return resp
}

// beat sends a full heartbeat, after a change.
func (a *asker) beat(change func(*beat)) *kmsg.ConsumerGroupHeartbeatResponse {
	b := &beat{Version: 1, Group: "g", MemberID: "m", MemberEpoch: a.epoch, RebalanceTimeoutMillis: 1000, SubscribedTopicNames: []string{"t"}, Topics: []ownedOne{}}
	change(b)
	return a.send(b).(*kmsg.ConsumerGroupHeartbeatResponse)
}

func (a *asker) commit(version int16, group, member string, epoch int32, metadata string) int16 {
	return a.send(&kmsg.OffsetCommitRequest{
		Version: version, Group: group, MemberID: member, Generation: epoch,
		Topics: []kmsg.OffsetCommitRequestTopic{{Topic: "t", Partitions: []kmsg.OffsetCommitRequestTopicPartition{{Metadata: &metadata}}}},
	}).(*kmsg.OffsetCommitResponse).Topics[0].Partitions[0].ErrorCode
}

func (a *asker) fetch(member string, epoch int32) int16 {
	return a.send(&kmsg.OffsetFetchRequest{Version: 9, Groups: []kmsg.OffsetFetchRequestGroup{{Group: "g", MemberID: &member, MemberEpoch: epoch}}}).(*kmsg.OffsetFetchResponse).Groups[0].ErrorCode
}

func (a *asker) streams(epoch int32, standby []kmsg.TaskIDs) *kmsg.StreamsGroupHeartbeatResponse {
	return a.send(&kmsg.StreamsGroupHeartbeatRequest{
		Group: "s", MemberID: "m", MemberEpoch: epoch, RebalanceTimeoutMillis: 1000, Topology: new(kmsg.StreamsGroupHeartbeatRequestTopology),
		ActiveTasks: []kmsg.TaskIDs{}, StandbyTasks: standby, WarmupTasks: []kmsg.TaskIDs{},
	}).(*kmsg.StreamsGroupHeartbeatResponse)
}

// The codes are those of Kafka's GroupCoordinatorService, GroupMetadataManager and OffsetMetadataManager.
func TestTheCoordinatorAnswersAsKafkaDoes(t *testing.T) {
	beating := func(change func(*asker, *beat)) func(*asker) int16 {
		return func(a *asker) int16 { return a.beat(func(b *beat) { change(a, b) }).ErrorCode }
	}
	for name, c := range map[string]struct {
		want broker.Code
		ask  func(*asker) int16
	}{
		"an unknown group":               {broker.GroupIDNotFound, beating(func(_ *asker, b *beat) { b.Group = "other" })},
		"an unknown member":              {broker.UnknownMemberID, beating(func(_ *asker, b *beat) { b.MemberID = "other" })},
		"a join with null partitions":    {broker.InvalidRequest, beating(func(_ *asker, b *beat) { b.MemberEpoch, b.Topics = 0, nil })},
		"an empty rack":                  {broker.InvalidRequest, beating(func(_ *asker, b *beat) { b.RackID = new("") })},
		"an unknown assignor":            {broker.UnsupportedAssignor, beating(func(_ *asker, b *beat) { b.ServerAssignor = new("other") })},
		"the previous epoch":             {broker.None, beating(func(a *asker, b *beat) { b.MemberEpoch = a.previous })},
		"the previous epoch, in silence": {broker.FencedMemberEpoch, beating(func(a *asker, b *beat) { b.MemberEpoch, b.Topics = a.previous, nil })},
		"a later epoch":                  {broker.FencedMemberEpoch, beating(func(_ *asker, b *beat) { b.MemberEpoch++ })},

		"a commit":                             {broker.None, func(a *asker) int16 { return a.commit(9, "g", "m", a.epoch, "") }},
		"a commit of an old version":           {broker.UnsupportedVersion, func(a *asker) int16 { return a.commit(8, "g", "m", a.epoch, "") }},
		"a stale commit":                       {broker.StaleMemberEpoch, func(a *asker) int16 { return a.commit(9, "g", "m", a.previous, "") }},
		"an outsider's commit":                 {broker.UnknownMemberID, func(a *asker) int16 { return a.commit(9, "g", "", -1, "") }},
		"a commit to an unknown group":         {broker.GroupIDNotFound, func(a *asker) int16 { return a.commit(9, "other", "m", 1, "") }},
		"an old commit to an unknown group":    {broker.IllegalGeneration, func(a *asker) int16 { return a.commit(8, "other", "m", 1, "") }},
		"a commit by one that assigns itself":  {broker.None, func(a *asker) int16 { return a.commit(8, "other", "", -1, "") }},
		"a commit with too much metadata":      {broker.OffsetMetadataTooLarge, func(a *asker) int16 { return a.commit(9, "g", "m", a.epoch, strings.Repeat("x", 4097)) }},
		"a stale fetch of offsets":             {broker.StaleMemberEpoch, func(a *asker) int16 { return a.fetch("m", a.previous) }},
		"an unknown member's fetch of offsets": {broker.UnknownMemberID, func(a *asker) int16 { return a.fetch("other", a.epoch) }},

		"only some kinds of task": {broker.InvalidRequest, func(a *asker) int16 { return a.streams(0, nil).ErrorCode }},
		"a topology after joining": {broker.InvalidRequest, func(a *asker) int16 {
			joined := a.streams(0, []kmsg.TaskIDs{})
			require.Zero(a, joined.ErrorCode)
			return a.streams(joined.MemberEpoch, []kmsg.TaskIDs{}).ErrorCode
		}},
	} {
		t.Run(name, func(t *testing.T) { require.Equal(t, c.want, broker.Code(c.ask(newAsker(t)))) })
	}
}

func TestOnlyAFullHeartbeatHearsTheAssignmentAgain(t *testing.T) {
	a := newAsker(t)
	require.NotNil(t, a.beat(func(*beat) {}).Assignment)
	require.Nil(t, a.beat(func(b *beat) { b.SubscribedTopicNames = nil }).Assignment)
	require.Nil(t, a.beat(func(b *beat) { b.Topics = nil }).Assignment)
	require.Nil(t, a.beat(func(b *beat) { b.RebalanceTimeoutMillis = -1 }).Assignment)
}
