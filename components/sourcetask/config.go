package sourcetask

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/racelab/racelab/components/broker"
	"github.com/racelab/racelab/components/defect"
)

// Record is one record of a source.
type Record struct {
	// SourcePartition and SourceOffset say where the source had it.
	SourcePartition string
	SourceOffset    int64
	// Partition is where it goes in the task's topic.
	Partition  int32
	Key, Value []byte
}

// Source is the system that a task copies from.
type Source interface {
	// Resume is called once, before Poll, with the last committed record of each
	// partition. Polling goes on after those.
	Resume(committed Offsets)
	// Poll waits for the next records. It must return when ctx ends.
	Poll(ctx context.Context) ([]Record, error)
}

// Config sets up a Task.
type Config struct {
	// Name identifies the task's entries in OffsetsTopic across restarts.
	Name   string
	Source Source
	Broker broker.ClientConfig
	// Topic receives the records.
	Topic string
	// OffsetsTopic keeps the committed offsets, in its first partition.
	OffsetsTopic string
	// CommitInterval separates periodic commits. The default is a minute.
	CommitInterval time.Duration
	// FlushTimeout bounds a stop's wait for records in flight, and each commit.
	// The default is 5 seconds.
	FlushTimeout time.Duration
	// RetryBackoff is the pause before a request is sent again. The default is
	// 100 milliseconds.
	RetryBackoff time.Duration
	// MaxInFlight is how many unacked records pause polling. The default is 1024.
	MaxInFlight int
	// Logger may be nil.
	Logger  *slog.Logger
	Defects defect.Set
}

func (c Config) validate() error {
	switch {
	case c.Name == "" || c.Source == nil || c.Broker.Addr == "" || c.Topic == "" || c.OffsetsTopic == "":
		return errors.New("set all of Name, Source, Broker.Addr, Topic and OffsetsTopic")
	case c.CommitInterval < 0 || c.FlushTimeout < 0 || c.RetryBackoff < 0 || c.MaxInFlight < 0:
		return errors.New("none of CommitInterval, FlushTimeout, RetryBackoff and MaxInFlight may be negative")
	}
	return c.Defects.Validate(NoDrain, LockFreeLatch, SharedDeadline)
}

func (c Config) withDefaults() Config {
	c.CommitInterval = cmp.Or(c.CommitInterval, time.Minute)
	c.FlushTimeout = cmp.Or(c.FlushTimeout, 5*time.Second)
	c.RetryBackoff = cmp.Or(c.RetryBackoff, 100*time.Millisecond)
	c.MaxInFlight = cmp.Or(c.MaxInFlight, 1024)
	if c.Logger == nil {
		c.Logger = slog.New(slog.DiscardHandler)
	}
	return c
}
