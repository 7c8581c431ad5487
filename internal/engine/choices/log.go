// Package choices is the one source of a run's choices, and keeps its trace: it puts
// each question to the [Strategy], tells each [Observer] what happens, and hashes it.
package choices

import (
	"github.com/racelab/racelab/internal/engine/must"
	"github.com/racelab/racelab/internal/engine/site"
	"github.com/racelab/racelab/internal/engine/tasks"
	"github.com/racelab/racelab/internal/engine/verdict"
	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/model/trace"
)

// Log is that of one run. Once it is closed the hash is final, and it calls no strategy or observer.
type Log struct {
	strategy  Strategy
	observers []Observer
	listener  Listener // nil unless the strategy listens

	hash      uint64
	steps     int
	hadChoice bool // at some point the run could have gone another way
	closed    bool
	interest  *Interest // nil unless the strategy is Sampling
}

// Begin opens a zero Log.
func (l *Log) Begin(s Strategy, observers []Observer, v View) {
	l.strategy, l.observers = s, observers
	for _, o := range observers {
		o.Begin(v)
	}
	s.Begin(v)
	if sampling, ok := s.(Sampling); ok {
		l.interest = sampling.Interest()
	}
}

// Interest returns nil unless the strategy is Sampling.
func (l *Log) Interest() *Interest { return l.interest }

// Thin returns by how much to raise the odds of some questions that all together have
// the given odds, or 0 if they are not to be asked. A Sampling strategy is so spared most.
func (l *Log) Thin(odds float64) (factor float64) {
	// The raised odds stay low, since one question's answer may keep the next from being asked.
	const mostOdds = 1.0 / 64
	switch {
	case l.interest == nil || odds >= mostOdds:
		return 1
	case l.strategy.(Sampling).Chance(odds / mostOdds):
		return mostOdds / odds
	}
	return 0
}

// Close completes a result, while the tasks still have their stacks.
func (l *Log) Close(result *verdict.Result) {
	must.Hold(!l.closed, "closing a run twice")
	result.HadChoice = l.hadChoice
	for _, o := range l.observers {
		o.End(result)
	}
	result.Hash, result.Steps = choice.Mix(l.hash), l.steps
	l.strategy, l.observers, l.listener, l.interest, l.closed = nil, nil, nil, nil, true
}

// Closed reports whether the run is over. Whatever still runs only tidies up.
func (l *Log) Closed() bool { return l.closed }

// Traces reports whether what t does is part of the run.
func (l *Log) Traces(t *tasks.Task) bool { return !l.closed && !t.IsChecker() }

// Observed reports whether anything watches the run, so that describing things is worth it.
func (l *Log) Observed() bool { return len(l.observers) > 0 }

// Listener returns nil unless the strategy listens.
func (l *Log) Listener() Listener { return l.listener }

// Steps returns how many the run has taken.
func (l *Log) Steps() int { return l.steps }

// Hash returns that of the run so far.
func (l *Log) Hash() uint64 { return l.hash }

// Mix folds v into the hash.
func (l *Log) Mix(v uint64) {
	h := (l.hash ^ v) * choice.Golden
	l.hash = h ^ h>>32
}

// Step makes the operation that t is about to perform a step of the run. The caller tells the observers.
func (l *Log) Step(t *tasks.Task) {
	l.steps++
	l.Mix(t.Site.Hash + uint64(t.Key)<<8 + uint64(t.Op))
}

// SawChoice notes that another task could have run.
func (l *Log) SawChoice() { l.hadChoice = true }

// Preempt returns who runs in place of t, which stands at a point; or t. If it is another, Switched follows.
func (l *Log) Preempt(t *tasks.Task) *tasks.Task { return l.strategy.Point(t) }

// Pick returns who runs now that last cannot or should not. Unless the strategy may be asked, that is the default.
func (l *Log) Pick(ts *tasks.Table, last *tasks.Task, yielded, mayAsk bool) *tasks.Task {
	next := ts.Next()
	l.hadChoice = l.hadChoice || len(ts.Runnable()) > 1
	if mayAsk {
		if chosen := l.strategy.Pick(last, yielded); chosen != nil && chosen != next {
			next = chosen
			l.Switched(last, choice.Pick, next)
		}
	}
	last.Asked(choice.Pick)
	return next
}

// Switched tells the observers of a switch that is not the default.
func (l *Log) Switched(from *tasks.Task, kind choice.Kind, to *tasks.Task) {
	for _, o := range l.observers {
		o.Chose(from, choice.Choice{Position: from.Position(kind), Answer: uint64(to.Key)}, to)
	}
}

// Label names a question.
type Label struct {
	Text string
	Hash uint64
}

// NewLabel hashes text. A question that is asked at every step keeps the result.
func NewLabel(text string) Label { return Label{text, choice.HashString(text)} }

// Ask returns an answer below n. Every choice but who runs passes through here.
func (l *Log) Ask(t *tasks.Task, kind choice.Kind, label Label, n uint64, odds float64) uint64 {
	if n < 2 || !l.Traces(t) {
		return 0
	}
	l.hadChoice = true
	at := t.Position(kind)
	t.Asked(kind)
	answer := l.strategy.Answer(Question{Position: at, N: n, Label: label.Hash, Odds: odds})
	must.Hold(answer < n, "a strategy's answer is out of range")
	if answer != 0 {
		l.Mix(answer<<8 | uint64(kind))
		for _, o := range l.observers {
			o.Chose(t, choice.Choice{Position: at, Answer: answer, Label: label.Text}, nil)
		}
	}
	return answer
}

// Queued tells the strategy of a task that has become runnable.
func (l *Log) Queued(t *tasks.Task) {
	if !l.closed {
		l.strategy.Ready(t)
	}
}

// Tell calls f with each observer.
func (l *Log) Tell(f func(Observer)) {
	for _, o := range l.observers {
		f(o)
	}
}

// Note adds an annotation to the trace.
func (l *Log) Note(t *tasks.Task, at *site.Site, s trace.Step) {
	for _, o := range l.observers {
		o.Noted(t, at, s)
	}
}
