// Package offsetlog keeps a table in step with a compacted topic, as Kafka
// Connect's KafkaBasedLog does for source offsets.
//
// A worker goroutine tails the topic. It retries what is retriable; any other
// error or a panic ends it for good, and from then on every read fails with that.
package offsetlog

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"sync"

	"github.com/racelab/racelab/components/broker"
)

// ErrStopped is the cause with which Stop ends reads.
var ErrStopped = errors.New("offset log stopped")

// Log is a running worker and its table. It is safe for concurrent use.
type Log struct {
	cfg      Config
	producer *broker.Client
	wakeup   chan struct{}
	stop     context.CancelFunc
	exited   chan struct{}

	mu    sync.Mutex
	table map[string][]byte
	reads []func(error) // oldest first
	cause error         // why the worker ended
}

// Start begins to tail the topic from its start.
func Start(cfg Config) (*Log, error) {
	cfg = cfg.withDefaults()
	if err := cfg.validate(); err != nil {
		return nil, fmt.Errorf("offsetlog: %w", err)
	}
	ctx, stop := context.WithCancel(context.Background())
	l := &Log{
		cfg:      cfg,
		producer: broker.NewClient(cfg.Broker),
		wakeup:   make(chan struct{}, 1),
		stop:     stop,
		exited:   make(chan struct{}),
		table:    make(map[string][]byte),
	}
	go l.work(ctx)
	return l, nil
}

// Stop ends the worker, and with it every queued read, before it returns.
func (l *Log) Stop() {
	l.stop()
	l.producer.Close()
	<-l.exited
}

// Write appends a value for key, and returns once the broker has it. A nil value
// deletes the key. A failed write is not retried, and may have taken effect.
func (l *Log) Write(ctx context.Context, key string, value []byte) error {
	partition := crc32.ChecksumIEEE([]byte(key)) % uint32(l.cfg.Partitions)
	_, err := l.producer.Produce(ctx, l.cfg.Topic, int32(partition), broker.Record{Key: []byte(key), Value: value})
	return err
}

// Read returns key's value, or nil, as of no earlier than the call.
func (l *Log) Read(ctx context.Context, key string) ([]byte, error) {
	future := make(chan error, 1)
	l.ReadToEnd(func(err error) { future <- err })
	select {
	case err := <-future:
		if err != nil {
			return nil, err
		}
		return l.Cached(key), nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// Cached returns key's value, or nil, as far as the worker has read.
func (l *Log) Cached(key string) []byte {
	l.mu.Lock()
	defer l.mu.Unlock()
	return bytes.Clone(l.table[key])
}

// ReadToEnd calls done exactly once: with nil when the table holds every write
// acknowledged before the call, or else with the reason that it never will. done
// may run on the worker, so it must not block or call Stop.
func (l *Log) ReadToEnd(done func(error)) {
	if cause := l.enqueue(done); cause != nil {
		sometimes("a read after the death", !errors.Is(cause, ErrStopped))
		done(cause)
		return
	}
	select {
	case l.wakeup <- struct{}{}:
	default:
	}
}

// Err returns why the worker ended, or nil while it runs.
func (l *Log) Err() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.cause
}

// enqueue queues a read, unless the worker has ended.
func (l *Log) enqueue(done func(error)) (cause error) {
	if l.cfg.Defects.Has(CheckThenEnqueue) {
		cause = l.Err()
		l.mu.Lock()
	} else {
		l.mu.Lock()
		cause = l.cause
	}
	defer l.mu.Unlock()
	if cause == nil {
		l.reads = append(l.reads, done)
	}
	return cause
}

func (l *Log) queued() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.reads)
}

// completeOldest ends the n oldest reads with success.
func (l *Log) completeOldest(n int) {
	l.mu.Lock()
	reads := l.reads[:n]
	l.reads = l.reads[n:]
	l.mu.Unlock()
	l.notify(reads, nil)
}

// failAll ends the queued reads, and all later ones, with cause.
func (l *Log) failAll(cause error) {
	l.mu.Lock()
	reads := l.reads
	l.reads, l.cause = nil, cause
	l.mu.Unlock()
	sometimes("death with reads queued", len(reads) > 0 && !errors.Is(cause, ErrStopped))
	sometimes("stop with reads queued", len(reads) > 0 && errors.Is(cause, ErrStopped))
	l.notify(reads, cause)
}

// notify keeps one callback's panic from costing the other reads their answer.
func (l *Log) notify(reads []func(error), result error) {
	for _, done := range reads {
		func() {
			defer func() {
				if thrown := recover(); thrown != nil {
					l.cfg.Logger.Error("read callback panicked", "panic", thrown)
				}
			}()
			done(result)
		}()
	}
}

func (l *Log) apply(record broker.Record) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if record.Value == nil {
		delete(l.table, string(record.Key))
	} else {
		l.table[string(record.Key)] = bytes.Clone(record.Value)
	}
}

// New is Start, under the name that every component's constructor has.
func New(cfg Config) (*Log, error) { return Start(cfg) }
