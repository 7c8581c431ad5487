package corpus

import (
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

	turn     int // the next to take
	schedule *strategy.Seeded
	answers  strategy.Answers
	hold     hold
	varied   bool // the run has had a fault to decide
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
	f.signals.begin(w)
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
	if f.hold.task == nil {
		f.schedule.Ready(t)
	}
}

// Point implements sched.Strategy.
func (f *Follower) Point(t *sched.Task) *sched.Task {
	f.takeTurns()
	var next *sched.Task
	if f.hold.task != nil {
		next = f.decideInHold(t)
	}
	if next == nil {
		next = f.schedule.Point(t)
	}
	f.signals.step(next)
	return next
}

// Pick implements sched.Strategy.
func (f *Follower) Pick(last *sched.Task, yielded bool) *sched.Task {
	f.takeTurns()
	var next *sched.Task
	if f.hold.task != nil {
		next = f.decideInHold(nil)
	}
	if next == nil {
		next = f.schedule.Pick(last, yielded)
	}
	if next == nil {
		next = f.world.Default()
	}
	f.signals.step(next)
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
	f.signals.moment++
	f.varied = f.varied || q.Kind.IsFaultOrStall() || q.Kind == choice.Value
	return f.answers.Answer(q)
}
