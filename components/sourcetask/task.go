package sourcetask

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"
)

var errStopped = errors.New("stop requested")

// Task copies a Source to a topic, at least once. Across a clean stop with a
// healthy broker it copies each record exactly once.
type Task struct {
	cfg       Config
	submitted *Submitted
	offsets   *offsetStore

	stopped context.Context
	stop    context.CancelFunc
}

// New returns a task that is ready to run.
func New(cfg Config) (*Task, error) {
	if err := cfg.validate(); err != nil {
		return nil, fmt.Errorf("sourcetask: %w", err)
	}
	cfg = cfg.withDefaults()
	t := &Task{cfg: cfg, submitted: NewSubmitted(cfg.Defects...), offsets: newOffsetStore(cfg)}
	t.stopped, t.stop = context.WithCancel(context.Background())
	return t, nil
}

// Stop asks for a clean stop, and does not wait for it. The task submits no
// more, waits for the records in flight and commits, so Run returns within twice
// FlushTimeout.
func (t *Task) Stop() {
	t.stop()
}

// Run resumes from the committed offsets and copies records until Stop is called
// or the source or the producer fails. Ending ctx abandons the task at once,
// with no last commit. Call Run once.
func (t *Task) Run(ctx context.Context) error {
	defer t.offsets.close()
	polling, stopPolling := context.WithCancelCause(ctx)
	defer stopPolling(nil)
	defer context.AfterFunc(t.stopped, func() { stopPolling(errStopped) })()

	committed, err := t.offsets.load(polling)
	if err != nil {
		stopPolling(fmt.Errorf("loading offsets: %w", err))
		return failure(polling)
	}
	t.cfg.Source.Resume(committed)

	producer := newProducer(ctx, t.cfg, stopPolling)
	var committer sync.WaitGroup
	committer.Go(func() { t.commitPeriodically(ctx, polling.Done()) })
	stopPolling(t.pump(polling, producer))

	if t.cfg.Defects.Has(SharedDeadline) {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, t.cfg.FlushTimeout)
		defer cancel()
	}
	if !t.cfg.Defects.Has(NoDrain) && !t.submitted.AwaitAll(ctx, t.cfg.FlushTimeout) {
		t.cfg.Logger.Warn("gave up on records in flight", "records", t.submitted.InFlight())
	}
	producer.close()
	committer.Wait()
	return errors.Join(failure(polling), t.commit(ctx))
}

// failure returns why polling ended, unless it was asked to.
func failure(polling context.Context) error {
	if cause := context.Cause(polling); !errors.Is(cause, errStopped) {
		return cause
	}
	return nil
}

// pump moves records from the source to the producer until either fails or ctx ends.
func (t *Task) pump(ctx context.Context, producer *producer) error {
	for ctx.Err() == nil {
		records, err := t.cfg.Source.Poll(ctx)
		if err != nil {
			return fmt.Errorf("polling the source: %w", err)
		}
		for _, record := range records {
			// Room comes first: a record that was submitted and never sent would
			// hold up the drain.
			if err := producer.reserve(ctx); err != nil {
				return err
			}
			producer.send(record, t.submitted.Submit(record.SourcePartition, record.SourceOffset).Ack)
		}
	}
	return ctx.Err()
}

// commitPeriodically lets a commit in progress finish when stop closes. Cut
// short, it could reach the broker after the last commit and undo it.
func (t *Task) commitPeriodically(ctx context.Context, stop <-chan struct{}) {
	for pause(stop, t.cfg.CommitInterval) {
		if err := t.commit(ctx); err != nil {
			t.cfg.Logger.Warn("periodic commit failed", "err", err, "error", err)
		}
	}
}

func (t *Task) commit(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, t.cfg.FlushTimeout)
	defer cancel()
	if err := t.offsets.save(ctx, t.submitted.Committable()); err != nil {
		return fmt.Errorf("committing offsets: %w", err)
	}
	return nil
}

// pause sleeps for d, and reports false if stop closes first.
func pause(stop <-chan struct{}, d time.Duration) bool {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
		return true
	case <-stop:
		return false
	}
}
