package exhaustive

import (
	"slices"
	"time"
	"unsafe"

	"github.com/racelab/racelab/internal/engine/objects"
	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/model/trace"
)

const none = -1

// A step is what one goroutine does from one decision of who runs to the next.
type step struct {
	footprint
	unpredicted bool // it touched more than its operation names
	task        int  // Task.ID
	key         choice.Key
	decision    int // the decision that began it, or none if the world did not ask
	waker       int // the step that started or woke its goroutine, or none
}

// runState is what a search knows about the run in progress.
type runState struct {
	limits Limits // that this run has met

	world       sched.View
	depth       int  // decisions made; never more than the length of the path
	preemptions int  // never more than the bound, if there is one
	useDefaults bool // nothing more is to be learnt, so the run ends on default answers
	steps       []step
	objects     objects.Numbers

	// The rest of this group describes the last step, while stepOpen is set.
	stepOpen     bool
	touched      []unsafe.Pointer // by library code
	woken        []footprint      // what those whom it woke were waiting for
	unseenBefore uint64           // View.Unseen when it began; a change means effects that no address shows
	now          time.Duration    // when it began

	tasks    []taskState    // by Task.ID
	sleepers []int          // the IDs of exactly those tasks that are asleep
	firings  map[uint64]int // of each fault, by label
	scratch  []*sched.Task  // memory for eligible's result
}

type taskState struct {
	next            footprint      // of its next step, as far as can be told beforehand
	op              trace.Op       // at its latest point
	points          uint32         // Task.Points there; if that has grown, it passed a point unasked
	lastUnpredicted bool           // its latest step was unpredicted, so it may have blocked on anything
	waker           int            // the step that started or woke it, until it takes one of its own; else none
	runnableSince   int            // the step since which it could have run
	yields          [maxYields]int // the steps of the latest, oldest first
	spins           int            // yields since it did more than poll
	asleep          bool           // its next step was tried earlier, and nothing since has conflicted with it
}

// spunSince reports whether the task has used up its yields since a step.
func (s *taskState) spunSince(step int) bool {
	return s.yields[0] > step || s.spins >= maxSpins && s.yields[maxYields-maxSpins] > step
}

func (r *runState) reset() {
	clear(r.firings)
	r.objects.Reset()
	*r = runState{steps: r.steps[:0], objects: r.objects, tasks: r.tasks[:0], sleepers: r.sleepers[:0], firings: r.firings, scratch: r.scratch}
}

func (r *runState) state(t *sched.Task) *taskState {
	for len(r.tasks) <= t.ID {
		r.tasks = append(r.tasks, taskState{waker: none})
	}
	return &r.tasks[t.ID]
}

func (r *runState) markGlobal() {
	if r.stepOpen {
		r.steps[len(r.steps)-1].global = true
	}
}

// ready notes that the step in progress started or woke t.
func (r *runState) ready(t *sched.Task) {
	state := r.state(t)
	state.waker = len(r.steps) - 1
	state.runnableSince = len(r.steps)
	if t.Op == trace.OpStart {
		return
	}
	r.woken = append(r.woken, state.next)
	if completedByWaker(state.op) {
		state.next = footprint{}
	}
}

// reach notes that t stands before an operation.
func (r *runState) reach(t *sched.Task) {
	state := r.state(t)
	state.op = t.Op
	state.points = t.Points
	state.next = r.footprintOf(t)
	state.runnableSince = len(r.steps)
	state.lastUnpredicted = false
	if !t.Op.Is(trace.Polls) {
		state.spins = 0
	}
}

func (r *runState) yield(t *sched.Task) {
	r.reach(t)
	state := r.state(t)
	state.next.global = true
	copy(state.yields[:], state.yields[1:])
	state.yields[maxYields-1] = len(r.steps)
	state.spins++
}

// noteUnasked accounts for t having run without the search being asked.
func (r *runState) noteUnasked(t *sched.Task) {
	if t.ID != trace.World && (!r.stepOpen || r.steps[len(r.steps)-1].task != t.ID) {
		r.endStep(true)
		r.beginStep(t, none, true)
	}
}

func (r *runState) beginStep(t *sched.Task, decision int, global bool) {
	state := r.state(t)
	st := step{footprint: state.next, task: t.ID, key: t.Key, decision: decision, waker: state.waker}
	st.global = st.global || global || state.lastUnpredicted || state.points != t.Points
	state.waker = none
	r.steps = append(r.steps, st)
	clear(r.touched) // nothing may keep a finalizer from running
	r.touched, state.next.rwMutex = r.touched[:0], nil
	r.woken = r.woken[:0]
	r.stepOpen = true
	r.unseenBefore = r.world.Unseen()
	r.now = r.world.Now()
}

// endStep completes the step in progress and returns it, or nil if there is none.
func (r *runState) endStep(global bool) *step {
	if !r.stepOpen {
		return nil
	}
	r.stepOpen = false
	st := &r.steps[len(r.steps)-1]
	st.global = st.global || global || r.world.Unseen() != r.unseenBefore || r.world.Now() != r.now
	for _, object := range r.touched {
		if number := r.objects.Of(object); !st.covers(object, number) {
			st.objects = append(slices.Clip(st.objects), number)
			st.readOnly = false
			st.unpredicted = true
		}
	}
	st.rwMutex = nil
	for _, awaited := range r.woken {
		// A select that is woken stops waiting on its other channels too.
		st.global = st.global || len(awaited.objects) != 1 || !st.overlaps(awaited)
	}
	st.unpredicted = st.unpredicted || st.global
	r.tasks[st.task].lastUnpredicted = st.unpredicted
	r.sleepers = slices.DeleteFunc(r.sleepers, func(id int) bool {
		state := &r.tasks[id]
		state.asleep = id != st.task && !st.conflicts(state.next)
		return !state.asleep
	})
	return st
}

func (r *runState) sleep(t *sched.Task) {
	state := r.state(t)
	if !state.asleep {
		state.asleep = true
		r.sleepers = append(r.sleepers, t.ID)
	}
}

// eligible lists who may take the next step, the default first. It holds back
// goroutines that have spun while another waited: a spin loop would otherwise
// have endlessly many schedules.
func (r *runState) eligible(running *sched.Task) (tasks []*sched.Task, heldBack bool) {
	tasks = r.scratch[:0]
	if running != nil {
		tasks = append(tasks, running)
	}
	others := r.world.Runnable()
	if len(others) == 0 {
		return tasks, false
	}
	longest := len(r.steps)
	for _, t := range others {
		longest = min(longest, r.state(t).runnableSince)
	}
	first := r.world.Default()
	add := func(t *sched.Task) {
		if r.state(t).spunSince(longest) {
			heldBack = true
		} else {
			tasks = append(tasks, t)
		}
	}
	add(first)
	for _, t := range others {
		if t != first {
			add(t)
		}
	}
	r.scratch = tasks
	return tasks, heldBack
}
