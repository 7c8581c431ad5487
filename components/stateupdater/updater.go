package stateupdater

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/racelab/racelab/components/broker"
	"github.com/racelab/racelab/sim/probe"
)

// action is a request from the stream thread: add a task, or remove one.
type action struct {
	add     *task
	remove  int32
	removed chan outcome // the future of a removal
}

// updater restores tasks on a goroutine of its own, after DefaultStateUpdater.
type updater struct {
	config Config
	input  signal // there are actions
	output signal // there are restored or failed tasks, or a cause
	cancel context.CancelFunc
	done   chan struct{}

	updating map[int32]*task // the goroutine's own, until done is closed

	cause atomic.Pointer[error] // why the goroutine died

	mu       sync.Mutex
	stopped  error    // why actions are no longer accepted
	actions  []action // each stays here until it is complete, so that a death finds it
	restored []*task
	failed   []outcome
}

func newUpdater(config Config, output signal) *updater {
	return &updater{config: config, input: newSignal(), output: output, done: make(chan struct{}), updating: make(map[int32]*task)}
}

func (u *updater) start() {
	ctx, cancel := context.WithCancel(context.Background())
	u.cancel = cancel
	go u.run(ctx)
}

// add hands a task over.
func (u *updater) add(t *task) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.stopped != nil {
		probe.Sometimes("stateupdater: a task is added after the death", true)
		u.failed = append(u.failed, outcome{t, errNotRunning})
		return
	}
	u.actions = append(u.actions, action{add: t})
	u.input.notify()
}

// remove asks for a task back, whether it is updating, restored or failed.
func (u *updater) remove(id int32) <-chan outcome {
	removed := make(chan outcome, 1)
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.stopped != nil {
		removed <- outcome{err: u.stopped}
		return removed
	}
	u.actions = append(u.actions, action{remove: id, removed: removed})
	u.input.notify()
	return removed
}

func (u *updater) drainRestored() []*task {
	u.mu.Lock()
	defer u.mu.Unlock()
	restored := u.restored
	u.restored = nil
	return restored
}

func (u *updater) drainFailed() []outcome {
	u.mu.Lock()
	defer u.mu.Unlock()
	failed := u.failed
	u.failed = nil
	return failed
}

// fatalCause returns why the updater died, or nil.
func (u *updater) fatalCause() error {
	if cause := u.cause.Load(); cause != nil {
		return *cause
	}
	return nil
}

// halt ends the goroutine, so that no more tasks become restored.
func (u *updater) halt() (halted <-chan struct{}) {
	u.cancel()
	return u.done
}

// shutdown fails every task that a halted updater still holds, even restored ones.
func (u *updater) shutdown() {
	u.failAll(ErrShutdown)
	for _, t := range u.drainRestored() {
		u.fail(t, ErrShutdown)
	}
}

func (u *updater) run(ctx context.Context) {
	defer close(u.done)
	defer func() {
		switch thrown := recover().(type) {
		case nil:
		case error:
			u.die(thrown)
		default:
			u.die(fmt.Errorf("%v", thrown))
		}
	}()
	changelog := newChangelogReader(u.config)
	defer changelog.close()
	for ctx.Err() == nil {
		u.performActions()
		if probe.Fault("stateupdater: unexpected throw") {
			panic(errors.New("illegal state in the state updater"))
		}
		if len(u.updating) > 0 {
			u.restoreTasks(ctx, changelog)
			continue
		}
		select {
		case <-u.input:
		case <-ctx.Done():
		}
	}
}

func (u *updater) performActions() {
	for {
		u.mu.Lock()
		if len(u.actions) == 0 {
			u.mu.Unlock()
			return
		}
		next := u.actions[0]
		u.mu.Unlock()

		if next.add != nil {
			u.updating[next.add.id] = next.add
		} else {
			next.removed <- u.removeTask(next.remove)
		}

		u.mu.Lock()
		u.actions = u.actions[1:]
		u.mu.Unlock()
	}
}

