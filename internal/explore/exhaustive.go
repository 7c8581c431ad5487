package explore

import (
	"sync/atomic"
	"time"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/model/protocol"
	"github.com/racelab/racelab/internal/model/trace"
	"github.com/racelab/racelab/internal/present/report"
	"github.com/racelab/racelab/internal/search/exhaustive"
)

// exhaust tries every schedule. The base fixes what is not a choice: inputs, map order and random numbers.
func (a *totals) exhaust(stop *atomic.Bool) {
	search := exhaustive.New(a.Bound)
	log := &choiceLog{Strategy: search}
	rt.Shared().CrashNote = ""
	finished := false
	for a.Runs < a.settings.Runs && !stop.Load() && !a.Failed() {
		if finished = !search.Next(); finished {
			break
		}
		if a.inputs != nil {
			a.inputs.FromSeed(a.Base, true)
		}
		first := a.recorded(a.execute(log, a.Base, choice.AccessPoints, false))
		sched.CountConditions(a.Conditions)
		if a.Runs++; first.Discarded {
			a.Discarded++
		}
		a.Distinct, a.Elapsed = a.Runs, time.Since(a.began)
		if a.progress(&tally{}); first.Failure != nil {
			first.script.Choices = log.choices
			a.found(a.investigateScript(first, a.Runs))
		}
	}
	a.matched = a.matchedPatterns()
	if err := search.Err(); err != nil && !a.Failed() {
		a.found(&protocol.Outcome{
			Identity: a.id, Dir: packageDir, Base: hex(a.Base),
			Failure: &trace.Failure{Kind: trace.Nondeterminism, Cause: string(trace.Nondeterminism), Message: err.Error() + "\n" + likelyCauses},
		}, false)
	}
	a.Exhausted = !a.Failed() && (finished || !search.Next())
}

func (a *totals) unfinished() string {
	if !a.Exhaustive || a.Exhausted {
		return ""
	}
	return "the first " + report.Count(a.Runs, "schedule") + " pass, but there are more: raise sim.Runs, lower the bound, or make the test smaller"
}

// choiceLog notes a strategy's choices without the cost of a trace.
type choiceLog struct {
	sched.Strategy
	world   sched.View
	choices []choice.Choice
}

func (l *choiceLog) keep(at choice.Position, answer uint64) {
	l.choices = append(l.choices, choice.Choice{Position: at, Answer: answer})
}

func (l *choiceLog) Begin(w sched.View) {
	l.world, l.choices = w, l.choices[:0]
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
