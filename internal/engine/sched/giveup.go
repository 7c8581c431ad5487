package sched

import (
	"unsafe"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/engine/tasks"
	"github.com/racelab/racelab/internal/model/trace"
)

// This file takes back a check of an invariant that would block: its defers
// run, its locks are released, and its channels get back what they held.

const (
	// mostUnwinds bounds the deferred calls that may block in turn.
	mostUnwinds = 8

	// A channel that serves as a lock is tiny. These keep saving cheap for a check that uses others.
	mostSavedBytes    = 1 << 12
	mostSavedChannels = 64
)

const invariantAsks = "invariant %q (%s) can never complete: it woke or started a goroutine, and then waited. " +
	"No other goroutine runs during a check, so read the state directly, or assert from a goroutine of the test"

// beforeOperation is called at each of the checker's points.
func (in *invariants) beforeOperation(t *Task, op trace.Op, addr uintptr) {
	switch {
	case op.Is(trace.Locks):
		in.locked = true
	case op.Is(trace.Transfers):
		in.save(addr)
	case op.Is(trace.Selects):
		for _, c := range t.Chans {
			in.save(c)
		}
	}
}

func (in *invariants) save(channel uintptr) {
	if channel == 0 || len(in.undo) == mostSavedChannels {
		return
	}
	if restore := rt.SaveChannel(*(*unsafe.Pointer)(unsafe.Pointer(&channel)), mostSavedBytes); restore != nil {
		in.undo = append(in.undo, restore)
	}
}

func (w *World) giveUp(waitsInRuntime bool) {
	in := &w.invariants
	if w.admitForRoot(); w.log.Closed() {
		w.killChecker()
		return
	}
	inv := in.all[in.next-1]
	if len(w.tasks.Runnable()) > in.runnable {
		w.Misuse(invariantAsks, inv.name, inv.site.Text)
		return
	}
	if in.locked && waitsInRuntime {
		in.cutShort = inv.name
	}
	w.unwindChecker()
	w.killChecker()
	w.releaseCheckersLocks()
	w.admitForRoot()
	for len(in.undo) > 0 && len(w.tasks.Runnable()) == in.runnable {
		pop(&in.undo)()
	}
}

// unwindChecker runs its defers.
func (w *World) unwindChecker() {
	in, t := &w.invariants, &w.tasks.Checker
	in.unwinding, t.Locks.Unwinding = true, true
	defer func() { in.unwinding = false }()
	for range mostUnwinds {
		if t.Parked() && !t.Locks.Waits() {
			return // in a device, whose own frames cannot be unwound
		}
		w.locks.StopWaiting(&t.Locks)
		ok, inGroup := rt.Unwind(&t.Task)
		if inGroup {
			rt.ForgetWaiter(t.Group)
		}
		t.Granted, t.NoPoint = false, false
		if !ok {
			return
		}
		if _, waits := w.resumeChecker(); !waits || !in.unwinding {
			return
		}
	}
}

// forgivePanic ends an unwinding check whose defers did not expect that. It returns in any other.
func (w *World) forgivePanic() {
	if w.invariants.unwinding {
		w.invariants.unwinding = false
		w.switchToRoot(tasks.Blocked)
	}
}
