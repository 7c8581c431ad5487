package broker

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// groupScript sends heartbeats straight to a coordinator.
type groupScript struct {
	*Broker
	kind groupKind
}

func newGroupScript(kind groupKind, partitions int32) groupScript {
	return groupScript{New(Config{Topics: map[string]int32{"t": partitions}}), kind}
}

func (s groupScript) join(member string) heartbeatReply {
	return s.coordinator.heartbeat(&heartbeat{
		kind: s.kind, group: "g", member: member, rebalanceTimeout: time.Minute, topics: []string{"t"}, owned: []Unit{},
	})
}

func (s groupScript) report(member string, epoch int32, owned ...int32) heartbeatReply {
	return s.coordinator.heartbeat(&heartbeat{kind: s.kind, group: "g", member: member, epoch: epoch, owned: unitsOfT(owned...)})
}

func (s groupScript) commitAs(member string, epoch int32) Code {
	return s.coordinator.refuseCommit(&kmsg.OffsetCommitRequest{Version: memberEpochsSince, Group: "g", MemberID: member, Generation: epoch})
}

func unitsOfT(indexes ...int32) []Unit { return appendUnits([]Unit{}, "t", indexes) }

func TestGroupHandsOverOnlyAfterTheAcknowledgement(t *testing.T) {
	s := newGroupScript(consumerGroup, 2)
	a := s.join("a")
	require.Equal(t, unitsOfT(0, 1), a.assigned)
	b := s.join("b")
	require.Equal(t, unitsOfT(), b.assigned)

	require.Equal(t, unitsOfT(0), s.report("a", a.epoch, 0, 1).assigned)
	keepAlive := s.coordinator.heartbeat(&heartbeat{group: "g", member: "a", epoch: a.epoch})
	assert.Nil(t, keepAlive.assigned, "unchanged")
	s.join("a") // a delayed copy, which owns nothing
	require.Empty(t, s.report("b", b.epoch).assigned, "neither is an acknowledgement")

	acknowledged := s.report("a", a.epoch, 0)
	require.Greater(t, acknowledged.epoch, a.epoch)
	require.Equal(t, unitsOfT(1), s.report("b", b.epoch).assigned)

	assert.Equal(t, acknowledged.epoch, s.report("a", a.epoch, 0).epoch, "a lost response is made good")
	assert.Equal(t, FencedMemberEpoch, s.report("a", 99, 0).code)
	assert.Equal(t, None, s.commitAs("a", acknowledged.epoch))
	assert.Equal(t, StaleMemberEpoch, s.commitAs("a", a.epoch))
	assert.Equal(t, UnknownMemberID, s.commitAs("", -1))
}

func TestGroupFences(t *testing.T) {
	// outlast runs b's heartbeats, and a's if it is alive, until b has both partitions.
	outlast := func(t *testing.T, aIsAlive bool) time.Duration {
		s, start := newGroupScript(consumerGroup, 2), time.Now()
		a, b := s.join("a"), s.join("b")
		for len(b.assigned) < 2 {
			require.Less(t, time.Since(start), time.Hour)
			if aIsAlive {
				s.report("a", a.epoch, 0, 1)
			}
			time.Sleep(time.Second)
			b = s.report("b", b.epoch)
		}
		assert.Equal(t, UnknownMemberID, s.report("a", a.epoch, 0, 1).code)
		assert.Equal(t, UnknownMemberID, s.commitAs("a", a.epoch))
		return time.Since(start)
	}
	synctest.Test(t, func(t *testing.T) {
		assert.Equal(t, 46*time.Second, outlast(t, false), "the session timeout")
		assert.Equal(t, 61*time.Second, outlast(t, true), "the rebalance timeout")
	})
}

func TestShareGroupSharesAtOnce(t *testing.T) {
	s := newGroupScript(shareGroup, 1)
	assert.Equal(t, unitsOfT(0), s.join("a").assigned)
	assert.Equal(t, unitsOfT(0), s.join("b").assigned)
	assert.Equal(t, GroupIDNotFound, s.commitAs("a", 1))
}

func TestGroupRefusesBadHeartbeats(t *testing.T) {
	c := newGroupScript(consumerGroup, 1).coordinator
	topics := []string{"t"}
	for want, hb := range map[string]heartbeat{
		"member ID":         {group: "g"},
		"-1 or more":        {group: "g", member: "a", epoch: -2},
		"subscribed topics": {group: "g", member: "a"},
		"topology":          {group: "g", member: "a", kind: streamsGroup},
		"rebalance timeout": {group: "g", member: "a", topics: topics},
		"owns nothing":      {group: "g", member: "a", topics: topics, rebalanceTimeout: 1, owned: unitsOfT(0)},
	} {
		reply := c.heartbeat(&hb)
		require.Equal(t, InvalidRequest, reply.code, want)
		assert.Contains(t, *reply.message, want)
	}
	assert.Empty(t, c.groups)
}

func TestTargetsAreCompleteEvenAndSticky(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		size := 1 + random.Int32N(12)
		partitions := func(string) int32 { return size }
		g := new(group)
		for step := range 12 {
			before := make(map[*groupMember][]Unit)
			for _, m := range g.members {
				before[m] = slices.Clone(m.target)
			}
			joined := len(g.members) < 2 || random.IntN(3) > 0
			if joined {
				g.join(fmt.Sprint(step)).topics = []string{"t"}
			} else {
				leaver := g.members[random.IntN(len(g.members))]
				g.remove(func(m *groupMember) bool { return m == leaver })
			}
			g.refreshTargets(partitions)

			var all []Unit
			for _, m := range g.members {
				all = append(all, m.target...)
				require.InDelta(t, float64(size)/float64(len(g.members)), len(m.target), 0.999)
				if old, stayed := before[m]; stayed && joined {
					require.Subset(t, old, m.target, "a join moves units only to the newcomer")
				} else if stayed {
					require.Subset(t, m.target, old, "a leave moves only the leaver's units")
				}
			}
			slices.SortFunc(all, compareUnits)
			require.Len(t, all, int(size))
			require.Len(t, slices.Compact(all), int(size))
		}
	}
}
