package sched

import (
	"unsafe"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/model/trace"
)

// This file tells exhaustive search what a step did besides its Op.

// TrackLibrary has the world append to list, for the rest of the run, each
// lock, channel or atomic that library code uses between points.
func (w *World) TrackLibrary(list *[]unsafe.Pointer) { w.touched = list }

// touch notes an operation that is not a point.
func (w *World) touch(op trace.Op, object unsafe.Pointer) {
	switch {
	case w.touched == nil || w.over:
	case !op.Is(trace.HasObject):
		w.unseen++
	case rt.Address(object) != 0:
		*w.touched = append(*w.touched, object)
	}
}

// Unseen changes whenever a step touches shared state that neither its Op nor
// TrackLibrary names.
func (w *World) Unseen() uint64 {
	// Without access points any step may have. Invariants and stalls can tell any two orders apart.
	if w.shared.Copied || w.accessPoints == 0 || len(w.checker.invariants) > 0 || w.stallBudget > 0 || w.fair() {
		w.shared.Copied = false
		w.unseen++
	}
	return w.unseen
}
