package strategy

import "github.com/racelab/racelab/internal/engine/sched"

// home keeps a run on one node until that blocks, once it has switched between nodes often.
//
// Nodes share little memory, so few orders of their steps differ, and each such switch may exchange
// the globals. A short run never comes to this, and a long one earns new switches as it goes.
type home struct {
	world sched.View
	left  int // with what the steps have earned, the switches that the run may make
	near  []*sched.Task
}

const (
	freeHops    = 512
	stepsPerHop = 2048

	// A test's captured variables are shared, so some runs switch anywhere throughout.
	roamsOneIn = 8

	// Of a longer queue only the end is searched, where those that were woken last stand.
	mostSearched = 64
)

func (h *home) begin(w sched.View, r *generator) {
	if h.world, h.left = w, freeHops; r.oneIn(roamsOneIn) {
		h.left = 1 << 62
	}
}

func (h *home) stays() bool { return h.left+h.world.Steps()/stepsPerHop <= 0 }

// switched counts a switch to another node, unless the run stays and so had no choice.
func (h *home) switched(from, to *sched.Task) {
	if from.Node != to.Node && !h.stays() {
		h.left--
	}
}

// rivals returns the tasks that may run in place of t. The list holds until the next call.
func (h *home) rivals(t *sched.Task) []*sched.Task {
	all := h.world.Runnable()
	if !h.stays() {
		return all
	}
	h.near = h.near[:0]
	for _, other := range all[max(len(all)-mostSearched, 0):] {
		if other.Node == t.Node {
			h.near = append(h.near, other)
		}
	}
	return h.near
}
