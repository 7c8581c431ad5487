package properties

import (
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/components/broker"
	"github.com/racelab/racelab/components/stateupdater"
	"github.com/racelab/racelab/sim/probe"
)

// The states of a task's disk.
const (
	storeClosed int32 = iota
	storeOpen
	storeRunning
)

// taskDisk is what a task keeps between one store and the next.
type taskDisk struct {
	app       *streamsApp
	task      int32
	changelog string        // one record for each byte
	stall     time.Duration // of the first call to Restore
	state     atomic.Int32

	contents   string
	checkpoint int64
}

func (d *taskDisk) open() (stateupdater.Store, int64, error) {
	if !d.state.CompareAndSwap(storeClosed, storeOpen) {
		d.app.t.Fatalf("task %d has two owners: it is opened while it is open", d.task)
	}
	d.contents = d.contents[:d.checkpoint]
	return &checkedStore{taskDisk: d}, d.checkpoint, nil
}

// checkedStore fails the run if it is misused. Its fields are plain, so that
// under -race a hand-over without synchronisation fails the run too.
type checkedStore struct {
	*taskDisk
	busy, closed bool
	restored     bool // the whole changelog is checkpointed
	broken       bool // a call has failed or thrown
}

func (s *checkedStore) enter(call string) (leave func()) {
	if s.busy {
		s.app.t.Fatalf("task %d has two owners: %s during another call", s.task, call)
	}
	if s.closed {
		s.app.t.Fatalf("task %d: %s after it was closed", s.task, call)
	}
	if s.broken && call != "Abort" {
		s.app.t.Fatalf("task %d: %s after it failed", s.task, call)
	}
	s.busy = true
	return func() { s.busy = false }
}

func (s *checkedStore) injectFault(fails, throws string) error {
	if probe.Fault(fails) {
		s.broken = true
		return errors.New("disk full")
	}
	if probe.Fault(throws) {
		s.broken = true
		thrown := fmt.Errorf("bug in the store of task %d", s.task)
		s.app.thrown.Store(&thrown)
		panic(thrown)
	}
	return nil
}

func (s *checkedStore) Restore(records []broker.Record) error {
	defer s.enter("Restore")()
	time.Sleep(s.stall)
	s.stall = 0
	for _, r := range records {
		s.contents += string(r.Value)
	}
	return s.injectFault("store: restore fails", "store: restore throws")
}

func (s *checkedStore) Checkpoint(offset int64) error {
	defer s.enter("Checkpoint")()
	require.Equal(s.app.t, s.changelog[:offset], s.contents, "task %d at its checkpoint", s.task)
	if err := s.injectFault("store: checkpoint fails", "store: checkpoint throws"); err != nil {
		return err
	}
	s.checkpoint, s.restored = offset, int(offset) == len(s.changelog)
	return nil
}

func (s *checkedStore) Start() {
	defer s.enter("Start")()
	require.True(s.app.t, s.restored, "task %d starts before it is restored", s.task)
	require.Equal(s.app.t, storeOpen, s.state.Swap(storeRunning), "task %d starts twice", s.task)
}

func (s *checkedStore) Close() {
	defer s.enter("Close")()
	s.closed = true
	s.state.Store(storeClosed)
}

func (s *checkedStore) Abort(cause error) {
	defer s.enter("Abort")()
	t := s.app.t
	if failure, ok := errors.AsType[*stateupdater.TaskError](cause); ok {
		require.True(t, s.broken && failure.Task == s.task, "task %d is healthy, but fails with: %v", s.task, cause)
		s.app.failed.Store(true)
	} else if errors.Is(cause, stateupdater.ErrShutdown) {
		if s.restored {
			t.Fatalf("task %d was restored, but the shutdown discards its checkpoint", s.task)
		}
	} else if s.app.thread.UpdaterErr() == nil {
		t.Fatalf("task %d fails with %q, but no cause is published", s.task, cause)
	}
	s.closed, s.contents, s.checkpoint = true, "", 0
	s.state.Store(storeClosed)
}
