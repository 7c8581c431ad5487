package sched

import (
	"slices"
	"time"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/engine/site"
	"github.com/racelab/racelab/internal/engine/tasks"
	"github.com/racelab/racelab/internal/engine/verdict"
	"github.com/racelab/racelab/internal/model/trace"
)

// This file serves the checkers of package linear. They judge a run once its trace is closed, and so take no steps.

// Reviewer is a Device that may change a run's result. Review is called outside the world, after EndRun.
type Reviewer interface{ Review(*Result) }

// Rehearser is a Device that runs more of the program after a run that passed. Rehearse is called in the root.
type Rehearser interface{ Rehearse(Stage) }

func (w *World) review(result *Result) {
	for _, d := range w.devices {
		if r, ok := d.(Reviewer); ok {
			reviewed := *result // only this escapes, so that other runs allocate nothing
			r.Review(&reviewed)
			*result = reviewed
		}
	}
}

func (w *World) rehearse() {
	for _, d := range w.devices {
		if r, ok := d.(Rehearser); ok && Passed(new(w.judge.Result())) {
			r.Rehearse(Stage{w})
			w.killAll()
			w.Clock.End()
			if rt.RaceEnabled {
				rt.ClaimRaces()
			}
		}
	}
}

// Passed reports whether a run came to its end with nothing against it.
func Passed(r *Result) bool {
	return r.Failure == nil && !r.Discarded && r.Misuse == "" && r.Lasting == nil
}

// Stage is the world after its run. Goroutines take turns in it, and no choice is asked for.
type Stage struct{ w *World }

// Go starts f, which sees what every goroutine that has ended did.
func (s Stage) Go(f func()) *Task {
	return s.w.spawn(&s.w.tasks.Root, nil, "rehearsal", func() {
		rt.RaceAcquire(nil)
		f()
	})
}

// stageTurn is the points after which a goroutine gives way, in case it spins.
const stageTurn = 256

// Settle runs the goroutines until all are blocked, or until they have passed about so many points.
func (s Stage) Settle(points int) {
	for w := s.w; points > 0; points -= stageTurn - w.grace + 1 {
		dog.Progress()
		w.grace = stageTurn
		if w.tasks.Next() == nil {
			if !w.advance(rt.Time(), trace.OpTime) {
				return
			}
		} else if t := w.resume(w.tasks.Next()); w.grace < 0 && t.State() == tasks.Blocked {
			w.ready(t)
		}
	}
}

// Advance moves the clock to the next timer, and reports false if none is due by the limit, a time since the run began.
func (s Stage) Advance(limit time.Duration) bool {
	next, ok := s.w.NextTimer()
	return ok && next <= limit && s.w.advance(rt.Epoch+int64(next), trace.OpTime)
}

// Reach moves the clock to a time by which no timer is due, unless that has passed.
func (s Stage) Reach(at time.Duration) { s.w.move(rt.Epoch+int64(at), trace.Step{}) }

// Now is World.Now.
func (s Stage) Now() time.Duration { return s.w.Now() }

// Clear kills every goroutine.
func (s Stage) Clear() { s.w.killAll() }

// longestWait is beyond any timer that is meant to fire, and leaves the clock room for many such waits.
const longestWait = 30 * 24 * time.Hour

// NextTimer returns when the next timer or event is due, if any is within a month. The caller is inside rt.Enter.
func (w *World) NextTimer() (at time.Duration, ok bool) {
	when, _ := w.Clock.Next()
	return time.Duration(when - rt.Epoch), when-rt.Time() <= int64(longestWait)
}

// Steps returns how many the run has taken.
func (w *World) Steps() int { return w.log.Steps() }

// Go starts f as the running task's nth child, under a name. It is no point. The caller is inside Enter.
func (w *World) Go(name string, nth uint32, f func()) *Task {
	w.admit(w.Running(), site.Nowhere)
	w.Running().NumberChildrenFrom(nth - 1)
	return w.spawn(w.Running(), nil, name, f)
}

// PointAt is Point at a given site.
func (w *World) PointAt(op trace.Op, at *site.Site) {
	rt.Enter()
	w.point(w.Running(), op, at, 0, nil)
	rt.Leave()
}

// Waits says what some goroutines that have not ended wait for. The caller is inside Enter.
func (w *World) Waits(of []*Task) []trace.Wait {
	waits, _ := verdict.Waits(slices.DeleteFunc(w.unfinished(), func(g verdict.Goroutine) bool {
		return !slices.Contains(of, w.tasks.All()[g.ID])
	}))
	return waits
}
