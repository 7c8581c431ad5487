package corpus

import (
	"cmp"
	"math"
	"slices"

	"github.com/racelab/racelab/internal/engine/choices"
	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/model/trace"
	"github.com/racelab/racelab/internal/search/strategy"
)

// Follower is the sched.Strategy that performs a plan, and tells its signals what happens.
type Follower struct {
	plan    *Plan
	signals *signals
	world   sched.View

	interest choices.Interest

	turn     int // the next to take
	schedule *strategy.Seeded
	answers  strategy.Answers
	hold     hold
	order    []int16 // what is left of the plan's. While there is any, schedule hears nothing
	went     []int16 // the order that the run has had
	choices  int     // of those steps, the ones before the tail
	varied   bool    // the run has had a fault to decide
}

// hold is the state of a Turn's. While there is one, schedule hears nothing.
type hold struct {
	task *sched.Task // nil if there is none
	last int         // the object that the task touched last
	rand random
	met  bool // another task has just touched that, or the task's next
}

// Begin implements sched.Strategy.
func (f *Follower) Begin(w sched.View) {
	f.world, f.turn, f.hold, f.varied = w, 0, hold{}, false
	f.interest = choices.Interest{Visits: math.MaxUint32, Contested: choices.AllLines, Releases: true}
	f.signals.begin(w)
	f.order, f.went, f.choices = append(f.order[:0], f.plan.Order...), f.went[:0], 0
	f.takeTurns()
}

// takeTurns comes before each decision.
func (f *Follower) takeTurns() {
	for turns := f.plan.Turns; f.turn < len(turns) && turns[f.turn].Moment <= f.signals.moment; f.turn++ {
		turn := turns[f.turn]
		if turn.Answers != 0 {
			f.answers.Reset(turn.Answers)
		}
		if turn.Schedule == 0 {
			continue
		}
		if f.turn > 0 {
			f.order = f.order[:0]
		}
		f.schedule.Reset(turn.Schedule)
		if tasks := f.world.Tasks(); turn.Hold > 0 && turn.Hold <= len(tasks) {
			t := tasks[turn.Hold-1]
			f.hold = hold{task: t, last: f.signals.lastObject(t), rand: random(turn.Schedule)}
		} else {
			f.release()
		}
	}
}

func (f *Follower) release() {
	f.hold = hold{}
	f.schedule.Join(f.world)
}

// Ready implements sched.Strategy.
func (f *Follower) Ready(t *sched.Task) {
	if f.hold.task == nil && len(f.order) == 0 {
		f.schedule.Ready(t)
	}
}

// Point implements sched.Strategy.
func (f *Follower) Point(t *sched.Task) *sched.Task {
	if f.signals.moment >= longRun {
		f.interest.Visits = hotLine
	}
	contested, hot := len(f.world.Runnable()) > 0, f.isHot(t)
	if hot && !contested {
		return t
	}
	next := f.lead(t, contested)
	if next == nil {
		next = f.schedule.Point(t)
	}
	if hot && next == t {
		return t
	}
	return f.goOn(next, contested)
}

// Pick implements sched.Strategy.
func (f *Follower) Pick(last *sched.Task, yielded bool) *sched.Task {
	contested := len(f.world.Runnable()) > 1
	next := f.lead(nil, contested)
	if next == nil {
		next = cmp.Or(f.schedule.Pick(last, yielded), f.world.Default())
	}
	return f.goOn(next, contested)
}

// lead returns who goes next by the plan, or nil if that is for schedule to say. running is nil if that cannot go on.
func (f *Follower) lead(running *sched.Task, contested bool) *sched.Task {
	switch f.takeTurns(); {
	case f.hold.task != nil:
		return f.decideInHold(running)
	case len(f.order) == 0:
		return nil
	case contested:
		return f.followOrder(running)
	}
	return cmp.Or(running, f.world.Default())
}

// longestTail is how many steps after a run's last choice go in its order, so that a task which only ran then can be moved.
const longestTail = 8

func (f *Follower) goOn(next *sched.Task, contested bool) *sched.Task {
	if len(f.went) < longestOrder && (contested || len(f.went)-f.choices < longestTail) {
		if contested {
			f.went = f.went[:f.choices]
			f.choices++
		}
		f.went = append(f.went, int16(min(next.ID, math.MaxInt16)))
	}
	f.signals.step(next)
	return next
}

// followOrder returns the first task of the order that can go next, or nil if the order has ended. running is nil if that cannot go on.
func (f *Follower) followOrder(running *sched.Task) (next *sched.Task) {
	tasks := f.world.Tasks()
	canGo := func(id int16) bool { return int(id) < len(tasks) && (tasks[id] == running || tasks[id].Runnable()) }
	if newest := tasks[len(tasks)-1]; int(f.order[0]) > newest.ID && newest.Parent != nil && (newest.Parent == running || newest.Parent.Runnable()) {
		return newest.Parent // which may start the one that is due
	}
	i := slices.IndexFunc(f.order, canGo)
	if i < 0 {
		f.order = f.order[:0]
	} else {
		next = tasks[f.order[i]]
		f.order = slices.Delete(f.order, i, i+1)
	}
	if len(f.order) == 0 {
		f.release()
	}
	return next
}

// decideInHold returns who goes next, or nil if the hold has ended. running is nil if that cannot go on.
func (f *Follower) decideInHold(running *sched.Task) *sched.Task {
	h := &f.hold
	held, next := h.task, running
	if held.Done() || h.met && !h.rand.oneIn(3) {
		f.release()
		if held.Runnable() {
			return held
		}
		return nil
	}
	if running == nil || running == held {
		next = otherThan(held, f.world.Runnable(), &h.rand)
	}
	if next == nil {
		f.release()
		return nil
	}
	if object := f.signals.nextObject(next); object != 0 && !next.Op.Is(trace.Locks) || next.Op.Is(trace.Releases) {
		h.met = object == h.last || object == f.signals.nextObject(held)
	} else {
		h.met = false
	}
	return next
}

func otherThan(held *sched.Task, tasks []*sched.Task, r *random) *sched.Task {
	if len(tasks) == 0 {
		return nil
	}
	i := r.below(len(tasks))
	if tasks[i] == held {
		i = (i + 1) % len(tasks)
	}
	if tasks[i] == held {
		return nil
	}
	return tasks[i]
}

// Answer implements sched.Strategy.
func (f *Follower) Answer(q sched.Question) uint64 {
	f.takeTurns()
	f.signals.decided(perChoice)
	f.varied = f.varied || q.Kind.IsFaultOrStall() || q.Kind == choice.Value
	return f.answers.Answer(q)
}

// Hot lines take most of a long run's steps, and have little more to tell. So
// after so many moments the signals stop hearing of those that have had so many visits.
const longRun, hotLine = 1 << 14, 128

func (f *Follower) isHot(t *sched.Task) bool {
	return !t.Op.Is(trace.Accesses|trace.Free) && !t.Site.InLibrary && !f.interest.WhenAlone(t.Site)
}

// Interest implements choices.Sampling.
func (f *Follower) Interest() *choices.Interest { return &f.interest }

// Chance implements choices.Sampling.
func (f *Follower) Chance(odds float64) bool {
	f.takeTurns()
	return f.answers.Chance(odds)
}
