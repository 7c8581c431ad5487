package strategy

import (
	"github.com/racelab/racelab/internal/engine/choices"
	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/model/trace"
)

// Levels come in four bands: held, delayed, usual and promoted, from the bottom
// up. A held task runs only when nothing else can.
const (
	firstHeld      level = 1024 // holds count down from here, and delayed steps lie above
	usualLevels    level = 3072 // tasks' own priorities start here
	promotedLevels level = 3840
)

// ranker is a strategy that always runs the task with the highest priority.
type ranker interface {
	begin(r *ranks, p seedBits)

	// rank returns the priority of the step that t is about to take.
	rank(r *ranks, t *sched.Task) level
}

// ranks schedules by the priorities that a ranker gives.
type ranks struct {
	policy ranker // nil if this run is not scheduled by priority
	world  sched.View
	rand   *generator
	home   *home
	tasks  []ranked // by ID
	rankMode

	// The world stops and starts tasks without asking. So queue may hold some that
	// cannot run, which best skips, and lack some that can, which catchUp adds.
	queue levelQueue // has a link for each of tasks
	woken []int32    // IDs yet to be ranked

	stalled        bool         // time has just passed at this point, as if the task had lost its CPU
	floor, ceiling level        // the held levels given out so far lie between these
	counts         table[int32] // executions of each site that the policy counts
}

// rankMode is what a ranker asks for when it begins. It stays the same all run.
type rankMode struct {
	onStep    func(r *ranks, t *sched.Task) // if set, told of each step as it is taken
	selective bool                          // a step that does not matter is taken at once
	interest  choices.Interest              // a selective ranker's is its focus
	focus     focus
	resumes   bool  // starting or resuming a goroutine is a step that matters
	fifoLevel level // tasks at this level go in order of arrival, as they do at level 0
}

type ranked struct {
	task *sched.Task
	base level // the task's own priority, for rankers that keep one; -1 until drawn
}

func (r *ranks) begin(w sched.View, policy ranker, p seedBits) {
	r.policy = policy
	if policy == nil {
		return
	}
	r.world = w
	r.tasks = r.tasks[:0]
	r.woken = r.woken[:0]
	r.rankMode = rankMode{focus: p.focus(), interest: choices.Interest{Contested: choices.AllLines, Releases: true}}
	r.stalled = false
	r.floor, r.ceiling = firstHeld, firstHeld
	r.queue.reset()
	r.counts.reset()
	if policy.begin(r, p); r.selective {
		r.interest = choices.Interest{Contested: choices.Lines(r.focus)}
	}
}

// usualLevel maps a uniform word to a level of a task that is not held.
func usualLevel(word uint64) level {
	return usualLevels + level(scale(word, uint64(promotedLevels-usualLevels)))
}

// delayedLevel maps a uniform word to a level of a step that waits for all usual ones.
func delayedLevel(word uint64) level {
	return firstHeld + level(scale(word, uint64(usualLevels-firstHeld)))
}

// matters reports whether the run is to consider delaying t's next step.
func (r *ranks) matters(t *sched.Task) bool {
	if t.Op.Is(trace.Resumes) {
		return r.resumes
	}
	if t.Op == trace.OpGroupAdd && r.focus == everywhere {
		return r.resumes // most precede a go statement, and a delay would only part siblings
	}
	// Stopping just before an unlock keeps the others out, which matters to little but TryLock.
	return !t.Op.Is(trace.Releases) && r.focus&focusOn(t.Site.Hash) != 0
}

// base returns t's own priority, which is random at first.
func (r *ranks) base(t *sched.Task) level {
	state := &r.tasks[t.ID]
	if state.base < 0 {
		state.base = usualLevel(r.rand.next())
	}
	return state.base
}

// Some holds end before earlier ones, for the bugs in which one window lies inside another.
const holdAboveOneIn = 4

// hold returns a level below all usual ones. Mostly it is below the earlier
// holds too, so that held tasks take turns; sometimes it is above them.
func (r *ranks) hold() level {
	if r.rand.oneIn(holdAboveOneIn) {
		r.ceiling = min(r.ceiling+1, usualLevels-1)
		return r.ceiling
	}
	return r.bottom()
}

func (r *ranks) bottom() level {
	r.floor = max(r.floor-1, 0)
	return r.floor
}

// promote puts t above all tasks that have a usual priority.
func (r *ranks) promote(t *sched.Task) {
	r.tasks[t.ID].base = promotedLevels + level(r.rand.below(int(numLevels-promotedLevels)))
}

