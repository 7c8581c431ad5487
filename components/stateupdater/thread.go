package stateupdater

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"github.com/racelab/racelab/components/defect"
	"github.com/racelab/racelab/sim/probe"
)

const (
	// RemovalTimeout gives up the wait for a removal after five minutes.
	RemovalTimeout defect.Name = "removal-timeout"
	// OrphanedFutures leaves the tasks and removals of a dead updater unanswered.
	OrphanedFutures defect.Name = "orphaned-futures"
	// ReportBeforePublish fails a dying updater's tasks before it publishes the cause.
	ReportBeforePublish defect.Name = "report-before-publish"
	// LateFatalCheck looks for the updater's death only after adding tasks and
	// handling failures.
	LateFatalCheck defect.Name = "late-fatal-check"
	// ShutdownUndrained shuts the updater down without taking its restored tasks.
	ShutdownUndrained defect.Name = "shutdown-undrained"
)

// slowRemoval is how long Kafka once waited for a removal.
const slowRemoval = 5 * time.Minute

// Config sets up a Thread.
type Config struct {
	// Broker is the host:port of the broker that holds the changelog.
	Broker string
	// Changelog is the topic to restore from. Task i reads partition i.
	Changelog string
	// Partitions is the number of partitions that Changelog has.
	Partitions int32
	// MaxPollRecords limits the records in one call to Restore. The default is 1,000.
	MaxPollRecords int
	// Open opens a task's store, and returns its checkpoint, or 0 if it has none.
	// An error ends the thread.
	Open func(task int32) (store Store, checkpoint int64, err error)
	// Logger receives warnings and errors. Nil discards them.
	Logger *slog.Logger
	// Defects are the mistakes to make. The empty set is the correct thread.
	Defects defect.Set
}

// Thread is a stream thread with its task manager and state updater.
type Thread struct {
	config     Config
	updater    *updater
	wake       signal
	assignment atomic.Pointer[[]int32]

	// Only Run uses these.
	pending   []*task        // opened, and not yet handed over
	restoring map[int32]bool // held by the updater
	running   map[int32]*task
}

// NewThread returns a thread with no tasks.
func NewThread(config Config) (*Thread, error) {
	if err := config.Defects.Validate(RemovalTimeout, OrphanedFutures, ReportBeforePublish, LateFatalCheck, ShutdownUndrained); err != nil {
		return nil, err
	}
	if config.Broker == "" || config.Changelog == "" || config.Partitions <= 0 || config.Open == nil {
		return nil, errors.New("a stream thread needs Config.Broker, Changelog, Partitions and Open")
	}
	if config.MaxPollRecords <= 0 {
		config.MaxPollRecords = 1000
	}
	if config.Logger == nil {
		config.Logger = slog.New(slog.DiscardHandler)
	}
	th := &Thread{config: config, wake: newSignal(), restoring: make(map[int32]bool), running: make(map[int32]*task)}
	th.updater = newUpdater(config, th.wake)
	th.assignment.Store(new([]int32))
	return th, nil
}

// New is NewThread, under the name that every component's constructor has.
func New(config Config) (*Thread, error) { return NewThread(config) }

// Assign starts a rebalance, after which the thread has just these tasks. It
// does not wait, and may be called from any goroutine.
func (th *Thread) Assign(tasks ...int32) error {
	for _, id := range tasks {
		if id < 0 || id >= th.config.Partitions {
			return fmt.Errorf("task %d has no partition: %s has 0 to %d", id, th.config.Changelog, th.config.Partitions-1)
		}
	}
	assignment := slices.Compact(slices.Sorted(slices.Values(tasks)))
	th.assignment.Store(&assignment)
	th.wake.notify()
	return nil
}

// UpdaterErr returns why the state updater died, or nil. It may be called from
// any goroutine.
func (th *Thread) UpdaterErr() error { return th.updater.fatalCause() }

// Run runs the thread until ctx is done or the thread dies, and returns the
// cause of a death: the updater's, or a [TaskError]. Either way it has closed every store. Call it once.
func (th *Thread) Run(ctx context.Context) error {
	th.updater.start()
	err := th.runLoop(ctx)
	th.shutdown()
	if err == nil {
		return th.UpdaterErr() // it may have died on its last turn
	}
	return err
}

