package membership

import (
	"errors"
	"fmt"
	"net"
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/racelab/racelab/components/broker"
)

// coordinatorManager finds the group's coordinator, and finds it again whenever
// a request suggests that it has gone.
type coordinatorManager struct {
	cfg     *Config
	network *networkClient
	fail    func(error)

	addr     string // empty while unknown
	inFlight bool
	retryAt  time.Time
}

func (c *coordinatorManager) name() string { return "coordinator" }

func (c *coordinatorManager) known() bool { return c.addr != "" }

func (c *coordinatorManager) poll(now time.Time) time.Time {
	if c.known() || c.inFlight {
		return time.Time{}
	}
	if now.Before(c.retryAt) {
		return c.retryAt
	}
	c.network.send(c.cfg.Bootstrap, &kmsg.FindCoordinatorRequest{Version: 3, CoordinatorKey: c.cfg.Group}, c.onResponse)
	c.inFlight = true
	return time.Time{}
}

func (c *coordinatorManager) onResponse(response kmsg.Response, err error) {
	c.inFlight, c.retryAt = false, time.Now().Add(retryBackoff)
	resp, _ := response.(*kmsg.FindCoordinatorResponse)
	if err == nil {
		err = broker.Code(resp.ErrorCode).Err()
	}
	switch {
	case err == nil:
		c.addr = net.JoinHostPort(resp.Host, strconv.Itoa(int(resp.Port)))
	case !broker.Retriable(err):
		c.fail(fmt.Errorf("finding the coordinator: %w", err))
	}
}

// send queues a request to the coordinator, which must be known.
func (c *coordinatorManager) send(request kmsg.Request, callback func(kmsg.Response, error)) {
	c.network.send(c.addr, request, callback)
}

// retriable reports whether a request that failed with err should be sent again,
// and forgets the coordinator if that may be what is wrong.
func (c *coordinatorManager) retriable(err error) bool {
	if !broker.Retriable(err) {
		return false
	}
	code, answered := errors.AsType[broker.Code](err)
	if !answered || code == broker.NotCoordinator || code == broker.CoordinatorNotAvailable {
		c.addr = ""
	}
	return true
}
