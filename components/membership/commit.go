package membership

import (
	"errors"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/racelab/racelab/components/broker"
	"github.com/racelab/racelab/sim/probe"
)

type commit struct {
	offsets  []kmsg.OffsetCommitRequestTopic
	units    assignment
	session  int
	deadline time.Time
	done     func(error)
}

// commitManager sends commits one at a time, so that the retry of an older one
// cannot overwrite a newer one.
type commitManager struct {
	group       string
	coordinator *coordinatorManager
	membership  *membershipManager

	pending  []commit
	inFlight bool
	retryAt  time.Time
}

func (c *commitManager) name() string { return "commit" }

// commit calls done once offsets, which are those of the units now owned, are
// committed or never will be.
func (c *commitManager) commit(offsets []kmsg.OffsetCommitRequestTopic, deadline time.Time, done func(error)) {
	if len(offsets) == 0 {
		done(nil)
		return
	}
	c.pending = append(c.pending, commit{offsets, c.membership.owned, c.membership.session, deadline, done})
}

func (c *commitManager) poll(now time.Time) time.Time {
	if c.inFlight || len(c.pending) == 0 {
		return time.Time{}
	}
	if probe.Fault(faultInCommitPoll) {
		panic(injected(faultInCommitPoll))
	}
	next := c.pending[0]
	switch {
	case next.session != c.membership.session || len(next.units.minus(c.membership.owned)) > 0:
		// Sent at the current epoch, it could overwrite the next owner's commit.
		c.finish(ErrNotOwner)
		return now
	case !now.Before(next.deadline):
		c.finish(ErrTimeout)
		return now
	case !c.coordinator.known():
		return next.deadline
	case now.Before(c.retryAt):
		return c.retryAt
	}
	c.coordinator.send(&kmsg.OffsetCommitRequest{
		Version: 9, Group: c.group, MemberID: c.membership.id, Generation: c.membership.epoch, Topics: next.offsets,
	}, c.onResponse)
	c.inFlight = true
	return time.Time{}
}

func (c *commitManager) onResponse(response kmsg.Response, err error) {
	c.inFlight = false
	if err == nil {
		err = commitError(response.(*kmsg.OffsetCommitResponse))
	}
	switch {
	case errors.Is(err, broker.StaleMemberEpoch) || c.coordinator.retriable(err):
		c.retryAt = time.Now().Add(retryBackoff)
	case errors.Is(err, broker.UnknownMemberID):
		c.finish(ErrNotOwner)
	default:
		c.finish(err)
	}
}

// finish dequeues the commit first, since its callback may panic.
func (c *commitManager) finish(err error) {
	done := c.pending[0].done
	c.pending = c.pending[1:]
	done(err)
}

func commitError(resp *kmsg.OffsetCommitResponse) error {
	for _, topic := range resp.Topics {
		for _, p := range topic.Partitions {
			if p.ErrorCode != 0 {
				return broker.Code(p.ErrorCode)
			}
		}
	}
	return nil
}
