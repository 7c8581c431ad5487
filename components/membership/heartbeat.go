package membership

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/racelab/racelab/components/broker"
)

// Member epochs with a meaning of their own.
const (
	joinEpoch  = 0
	leaveEpoch = -1
)

// A heartbeat is what the three heartbeat requests have in common.
type heartbeat struct {
	memberID string
	epoch    int32
	// A full heartbeat states the subscription and the claims, and is answered
	// with the whole assignment. Any other only keeps the session alive.
	full   bool
	claims assignment
}

// heartbeatManager keeps the member's session alive, and carries assignments in
// and acknowledgements out.
type heartbeatManager struct {
	coordinator *coordinatorManager
	membership  *membershipManager
	protocol    protocol

	inFlight bool
	due      time.Time
	retryAt  time.Time
	// heard is the last heartbeat whose response was handled to the end, or nil
	// if the member may have missed something since.
	heard *heartbeat
}

func (h *heartbeatManager) name() string { return "heartbeat" }

func (h *heartbeatManager) poll(now time.Time) time.Time {
	if h.inFlight || !h.coordinator.known() {
		return time.Time{}
	}
	if now.Before(h.retryAt) {
		return h.retryAt
	}
	hb := h.membership.nextHeartbeat()
	hb.full = h.heard == nil || h.heard.epoch != hb.epoch || !slices.Equal(h.heard.claims, hb.claims)
	urgent := hb.epoch == joinEpoch || hb.epoch == leaveEpoch ||
		h.heard != nil && len(h.heard.claims.minus(hb.claims)) > 0
	if !urgent && now.Before(h.due) {
		return h.due
	}
	h.coordinator.send(h.protocol.request(hb), func(response kmsg.Response, err error) { h.onResponse(hb, response, err) })
	h.inFlight = true
	return time.Time{}
}

func (h *heartbeatManager) onResponse(sent heartbeat, response kmsg.Response, err error) {
	h.inFlight, h.heard = false, nil
	var reply heartbeatReply
	if err == nil {
		reply = h.protocol.reply(response)
		err = reply.err
	}
	switch {
	case err != nil:
		h.onFailure(sent, err)
	case sent.epoch == leaveEpoch:
		h.membership.stop(ErrClosed)
	default:
		h.due = time.Now().Add(reply.interval)
		h.membership.onHeartbeat(reply)
		h.heard = &sent
	}
}

func (h *heartbeatManager) onFailure(sent heartbeat, err error) {
	h.retryAt = time.Now().Add(retryBackoff)
	h.due = h.retryAt
	fenced := errors.Is(err, broker.UnknownMemberID) || errors.Is(err, broker.FencedMemberEpoch)
	switch {
	case sent.epoch == leaveEpoch && (fenced || errors.Is(err, broker.GroupIDNotFound)): // at any other time that is fatal
		h.membership.stop(ErrClosed)
	case fenced:
		h.membership.onFenced(err)
	case !h.coordinator.retriable(err):
		h.membership.stop(fmt.Errorf("heartbeat: %w", err))
	}
}
