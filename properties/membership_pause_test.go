package properties

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/racelab/racelab/components/broker"
	"github.com/racelab/racelab/components/defect"
	"github.com/racelab/racelab/components/membership"
	"github.com/racelab/racelab/sim"
	"github.com/racelab/racelab/simnet"
)

// idleListener is an application that only fetches.
type idleListener struct{}

func (idleListener) Assigned([]membership.Partition)     {}
func (idleListener) Revoked([]membership.Partition)      {}
func (idleListener) Lost([]membership.Partition)         {}
func (idleListener) Position(membership.Partition) int64 { return 0 }

// TestMembershipPausesAnAbsentPartition injects nothing. The application drops its
// partitions just as the member is told to give one up, and about to pause it.
func TestMembershipPausesAnAbsentPartition(t *testing.T) {
	const hop = time.Millisecond
	check(t, property{
		body: func(t *sim.T, defects defect.Set) {
			t.StopFaults()
			newNetwork(t, simnet.Latency(hop, hop), simnet.Splits(0))
			revoking := make(chan struct{}, 1)
			serveBroker(t, "kafka", broker.Config{
				Topics: map[string]int32{"orders": 2}, Groups: broker.GroupConfig{HeartbeatInterval: time.Second},
				Intercept: func(ctx context.Context, req kmsg.Request, next broker.Handler) (kmsg.Response, error) {
					resp, err := next(ctx, req)
					beat, ok := resp.(*kmsg.ConsumerGroupHeartbeatResponse)
					if ok && beat.Assignment != nil && len(beat.Assignment.Topics) == 1 && len(beat.Assignment.Topics[0].Partitions) == 1 && len(revoking) == 0 {
						revoking <- struct{}{}
					}
					return resp, err
				},
			})
			join := func(name string) *membership.Member {
				joined := make(chan *membership.Member)
				t.Node(name, func() {
					m, err := membership.New(membership.Config{
						Bootstrap: "kafka:9092", ClientID: name, Group: "g", Topics: []string{"orders"},
						Listener: idleListener{}, Logger: testLogger(t), Defects: defects,
					})
					require.NoError(t, err)
					joined <- m
				})
				return <-joined
			}
			first := join("m1")
			t.Eventually("m1 fetches from both partitions", groupRecovery, func() bool { return len(first.Fetchable()) == 2 })
			both, second := first.Fetchable(), join("m2")
			<-revoking
			time.Sleep(hop)
			first.Drop(both...)
			time.Sleep(groupRecovery)
			require.Len(t, second.Fetchable(), 1, "m2 waits for a partition; whether m1 is still reconciling: %v", first.Status().Reconciling)
		},
		runs:      400,
		mustReach: []string{"membership: a partition to pause is absent"},
		catches:   []symptom{{defects: defect.Set{membership.LatchPrologue}, seed: "latch-prologue-absent", message: "still reconciling: true"}},
	})
}
