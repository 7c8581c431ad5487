package choices

import (
	"github.com/racelab/racelab/internal/engine/tasks"
	"github.com/racelab/racelab/internal/model/choice"
)

// Replay is the Strategy that gives recorded answers, and the default to every
// other question. It skips an answer that no longer applies.
type Replay struct {
	answers map[choice.Position]uint64
	preempt map[choice.Key]bool
	targets map[choice.Key]*tasks.Task
	byID    []bool // preempt, for the tasks of this run
}

// NewReplay returns a Replay of choices.
func NewReplay(choices []choice.Choice) *Replay {
	r := &Replay{
		answers: make(map[choice.Position]uint64, len(choices)),
		preempt: map[choice.Key]bool{},
		targets: map[choice.Key]*tasks.Task{},
	}
	for _, c := range choices {
		r.answers[c.Position] = c.Answer
		if c.Kind == choice.Preempt {
			r.preempt[c.Asker] = true
		}
	}
	return r
}

func (r *Replay) Begin(View) {
	clear(r.targets)
	r.byID = r.byID[:0]
}

func (r *Replay) Ready(t *tasks.Task) {
	for len(r.byID) <= t.ID {
		r.byID = append(r.byID, false)
	}
	if r.targets[t.Key] == nil {
		r.targets[t.Key], r.byID[t.ID] = t, r.preempt[t.Key]
	}
}

func (r *Replay) target(at choice.Position) *tasks.Task {
	if t := r.targets[choice.Key(r.answers[at])]; t != nil && t.Runnable() {
		return t
	}
	return nil
}

func (r *Replay) Point(t *tasks.Task) *tasks.Task {
	if r.byID[t.ID] {
		if next := r.target(t.Position(choice.Preempt)); next != nil {
			return next
		}
	}
	return t
}

func (r *Replay) Pick(last *tasks.Task, _ bool) *tasks.Task {
	return r.target(last.Position(choice.Pick))
}

func (r *Replay) Answer(q Question) uint64 {
	if answer := r.answers[q.Position]; answer < q.N {
		return answer
	}
	return 0
}
