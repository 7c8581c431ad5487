package exhaustive

import (
	"slices"
	"time"
	"unsafe"

	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/model/trace"
)

const none = -1

// A step is what one goroutine does from one decision of who runs to the next.
type step struct {
	footprint
	surprising bool // it touched more than its operation names
	task       int  // Task.ID
	key        choice.Key
	node       int // the decision that began it, or none if the world did not ask
	waker      int // the step that started or woke its goroutine, or none
}

// run is what a search knows about the run in progress.
type run struct {
	world       sched.View
	depth       int // decisions made
	preemptions int
	idle        bool // nothing more is to be learnt, so the run ends on default answers
	steps       []step
	open        bool             // the last step is in progress
	touched     []unsafe.Pointer // by library code, in that step
	woken       []footprint      // what those whom it woke were waiting for
	unseen      uint64
	now         time.Duration
	tasks       []taskState // by Task.ID
	sleepers    []int
	firings     map[uint64]int // by label
	scratch     []*sched.Task
}

type taskState struct {
	next    footprint // of its next step, as far as can be told beforehand
	op      trace.Op  // at its latest point
	points  uint32
	hidden  bool // its latest step was surprising, so it may have blocked on anything
	waker   int
	waiting int            // the step since which it could have run
	yields  [maxYields]int // the steps of the latest, oldest first
	spins   int            // yields since it did more than poll
	asleep  bool
}

func (r *run) reset() {
	clear(r.firings)
	clear(r.steps) // lets go of the objects that they touched
	*r = run{steps: r.steps[:0], tasks: r.tasks[:0], sleepers: r.sleepers[:0], firings: r.firings, scratch: r.scratch}
}

func (r *run) state(t *sched.Task) *taskState {
	for len(r.tasks) <= t.ID {
		r.tasks = append(r.tasks, taskState{waker: none})
	}
	return &r.tasks[t.ID]
}

func (r *run) markGlobal() {
	if r.open {
		r.steps[len(r.steps)-1].global = true
	}
}

// ready notes that the step in progress started or woke t.
func (r *run) ready(t *sched.Task) {
	state := r.state(t)
	state.waker, state.waiting = len(r.steps)-1, len(r.steps)
	if t.Op == trace.OpStart {
		return
	}
	r.woken = append(r.woken, state.next)
	if completedByWaker(state.op) {
		state.next = footprint{}
	}
}

// reach notes that t stands before an operation.
func (r *run) reach(t *sched.Task) {
	state := r.state(t)
	state.op, state.points, state.next, state.waiting = t.Op, t.Points, footprintOf(t), len(r.steps)
	state.hidden = false
	if !t.Op.Is(trace.Polls) {
		state.spins = 0
	}
}

func (r *run) yield(t *sched.Task) {
	r.reach(t)
	state := r.state(t)
	state.next.global = true
	copy(state.yields[:], state.yields[1:])
	state.yields[maxYields-1] = len(r.steps)
	state.spins++
}

// expect accounts for t having run without the search being asked.
func (r *run) expect(t *sched.Task) {
	if t.ID != trace.World && (!r.open || r.steps[len(r.steps)-1].task != t.ID) {
		r.endStep(true)
		r.beginStep(t, none, true)
	}
}

func (r *run) beginStep(t *sched.Task, node int, global bool) {
	state := r.state(t)
	st := step{footprint: state.next, task: t.ID, key: t.Key, node: node, waker: state.waker}
	st.global = st.global || global || state.hidden || state.points != t.Points
	state.waker = none
	r.steps, r.touched, r.woken = append(r.steps, st), r.touched[:0], r.woken[:0]
	r.open, r.unseen, r.now = true, r.world.Unseen(), r.world.Now()
}

// endStep completes the step in progress and returns it, or nil if there is none.
func (r *run) endStep(global bool) *step {
	if !r.open {
		return nil
	}
	r.open = false
	st := &r.steps[len(r.steps)-1]
	st.global = st.global || global || r.world.Unseen() != r.unseen || r.world.Now() != r.now
	for _, object := range r.touched {
		if !st.covers(object) {
			st.objects, st.readOnly, st.surprising = append(slices.Clip(st.objects), object), false, true
		}
	}
	for _, awaited := range r.woken {
		// A select that is woken stops waiting on its other channels too.
		st.global = st.global || len(awaited.objects) != 1 || !st.overlaps(awaited)
	}
	st.surprising = st.surprising || st.global
	r.tasks[st.task].hidden = st.surprising
	r.sleepers = slices.DeleteFunc(r.sleepers, func(id int) bool {
		state := &r.tasks[id]
		state.asleep = id != st.task && !st.conflicts(state.next)
		return !state.asleep
	})
	return st
}

func (r *run) sleep(t *sched.Task) {
	if state := r.state(t); !state.asleep {
		state.asleep = true
		r.sleepers = append(r.sleepers, t.ID)
	}
}

// eligible lists who may take the next step, the default first. It holds back
// goroutines that have spun while another waited: a spin loop would otherwise
// have endlessly many schedules.
func (r *run) eligible(running *sched.Task) (tasks []*sched.Task, heldBack bool) {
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
		longest = min(longest, r.state(t).waiting)
	}
	first := r.world.Default()
	add := func(t *sched.Task) {
		if s := r.state(t); s.yields[0] > longest || s.spins >= maxSpins && s.yields[maxYields-maxSpins] > longest {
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
