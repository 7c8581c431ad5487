package strategy

import (
	"slices"

	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/model/trace"
)

// pos is partial-order sampling. Every step gets a random priority of its own,
// and a new one whenever a step that conflicts with it is taken.
//
// To keep a step's cost constant, only a few runnable tasks are examined for conflicts.
type pos struct{}

const mostExamined = 8

func (pos) begin(r *ranks, _ seedBits) {
	r.selective = true
	r.onStep = redrawConflicts
	r.resumes = r.focus == everywhere && r.rand.oneIn(2)
}

func (pos) rank(r *ranks, t *sched.Task) level {
	if !r.matters(t) {
		return r.base(t)
	}
	return delayedLevel(r.rand.next())
}

func redrawConflicts(r *ranks, taken *sched.Task) {
	if taken.Op.Is(trace.Resumes | trace.Releases) {
		return
	}
	for _, t := range sampleOf(r.rand, r.world.Runnable()) {
		if t != taken && conflict(t, taken) && r.queue.has(t.ID) {
			r.enqueue(t, r.policy.rank(r, t))
		}
	}
}

// sampleOf returns at most mostExamined neighbouring tasks, from a random place.
func sampleOf(r *generator, tasks []*sched.Task) []*sched.Task {
	if extra := len(tasks) - mostExamined; extra > 0 {
		return tasks[r.below(extra+1):][:mostExamined]
	}
	return tasks
}

// conflict reports whether the order of two tasks' next steps can matter. Both
// steps are pending, so their objects are alive and the addresses comparable.
func conflict(a, b *sched.Task) bool {
	if !a.Op.Is(trace.Selects) {
		a, b = b, a
	}
	if !a.Op.Is(trace.Selects) {
		return a.Addr != 0 && touches(b, a.Addr) && !a.Op.Is(trace.Resumes) && (!a.Op.Is(trace.Reads) || !b.Op.Is(trace.Reads))
	}
	return slices.ContainsFunc(a.Chans, func(c uintptr) bool { return c != 0 && touches(b, c) })
}

func touches(t *sched.Task, addr uintptr) bool {
	if t.Op.Is(trace.Selects) {
		return slices.Contains(t.Chans, addr)
	}
	return t.Addr == addr && !t.Op.Is(trace.Resumes)
}
