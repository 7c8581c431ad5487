package timers

import (
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/engine/events"
)

// Without the patched runtime the time stays 0, and there are only events.

func newClock(stalls time.Duration, isLifelike bool) *Clock {
	c := new(Clock)
	c.Begin(new(rt.State), 1, stalls, isLifelike)
	return c
}

func TestEventsComeInOrder(t *testing.T) {
	c := newClock(0, false)
	var late, tied, first, never events.Event
	c.After(math.MaxInt64, &never)
	c.After(time.Hour, &late)
	c.After(-time.Second, &first)
	c.After(time.Hour, &tied)
	require.EqualValues(t, time.Hour, c.Last(Forever))
	for i, want := range []*events.Event{&first, &late, &tied} {
		due, _ := c.FindDue()
		require.Equal(t, i == 0, due)
		_, next := c.Next()
		require.Same(t, want, next)
		c.Cancel(next)
	}
	require.Panics(t, func() { c.Begin(nil, 1, 0, false) }, "an event is left")
	require.Panics(t, func() { c.Set(-1) })
}

func TestAStallIsOfferedOnlyWhereItWouldShow(t *testing.T) {
	c := newClock(time.Second, false)
	var e events.Event
	c.After(time.Minute, &e)
	require.False(t, c.StallWouldShow())
	c.After(time.Second, &e)
	require.True(t, c.StallWouldShow())
	var limit int64
	c.Stall(func(until int64) { limit = until })
	require.EqualValues(t, time.Second, limit)
	c.StopStalls()
	require.False(t, c.Stalls())
}

func TestOnlyALifelikeTimerFiresLate(t *testing.T) {
	c := newClock(0, true)
	require.EqualValues(t, 100+overshoot, c.Arrival(100, nil, Forever))
	require.EqualValues(t, 150, c.Arrival(100, nil, 150))
	require.EqualValues(t, 100, c.Arrival(100, new(events.Event), Forever))
	undo := c.BeExact()
	require.EqualValues(t, 100, c.Arrival(100, nil, Forever))
	undo()
	require.True(t, c.Lifelike())
	require.Equal(t, c.Set(5), c.Set(7), "its readings stay out of the hash")
}
