package membership

import (
	"slices"
	"time"
)

// An event is a call that the application has handed to the background loop.
// The caller has no timer of its own: it relies on the reaper.
type event struct {
	process  func(*event)
	deadline time.Time
	expired  func() // optional; runs once the event has failed with ErrTimeout
	result   chan error
	done     bool
}

func (e *event) complete(err error) {
	if !e.done {
		e.done = true
		e.result <- err
	}
}

// reaper fails the events that outlive their deadlines.
type reaper struct {
	events []*event
}

func (r *reaper) add(e *event) {
	r.events = append(r.events, e)
}

func (r *reaper) nextDeadline() (next time.Time) {
	for _, e := range r.events {
		if !e.done {
			next = earliest(next, e.deadline)
		}
	}
	return next
}

func (r *reaper) reap(now time.Time) {
	for _, e := range r.events {
		if !e.done && !now.Before(e.deadline) {
			e.complete(ErrTimeout)
			if e.expired != nil {
				e.expired()
			}
		}
	}
	r.events = slices.DeleteFunc(r.events, func(e *event) bool { return e.done })
}

func (r *reaper) failAll(cause error) {
	for _, e := range r.events {
		e.complete(cause)
	}
}
