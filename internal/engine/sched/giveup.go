package sched

import (
	"unsafe"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/engine/locks"
	"github.com/racelab/racelab/internal/engine/site"
	"github.com/racelab/racelab/internal/model/choice"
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

func (in *Invariants) beginCheck(i int) {
	in.all[i].begun = true
	in.locked = false
	empty(&in.undo)
	if rt.AnyWoken() { // by the check before
		rt.Enter()
		in.w.admit(&in.w.root, site.Nowhere)
		rt.Leave()
	}
	in.runnable = len(in.w.queue.runnable)
}

// beforeOperation is called at each point that is outside the trace.
func (in *Invariants) beforeOperation(t *Task, op trace.Op, addr uintptr) {
	switch {
	case t != in.task:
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

func (in *Invariants) save(channel uintptr) {
	if channel == 0 || len(in.undo) == mostSavedChannels {
		return
	}
	if restore := rt.SaveChannel(*(*unsafe.Pointer)(unsafe.Pointer(&channel)), mostSavedBytes); restore != nil {
		in.undo = append(in.undo, restore)
	}
}

func (in *Invariants) giveUp() {
	w, t := in.w, in.task
	w.admit(&w.root, site.Nowhere)
	if w.rules < choice.SecondRules || w.over {
		in.kill()
		return
	}
	inv := in.all[in.next-1]
	if len(w.queue.runnable) > in.runnable {
		w.Misuse(invariantAsks, inv.name, inv.site.Text)
		return
	}
	if in.locked && t.state == running { // it waits in the runtime
		in.cutShort = inv.name
	}
	in.unwind()
	in.kill()
	w.locks.Release(func(holder *locks.Client) bool { return holder == &t.locks })
	w.admit(&w.root, site.Nowhere)
	for len(in.undo) > 0 && len(w.queue.runnable) == in.runnable {
		pop(&in.undo)()
	}
}

// unwind runs the evaluator's defers.
func (in *Invariants) unwind() {
	t := in.task
	in.unwinding, t.locks.Unwinding = true, true
	defer func() { in.unwinding = false }()
	for range mostUnwinds {
		if t.state == parked && !t.locks.Waits() {
			return // in a device, whose own frames cannot be unwound
		}
		in.w.locks.StopWaiting(&t.locks)
		ok, inGroup := rt.Unwind(&t.Task)
		if inGroup {
			rt.ForgetWaiter(t.group)
		}
		t.granted, t.noPoint = false, false
		if !ok || !in.resume() || !in.unwinding {
			return
		}
	}
}

// forgivePanic ends an unwinding check whose defers did not expect that. It returns in any other.
func (in *Invariants) forgivePanic() {
	if in.unwinding {
		in.unwinding = false
		rt.Switch(&in.w.root.Task)
	}
}