// demote holds t for the rest of the run.
func (r *ranks) demote(t *sched.Task) level {
	r.tasks[t.ID].base = r.hold()
	return r.tasks[t.ID].base
}

// count notes an execution of a site and returns how many the run has had.
func (r *ranks) count(key uint64) int {
	n := r.counts.at(key)
	*n++
	return int(*n)
}

func (r *ranks) admit(t *sched.Task) {
	for len(r.tasks) <= t.ID {
		r.tasks = append(r.tasks, ranked{base: -1})
		r.queue.grow()
	}
	r.tasks[t.ID].task = t
}

// ready puts off ranking t until there is a choice to make, which often never comes.
func (r *ranks) ready(t *sched.Task) {
	if t.Op == trace.OpStart || t.ID >= len(r.tasks) {
		r.admit(t)
		r.enqueue(t, r.policy.rank(r, t))
		return
	}
	r.woken = append(r.woken, int32(t.ID))
}

// enqueue breaks ties at random, except where tasks take turns.
func (r *ranks) enqueue(t *sched.Task, l level) {
	r.queue.push(t.ID, l, !r.takesTurns(l) && r.rand.next()&1 == 0)
}

func (r *ranks) takesTurns(l level) bool { return l == 0 || l == r.fifoLevel }

func (r *ranks) point(t *sched.Task) *sched.Task {
	if !r.stalled && r.selective && !r.matters(t) {
		return t
	}
	return r.decide(t)
}

func (r *ranks) decide(t *sched.Task) *sched.Task {
	if r.queue.remove(t.ID); r.isBehind() {
		r.catchUp()
	}
	next := t
	l := r.policy.rank(r, t)
	if r.stalled {
		l = r.bottom()
		r.stalled = false
	}
	if other := r.bestNear(t, l); other != nil {
		r.enqueue(t, l)
		next = other
	}
	if r.onStep != nil {
		r.onStep(r, next)
	}
	return next
}

func (r *ranks) pick(last *sched.Task, yielded bool) *sched.Task {
	if yielded {
		r.queue.remove(last.ID)
	} else if others := r.world.Runnable(); len(others) == 1 {
		r.woken = r.woken[:0]
		r.queue.remove(others[0].ID)
		return others[0]
	}
	r.catchUp()
	var next *sched.Task
	if !yielded {
		next = r.bestNear(last, -1)
	} else {
		next = r.best()
		// A spinner waits for some other task, perhaps the very lowest. Sinking
		// only half the time keeps one Gosched from deciding the whole run.
		l := r.policy.rank(r, last)
		if r.rand.oneIn(2) {
			l = r.bottom()
			r.tasks[last.ID].base = l
		}
		r.enqueue(last, l)
	}
	if r.onStep != nil && next != nil {
		r.onStep(r, next)
	}
	return next
}

func (r *ranks) beats(l, own level) bool { return own < l || l == own && r.takesTurns(l) }

func (r *ranks) isHeld(l level) bool { return l <= r.ceiling && l != firstHeld }

// bestNear removes and returns who goes before t, whose level is own, or nil. Where the
// run stays on a node, the other nodes wait until all of this one's tasks are held or blocked.
func (r *ranks) bestNear(t *sched.Task, own level) *sched.Task {
	if r.home.stays() {
		near, top := t, level(-1)
		for _, other := range r.home.rivals(t) {
			if k := &r.queue.links[other.ID]; k.queued && k.level > top {
				near, top = other, k.level
			}
		}
		if !r.isHeld(max(top, own)) {
			if !r.beats(top, own) {
				return nil
			}
			r.queue.remove(near.ID)
			return near
		}
	}
	if !r.beats(r.queue.top(), own) {
		return nil
	}
	return r.best()
}

// best removes and returns the runnable task with the highest priority, or nil.
func (r *ranks) best() *sched.Task {
	for r.queue.size > 0 {
		t := r.tasks[r.queue.pop()].task
		if t.Runnable() {
			return t
		}
	}
	return nil
}

func (r *ranks) isBehind() bool { return len(r.woken) > 0 || r.queue.size < len(r.world.Runnable()) }

// catchUp ranks the tasks that were woken, and any that the world set aside without asking.
func (r *ranks) catchUp() {
	for _, id := range r.woken {
		if t := r.tasks[id].task; t.Runnable() {
			r.enqueue(t, r.policy.rank(r, t))
		}
	}
	r.woken = r.woken[:0]
	if runnable := r.world.Runnable(); r.queue.size < len(runnable) {
		for _, t := range runnable {
			if !r.queue.has(t.ID) {
				r.enqueue(t, r.policy.rank(r, t))
			}
		}
	}
}
