package searcher

import (
	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/model/choice"
)

// choiceLog notes a strategy's choices without the cost of a trace.
type choiceLog struct {
	sched.Strategy
	world   sched.View
	choices []choice.Choice // of the present run; the next run overwrites them
}

func (l *choiceLog) keep(at choice.Position, answer uint64) {
	l.choices = append(l.choices, choice.Choice{Position: at, Answer: answer})
}

func (l *choiceLog) Begin(w sched.View) {
	l.world = w
	l.choices = l.choices[:0]
	l.Strategy.Begin(w)
}

func (l *choiceLog) Point(t *sched.Task) *sched.Task {
	next := l.Strategy.Point(t)
	if next != t {
		l.keep(t.Position(choice.Preempt), uint64(next.Key))
	}
	return next
}

func (l *choiceLog) Pick(last *sched.Task, yielded bool) *sched.Task {
	next := l.Strategy.Pick(last, yielded)
	if next != nil && next != l.world.Default() {
		l.keep(last.Position(choice.Pick), uint64(next.Key))
	}
	return next
}

func (l *choiceLog) Answer(q sched.Question) uint64 {
	answer := l.Strategy.Answer(q)
	if answer != 0 {
		l.keep(q.Position, answer)
	}
	return answer
}

// drawWatch gives every default answer, and notes how much had been drawn by the
// first choice. No schedule can change those draws.
type drawWatch struct {
	sched.Strategy
	drawn       func() Drawn
	world       sched.View
	hasChosen   bool
	beforeFirst int // words, if hasChosen
}

func (w *drawWatch) noteChoice() {
	if !w.hasChosen {
		w.hasChosen = true
		w.beforeFirst = len(w.drawn().Words)
	}
}

func (w *drawWatch) Begin(world sched.View) {
	w.world = world
	w.hasChosen = false
	w.Strategy.Begin(world)
}

func (w *drawWatch) Point(t *sched.Task) *sched.Task {
	if len(w.world.Runnable()) > 0 {
		w.noteChoice()
	}
	return w.Strategy.Point(t)
}

func (w *drawWatch) Pick(last *sched.Task, yielded bool) *sched.Task {
	w.noteChoice()
	return w.Strategy.Pick(last, yielded)
}

func (w *drawWatch) Answer(q sched.Question) uint64 {
	w.noteChoice()
	return w.Strategy.Answer(q)
}