func (th *Thread) runLoop(ctx context.Context) error {
	for ctx.Err() == nil {
		if err := th.turn(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (th *Thread) turn(ctx context.Context) error {
	if err := th.checkUpdater(); err != nil {
		return err
	}
	// A real thread would be polling for input and processing it here.
	select {
	case <-th.wake:
		return th.rebalance(*th.assignment.Load())
	case <-ctx.Done():
		return nil
	}
}

func (th *Thread) checkUpdater() error {
	late := th.config.Defects.Has(LateFatalCheck)
	if cause := th.UpdaterErr(); cause != nil && !late {
		return cause
	}
	for _, t := range th.pending {
		th.restoring[t.id] = true
		th.updater.add(t)
	}
	th.pending = nil
	if err := th.closeFailed(); err != nil {
		// The updater may have died since the check above.
		if cause := th.UpdaterErr(); cause != nil && !late {
			return cause
		}
		return err
	}
	if cause := th.UpdaterErr(); cause != nil && late {
		return cause
	}
	for _, t := range th.updater.drainRestored() {
		delete(th.restoring, t.id)
		th.running[t.id] = t
		t.store.Start()
	}
	return nil
}

// closeFailed closes the updater's failed tasks dirty, and returns the last error.
func (th *Thread) closeFailed() (last error) {
	for _, failure := range th.updater.drainFailed() {
		delete(th.restoring, failure.task.id)
		failure.task.store.Abort(failure.err)
		last = failure.err
	}
	return last
}

// rebalance closes the tasks that are no longer assigned, and opens those that
// are missing.
func (th *Thread) rebalance(assigned []int32) error {
	if err := th.removeRevoked(assigned); err != nil {
		return err
	}
	for _, id := range slices.Sorted(maps.Keys(th.running)) {
		if !slices.Contains(assigned, id) {
			th.running[id].store.Close()
			delete(th.running, id)
		}
	}
	for _, id := range assigned {
		if th.restoring[id] || th.running[id] != nil {
			continue
		}
		store, checkpoint, err := th.config.Open(id)
		if err != nil {
			return fmt.Errorf("open task %d: %w", id, err)
		}
		th.pending = append(th.pending, &task{id: id, store: store, offset: checkpoint, end: -1})
	}
	return nil
}

// removeRevoked takes back and closes the revoked tasks that the updater holds.
func (th *Thread) removeRevoked(assigned []int32) (err error) {
	revoked := slices.DeleteFunc(slices.Sorted(maps.Keys(th.restoring)), func(id int32) bool { return slices.Contains(assigned, id) })
	futures := make([]<-chan outcome, len(revoked))
	for i, id := range revoked {
		futures[i] = th.updater.remove(id)
	}
	// Every future is awaited, even after a failure, since any may hold a task.
	for i, id := range revoked {
		removed := th.awaitRemoval(id, futures[i])
		if errors.Is(removed.err, errNoAnswer) && slices.Contains(*th.assignment.Load(), id) {
			delete(th.restoring, id) // it has been assigned again meanwhile, so the next rebalance opens it afresh
			continue
		}
		if removed.task == nil {
			err = fmt.Errorf("remove task %d: %w", id, removed.err)
			continue
		}
		delete(th.restoring, id)
		if removed.err != nil {
			removed.task.store.Abort(removed.err)
			err = cmp.Or(err, removed.err)
		} else {
			removed.task.store.Close()
		}
	}
	return err
}

// awaitRemoval has no time limit. Until the future completes the task is the
// updater's, and a store can stall for as long as it likes.
func (th *Thread) awaitRemoval(id int32, future <-chan outcome) outcome {
	log := th.config.Logger
	log.Debug("awaiting removal", "task", id)
	defer log.Debug("done awaiting removal", "task", id)
	minutes := time.NewTicker(time.Minute)
	defer minutes.Stop()
	for waited := time.Minute; ; waited += time.Minute {
		select {
		case removed := <-future:
			probe.Sometimes("stateupdater: a removal slower than five minutes", removed.task != nil && waited > slowRemoval)
			return removed
		case <-minutes.C:
			log.Warn("still waiting for the state updater to remove a task", "task", id, "waited", waited)
			if waited >= slowRemoval && th.config.Defects.Has(RemovalTimeout) {
				return outcome{err: fmt.Errorf("%w within %v", errNoAnswer, waited)}
			}
		}
	}
}

// awaitHalt has no time limit either.
func (th *Thread) awaitHalt() {
	log := th.config.Logger
	log.Debug("awaiting halt")
	defer log.Debug("done awaiting halt")
	minutes := time.NewTicker(time.Minute)
	defer minutes.Stop()
	halted := th.updater.halt()
	for waited := time.Minute; ; waited += time.Minute {
		select {
		case <-halted:
			return
		case <-minutes.C:
			probe.Sometimes("stateupdater: a shutdown slower than a minute", true)
			log.Warn("still waiting for the state updater to shut down", "waited", waited)
		}
	}
}

func (th *Thread) shutdown() {
	th.awaitHalt()
	// The updater fails whatever it still holds, and a failed task loses its checkpoint.
	if !th.config.Defects.Has(ShutdownUndrained) {
		for _, t := range th.updater.drainRestored() {
			probe.Sometimes("stateupdater: shutdown with a restored task waiting", true)
			t.store.Close()
		}
	}
	th.updater.shutdown()
	_ = th.closeFailed() // each store is told its own cause
	for _, t := range th.pending {
		t.store.Close()
	}
	for _, id := range slices.Sorted(maps.Keys(th.running)) {
		th.running[id].store.Close()
	}
}
