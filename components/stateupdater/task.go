// Package stateupdater is the pair of threads that restore state in Kafka Streams,
// cut down to the hand-over between them (see KAFKA-20721).
//
// A stream [Thread] opens the tasks assigned to it and hands them to an updater
// goroutine, which restores each from its changelog and hands it back. In a
// rebalance the thread asks for a task's removal, and waits. The updater can die
// at any point of this, and cannot be restarted.
package stateupdater

import (
	"errors"
	"fmt"

	"github.com/racelab/racelab/components/broker"
)

// Store is the local state of one task. One goroutine uses it at a time, and ends
// its use with one call to Close or Abort.
//
// An error from Restore or Checkpoint fails only this task, and the stream thread
// then shuts down in good order. A panic in them kills the updater too.
type Store interface {
	// Restore applies the next records of the changelog.
	Restore(records []broker.Record) error
	// Checkpoint saves the offset from which a later restoration may resume.
	Checkpoint(offset int64) error
	// Start tells a restored store that its task is running.
	Start()
	// Close closes the store clean: it keeps its checkpoint.
	Close()
	// Abort closes the store dirty: it discards its contents and checkpoint.
	Abort(cause error)
}

// TaskError is Kafka's StreamsException: it leaves the updater running, and the stream thread rethrows it.
type TaskError struct {
	Task int32
	Err  error
}

func (e *TaskError) Error() string { return fmt.Sprintf("task %d: %v", e.Task, e.Err) }
func (e *TaskError) Unwrap() error { return e.Err }

var (
	// ErrShutdown fails the tasks that the updater still holds when it is shut down.
	ErrShutdown = errors.New("the state updater was shut down")

	errNoAnswer   = errors.New("the state updater did not answer")
	errNotRunning = errors.New("the state updater is not running")
)

// task belongs to the stream thread or to the updater, never to both.
type task struct {
	id     int32 // also its partition of the changelog
	store  Store
	offset int64 // of the next record to restore
	end    int64 // where restoration stops; -1 until the broker has said
}

// outcome is how the updater gives a task back. A removal that failed has no task.
type outcome struct {
	task *task
	err  error
}

// signal wakes the goroutine that waits on it, now or at its next wait.
type signal chan struct{}

func newSignal() signal { return make(signal, 1) }

func (s signal) notify() {
	select {
	case s <- struct{}{}:
	default:
	}
}