func (u *updater) removeTask(id int32) outcome {
	if t := u.updating[id]; t != nil && u.checkpoint(t) {
		delete(u.updating, id)
		return outcome{task: t}
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	if i := slices.IndexFunc(u.restored, func(t *task) bool { return t.id == id }); i >= 0 {
		t := u.restored[i]
		u.restored = slices.Delete(u.restored, i, i+1)
		return outcome{task: t}
	}
	if i := slices.IndexFunc(u.failed, func(o outcome) bool { return o.task.id == id }); i >= 0 {
		failure := u.failed[i]
		u.failed = slices.Delete(u.failed, i, i+1)
		return failure
	}
	return outcome{err: fmt.Errorf("the state updater does not hold task %d", id)}
}

func (u *updater) restoreTasks(ctx context.Context, changelog *changelogReader) {
	tasks := u.updatingTasks()
	batches, ok := changelog.poll(ctx, tasks)
	if !ok {
		return
	}
	for _, t := range tasks {
		if !u.restore(t, batches[t.id]) || !u.checkpoint(t) || t.offset < t.end {
			continue
		}
		delete(u.updating, t.id)
		u.mu.Lock()
		u.restored = append(u.restored, t)
		u.mu.Unlock()
		u.output.notify()
	}
}

// restore reports whether t is still updating.
func (u *updater) restore(t *task, records []broker.Record) bool {
	var err error
	if t.offset > t.end {
		err = fmt.Errorf("offset %d is past the changelog's end, %d", t.offset, t.end)
	} else if len(records) > 0 {
		err = t.store.Restore(records)
	}
	if err != nil {
		probe.Sometimes("stateupdater: a fault in restore", true)
		u.fail(t, &TaskError{t.id, fmt.Errorf("restore: %w", err)})
		return false
	}
	if len(records) > 0 {
		t.offset = records[len(records)-1].Offset + 1
	}
	return true
}

// checkpoint reports whether t is still updating.
func (u *updater) checkpoint(t *task) bool {
	if err := t.store.Checkpoint(t.offset); err != nil {
		probe.Sometimes("stateupdater: a fault in checkpoint", true)
		u.fail(t, &TaskError{t.id, fmt.Errorf("checkpoint: %w", err)})
		return false
	}
	return true
}

func (u *updater) fail(t *task, err error) {
	delete(u.updating, t.id)
	u.mu.Lock()
	u.failed = append(u.failed, outcome{t, err})
	u.mu.Unlock()
	u.output.notify()
}

// die answers everyone who depends on the updater. The cause goes first, so that
// whoever sees a failed task can also see why.
func (u *updater) die(thrown error) {
	defer u.output.notify()
	cause := fmt.Errorf("the state updater died: %w", thrown)
	u.config.Logger.Error("state updater died", "err", thrown)
	u.mu.Lock()
	probe.Sometimes("stateupdater: death with no tasks", len(u.updating) == 0 && len(u.actions) == 0)
	probe.Sometimes("stateupdater: death with a removal pending", slices.ContainsFunc(u.actions, func(a action) bool { return a.add == nil }))
	u.mu.Unlock()

	switch defects := u.config.Defects; {
	case defects.Has(OrphanedFutures):
		u.cause.Store(&cause)
	case defects.Has(ReportBeforePublish):
		u.failAll(cause)
		u.cause.Store(&cause)
	default:
		u.cause.Store(&cause)
		u.failAll(cause)
	}
}

// failAll fails the updating tasks, and the actions that are or will be queued.
func (u *updater) failAll(cause error) {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.stopped = cause
	for _, t := range u.updatingTasks() {
		u.failed = append(u.failed, outcome{t, cause})
	}
	for _, a := range u.actions {
		if a.add != nil {
			u.failed = append(u.failed, outcome{a.add, cause})
		} else {
			a.removed <- outcome{err: cause}
		}
	}
	clear(u.updating)
	u.actions = nil
	u.output.notify()
}

func (u *updater) updatingTasks() []*task {
	return slices.SortedFunc(maps.Values(u.updating), func(a, b *task) int { return cmp.Compare(a.id, b.id) })
}
