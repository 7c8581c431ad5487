// Package cutoff ends the stages of an exploration in good order, before go test's
// -timeout or after a signal, so that what has been found is still saved and told.
package cutoff

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync/atomic"
	"testing"
	"time"

	"github.com/racelab/racelab/internal/model/protocol"
)

// The causes with which a stage's context ends.
var (
	ErrTimeout = errors.New("go test -timeout was near")
	ErrBound   = errors.New("simrun's --time ran out")
	ErrSignal  = errors.New("it was interrupted")
)

const (
	// A search leaves a quarter of the time, up to maxReserve, for looking into
	// a failure and for the tests that follow.
	reserveDivisor = 4
	maxReserve     = 30 * time.Second

	// Once one search has used its time up, each later one whose budget comes from
	// the command line would do the same. It gets only this part of what is left.
	leftoverDivisor = 8
)

// timeIsShort is set once a search of this process has met the time-out.
var timeIsShort atomic.Bool

// Cutoff holds a context for each stage. They end in the order of the fields.
type Cutoff struct {
	Search, Shrink, Confirm context.Context

	endWork, endConfirm context.CancelCauseFunc
	stopTimers          []context.CancelFunc
	listening           bool
}

// New returns the cutoff of a simulation that tb starts now. tb may be nil.
// isLong says that the command line has set the budget of every test.
func New(tb testing.TB, isLong bool) *Cutoff {
	c := new(Cutoff)
	c.Shrink, c.endWork = context.WithCancelCause(context.Background())
	c.Confirm, c.endConfirm = context.WithCancelCause(context.Background())
	c.Search = c.Shrink
	if deadline, ok := deadlineOf(tb); ok {
		search, shrink, confirm := divide(time.Until(deadline), isLong && timeIsShort.Load())
		c.limit(ErrTimeout, search, shrink, confirm)
	}
	var shrinkBy, confirmBy int64
	if _, err := fmt.Sscan(os.Getenv(protocol.EnvDeadline), &shrinkBy, &confirmBy); err == nil {
		shrink := time.Until(time.Unix(0, shrinkBy))
		c.limit(ErrBound, shrink, shrink, time.Until(time.Unix(0, confirmBy)))
	}
	return c
}

func deadlineOf(tb testing.TB) (time.Time, bool) {
	t, ok := tb.(*testing.T) // benchmarks have no time-out
	if !ok {
		return time.Time{}, false
	}
	return t.Deadline()
}

// divide returns how long from now each stage may last, given the time that is left.
func divide(left time.Duration, isLeftover bool) (search, shrink, confirm time.Duration) {
	reserve := min(left/reserveDivisor, maxReserve)
	search = left - reserve
	if isLeftover {
		search = left / leftoverDivisor
	}
	return search, left - reserve*3/4, left - reserve/4
}

func (c *Cutoff) limit(cause error, search, shrink, confirm time.Duration) {
	for stage, d := range map[*context.Context]time.Duration{&c.Search: search, &c.Shrink: shrink, &c.Confirm: confirm} {
		var stop context.CancelFunc
		*stage, stop = context.WithTimeoutCause(*stage, d, cause)
		c.stopTimers = append(c.stopTimers, stop)
	}
}

// Close releases the timers.
func (c *Cutoff) Close() {
	if errors.Is(context.Cause(c.Search), ErrTimeout) {
		timeIsShort.Store(true)
	}
	for _, stop := range c.stopTimers {
		stop()
	}
}
