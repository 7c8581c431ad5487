package points

import (
	"unsafe"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/model/trace"
)

// Effects tells exhaustive search what steps did besides their Op. That search
// is sound only if each change to state that two tasks share shows here.
type Effects struct {
	objects *[]unsafe.Pointer // nil unless the strategy wants to know
	unnamed uint64            // counts the changes that have no object
	always  bool              // something can tell any two orders apart
}

// TrackObjects has each object that Passed hears of appended to list.
func (e *Effects) TrackObjects(list *[]unsafe.Pointer) { e.objects = list }

// TouchedAny notes a change that may affect any other step.
func (e *Effects) TouchedAny() { e.unnamed++ }

// SetOrderMatters says whether every step may: with invariants, stalls or a lifelike clock.
func (e *Effects) SetOrderMatters(always bool) { e.always = always }

// Passed notes an operation that is not a point.
func (e *Effects) Passed(op trace.Op, object unsafe.Pointer) {
	switch {
	case e.objects == nil:
	case !op.Is(trace.HasObject):
		e.unnamed++
	case rt.Address(object) != 0:
		*e.objects = append(*e.objects, object)
	}
}

// Unseen changes whenever a step touches shared state that neither its Op nor the tracked objects name.
func (g *Gate) Unseen() uint64 {
	// Without access points any step may have.
	if g.shared.Copied || g.accesses.left == 0 || g.always || g.Forcing() {
		g.shared.Copied = false
		g.unnamed++
	}
	return g.unnamed
}
