package offsetlog

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/racelab/racelab/components/broker"
	"github.com/racelab/racelab/components/defect"
)

// The mistakes that a log can be built with.
const (
	// SilentDeath makes a failed worker log the cause and exit, telling no read.
	SilentDeath defect.Name = "silent-death"
	// CheckThenEnqueue looks for a failure and then queues a read, without one
	// lock over both.
	CheckThenEnqueue defect.Name = "check-then-enqueue"
)

// Config sets up a Log.
type Config struct {
	Broker broker.ClientConfig
	// Topic is the compacted topic, and Partitions its number of partitions.
	Topic      string
	Partitions int32
	// PollWait is how long the broker may hold a fetch that finds nothing. It
	// must be below Broker.Timeout. The default is 500 milliseconds.
	PollWait time.Duration
	// RetryBackoff is the pause after a retriable error. The default is 100
	// milliseconds.
	RetryBackoff time.Duration
	// Logger may be nil.
	Logger  *slog.Logger
	Defects defect.Set
}

func (c Config) withDefaults() Config {
	c.PollWait = cmp.Or(c.PollWait, 500*time.Millisecond)
	c.RetryBackoff = cmp.Or(c.RetryBackoff, 100*time.Millisecond)
	c.Broker.Timeout = cmp.Or(c.Broker.Timeout, c.PollWait+30*time.Second)
	if c.Logger == nil {
		c.Logger = slog.New(slog.DiscardHandler)
	}
	return c
}

func (c Config) validate() error {
	switch {
	case c.Broker.Addr == "" || c.Topic == "" || c.Partitions < 1:
		return errors.New("set all of Broker.Addr, Topic and Partitions")
	case c.PollWait < time.Millisecond || c.RetryBackoff < 0:
		return errors.New("set PollWait to a millisecond or more, and RetryBackoff to no less than zero")
	case c.PollWait >= c.Broker.Timeout:
		return fmt.Errorf("a PollWait of %v needs a Broker.Timeout above it, not %v", c.PollWait, c.Broker.Timeout)
	}
	return c.Defects.Validate(SilentDeath, CheckThenEnqueue)
}
