package shrink

import (
	"context"
	"slices"
	"sort"

	"github.com/racelab/racelab/internal/engine/choices"
	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/search/strategy"
)

// This file finds the moment after which a long run's failure no longer depends on its choices.

const (
	// LongRun is the steps from which a reader needs to be told that moment.
	LongRun = 2000

	// otherEndings is how many seeded ones must fail too, besides that of the defaults.
	otherEndings = 3
)

// cutTail drops the choices of a large script that come too late to matter. It costs few runs, and spares the other passes many.
func (s *shrinker) cutTail() {
	const parts = 64
	script := inStepOrder(s.best.Script)
	all := script.Choices
	if len(all) <= largeScript {
		return
	}
	kept := sort.Search(parts, func(part int) bool {
		script.Choices = all[:len(all)*part/parts]
		return s.ctx.Err() == nil && s.sameFailure(s.runner.Fails(script, nil))
	})
	if script.Choices = all[:len(all)*kept/parts]; kept < parts {
		s.keep(s.runner.Script(script))
	}
}

// CertainAfter returns the first step after which a run's failure came in each of several endings,
// with other schedules and delays and no more faults. It is 0 if none was seen to be so, or if no step is needed.
func CertainAfter(ctx context.Context, r Runner, failing Attempt) int {
	s := &shrinker{best: failing}
	failsFrom := func(step int, seeds ...uint64) bool {
		return !slices.ContainsFunc(seeds, func(seed uint64) bool {
			return ctx.Err() != nil || !s.sameFailure(r.Fails(failing.Script, newEnding(failing.Script, step, seed)))
		})
	}
	// With the defaults, what follows a choice is the same up to the next. So that search is among the choices.
	marks := []int{0}
	for _, c := range failing.Script.Choices {
		marks = append(marks, c.Step+1)
	}
	slices.Sort(marks)
	marks = slices.Compact(marks)
	from := marks[min(sort.Search(len(marks), func(i int) bool { return failsFrom(marks[i], 0) }), len(marks)-1)]
	seeds := make([]uint64, otherEndings)
	for i := range seeds {
		seeds[i] = uint64(i + 1)
	}
	if failsFrom(from, seeds...) {
		return from
	}
	from += sort.Search(failing.Steps-from, func(later int) bool { return failsFrom(from+later, seeds...) })
	if from >= failing.Steps || ctx.Err() != nil {
		return 0
	}
	return from
}

// ending is the strategy that replays a script up to a step. It then follows a seed, or for 0 gives the defaults.
type ending struct {
	sched.Strategy // that decides now
	world          sched.View
	step           int
	seed           uint64
	cut            bool
}

func newEnding(script choice.Script, step int, seed uint64) *ending {
	return &ending{Strategy: choices.NewReplay(script.Choices), step: step, seed: seed}
}

func (e *ending) Begin(w sched.View) {
	e.world = w
	e.Strategy.Begin(w)
}

func (e *ending) decider() sched.Strategy {
	if !e.cut && e.world.Steps() >= e.step {
		seeded := strategy.NewSeeded()
		seeded.Reset(e.seed)
		seeded.Join(e.world)
		e.Strategy, e.cut = seeded, true
	}
	return e.Strategy
}

func (e *ending) defaults() bool { return e.seed == 0 && e.world.Steps() >= e.step }

func (e *ending) Point(t *sched.Task) *sched.Task {
	if e.defaults() {
		return t
	}
	return e.decider().Point(t)
}

func (e *ending) Pick(last *sched.Task, yielded bool) *sched.Task {
	if e.defaults() {
		return nil
	}
	return e.decider().Pick(last, yielded)
}

func (e *ending) Answer(q sched.Question) uint64 {
	if e.defaults() || q.Kind.IsFaultOrStall() && e.world.Steps() >= e.step {
		return 0
	}
	return e.decider().Answer(q)
}
