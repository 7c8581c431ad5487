package searcher

import (
	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/search/exhaustive"
)

// Exhaustive proposes every schedule once. Each run depends on all before it.
type Exhaustive struct {
	search    *exhaustive.Search
	log       choiceLog
	candidate Candidate
	ended     bool // search.Next has returned false
}

// NewExhaustive returns the search of schedules with at most bound preemptions, or
// of all if that is negative. The base fixes what is not a choice: inputs, map
// order and random numbers.
func NewExhaustive(base uint64, bound int) *Exhaustive {
	e := &Exhaustive{search: exhaustive.New(bound)}
	e.log.Strategy = e.search
	e.candidate = Candidate{
		Strategy:  &e.log,
		Script:    choice.Script{Noise: base, Points: choice.AccessPoints | choice.LibraryPoints},
		InputSeed: base,
	}
	return e
}

// Next implements Searcher.
func (e *Exhaustive) Next(int) *Candidate {
	if !e.advance() {
		return nil
	}
	return &e.candidate
}

// Observe implements Searcher.
func (e *Exhaustive) Observe(sched.Result) { e.candidate.Script.Choices = e.log.choices }

// Finish ends the search, and reports whether every schedule was tried. An error
// means that the test did not repeat itself.
func (e *Exhaustive) Finish() (complete bool, err error) {
	more := e.advance()
	err = e.search.Err()
	return !more && err == nil, err
}

func (e *Exhaustive) advance() bool {
	e.ended = e.ended || !e.search.Next()
	return !e.ended
}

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
