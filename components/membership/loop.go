package membership

import (
	"fmt"
	"log/slog"
	"time"

	"github.com/racelab/racelab/components/defect"
)

const (
	maxPollWait  = 5 * time.Second
	retryBackoff = 200 * time.Millisecond
)

// A requestManager is one of the state machines that the loop drives.
type requestManager interface {
	name() string
	// poll queues the requests that are due, and returns when it next has
	// work: the zero time if only a response or an event can give it any.
	poll(now time.Time) time.Time
}

// loop is the member's background goroutine, Kafka's ConsumerNetworkThread. It
// alone touches the managers, and response callbacks run on it.
type loop struct {
	log        *slog.Logger
	defects    defect.Set
	events     <-chan *event
	reaper     reaper
	network    *networkClient
	membership *membershipManager
	managers   []requestManager
}

func (l *loop) run() {
	defer l.network.close()
	for l.membership.stopped == nil {
		if cause := try(l.runOnce); cause != nil {
			l.log.Error("unexpected error in the background loop", "cause", cause, "err", cause)
		}
	}
	l.membership.publishStatus()
	l.reaper.failAll(l.membership.stopped)
}

func (l *loop) runOnce() {
	now := time.Now()
	wake := now.Add(maxPollWait)
	for _, m := range l.managers {
		wake = earliest(wake, l.pollManager(m, now))
	}
	l.membership.publishStatus()
	if l.membership.stopped != nil {
		return
	}
	l.pump(earliest(wake, l.reaper.nextDeadline()))
	l.reaper.reap(time.Now())
}

// pollManager keeps one manager's panic from costing the others their turn, and
// the loop its I/O and its reaping.
func (l *loop) pollManager(m requestManager, now time.Time) (next time.Time) {
	if l.defects.Has(SharedPoll) {
		return m.poll(now)
	}
	if cause := try(func() { next = m.poll(now) }); cause != nil {
		l.log.Error("request manager failed", "manager", m.name(), "cause", cause, "err", cause)
		return now.Add(retryBackoff)
	}
	return next
}

// pump sends the queued requests, and then handles one response or application
// event, if one comes in time.
func (l *loop) pump(until time.Time) {
	l.network.flush()
	timeout := time.NewTimer(time.Until(until))
	defer timeout.Stop()
	select {
	case call := <-l.network.completed:
		l.network.dispatch(call)
	case e := <-l.events:
		l.reaper.add(e)
		if cause := try(func() { e.process(e) }); cause != nil {
			l.log.Error("application event failed", "cause", cause, "err", cause)
			e.complete(cause)
		}
	case <-timeout.C:
	}
}

// try runs f and returns what it panicked with, if it did.
func try(f func()) (cause error) {
	defer func() {
		switch v := recover().(type) {
		case nil:
		case error:
			cause = v
		default:
			cause = fmt.Errorf("panic: %v", v)
		}
	}()
	f()
	return nil
}

// earliest returns the earlier of two times, of which the zero time is never.
func earliest(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}
