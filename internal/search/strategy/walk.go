package strategy

import "github.com/racelab/racelab/internal/engine/sched"

// walk is a random walk. Its zero value chooses uniformly at every step.
type walk struct {
	stickiness int // a switch is considered at one point in 1<<stickiness
}

// Past one switch in 256 points, most short runs would have none.
const maxStickiness = 8

func (w *walk) begin(r *generator) { w.stickiness = 1 + r.below(1+r.below(maxStickiness)) }

func (w *walk) point(r *generator, t *sched.Task, others []*sched.Task) *sched.Task {
	if len(others) == 0 {
		return t
	}
	word := r.next()
	if word&(1<<w.stickiness-1) != 0 {
		return t
	}
	if i := int(scale(word, uint64(len(others)+1))); i < len(others) {
		return others[i]
	}
	return t
}
