package offsetlog

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/racelab/racelab/components/broker"
)

// worker is the state that only the worker goroutine touches.
type worker struct {
	log       *Log
	consumer  *broker.Client
	admin     *broker.Client // a waiting fetch would hold up end offsets on one connection
	positions []int64
	fetching  chan fetchResult // set while a fetch is in flight
}

type fetchResult struct {
	records [][]broker.Record
	err     error
}

func (l *Log) work(ctx context.Context) {
	defer close(l.exited)
	w := &worker{
		log:       l,
		consumer:  broker.NewClient(l.cfg.Broker),
		admin:     broker.NewClient(l.cfg.Broker),
		positions: make([]int64, l.cfg.Partitions),
	}
	defer w.close()

	err := catch(func() error { return w.run(ctx) })
	if ctx.Err() != nil {
		l.failAll(ErrStopped)
		return
	}
	l.cfg.Logger.Error("offset log worker failed", "topic", l.cfg.Topic, "err", err, "error", err)
	if !l.cfg.Defects.Has(SilentDeath) {
		l.failAll(fmt.Errorf("offset log worker failed: %w", err))
	}
}

// catch turns a panic into an error, since the reads must hear of any end of the worker.
func catch(f func() error) (err error) {
	defer func() {
		switch thrown := recover().(type) {
		case nil:
		case error:
			err = fmt.Errorf("%w: %w", errPanicked, thrown)
		default:
			err = fmt.Errorf("%w: %v", errPanicked, thrown)
		}
	}()
	return f()
}

var errPanicked = errors.New("panic")

// run tails the topic until ctx ends or an error is not retriable.
func (w *worker) run(ctx context.Context) error {
	for retrying := false; ; {
		err := w.turn(ctx)
		sometimes("a retry that succeeds", retrying && err == nil)
		if retrying = err != nil; !retrying {
			continue
		}
		if !broker.Retriable(err) || errors.Is(err, errPanicked) {
			return err
		}
		w.log.cfg.Logger.Warn("retrying", "topic", w.log.cfg.Topic, "err", err, "error", err)
		select {
		case <-time.After(w.log.cfg.RetryBackoff):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (w *worker) turn(ctx context.Context) error {
	// A read queued from here on may follow a write past the end offsets that
	// this turn gets, so it waits for the next.
	reads := w.log.queued()
	if reads == 0 {
		return w.poll(ctx, w.log.wakeup)
	}
	ends, err := w.admin.EndOffsets(ctx, w.log.cfg.Topic, w.log.cfg.Partitions)
	if err != nil {
		return fmt.Errorf("fetching end offsets: %w", err)
	}
	for partition, end := range ends {
		for w.positions[partition] < end {
			if err := w.poll(ctx, nil); err != nil {
				return err
			}
		}
	}
	w.log.completeOldest(reads)
	return nil
}

// poll applies one fetch. A wakeup leaves that fetch in flight for the next poll.
func (w *worker) poll(ctx context.Context, wakeup <-chan struct{}) error {
	if w.fetching == nil {
		w.fetching = make(chan fetchResult, 1)
		go w.fetch(ctx, slices.Clone(w.positions), w.fetching)
	}
	select {
	case <-wakeup:
		return nil
	case result := <-w.fetching:
		w.fetching = nil
		if result.err != nil {
			return fmt.Errorf("consuming: %w", result.err)
		}
		for partition, records := range result.records {
			for _, record := range records {
				w.log.apply(record)
				w.positions[partition] = record.Offset + 1
			}
		}
		return nil
	}
}

func (w *worker) fetch(ctx context.Context, from []int64, result chan<- fetchResult) {
	var records [][]broker.Record
	err := catch(func() (err error) {
		records, err = w.consumer.Fetch(ctx, w.log.cfg.Topic, from, w.log.cfg.PollWait)
		return err
	})
	result <- fetchResult{records, err}
}

func (w *worker) close() {
	w.admin.Close()
	w.consumer.Close()
	if w.fetching != nil {
		<-w.fetching
	}
}
