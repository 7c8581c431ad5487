package linear

import (
	"slices"
	"time"
	"unsafe"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/engine/site"
	"github.com/racelab/racelab/internal/explore/bridge"
	"github.com/racelab/racelab/internal/model/trace"
	"github.com/racelab/racelab/sim"
)

// mostMoves is how often the clock may move for a call, before that counts as blocked.
const mostMoves = 256

// A run makes one scenario's calls on the object. When its trace is closed it looks for their order.
type run struct {
	*check
	w *sched.World

	calls     []*invocation // in the order in which they began
	moments   moments
	lanes     []*sched.Task
	noise     uint64        // of the random numbers that the constructor drew
	born, end time.Duration // when that returned, and when the run ended
	work      uint32        // the most points that it, or a call that returned, has taken
	waits     []trace.Wait  // of the calls that never returned, if the run is recorded

	finding *finding // nil if the calls have an order
}

// An invocation is a request that was made.
type invocation struct {
	request
	outcome
	task       *sched.Task
	noise      uint64
	begin, end trace.Moment

	spins, awaitsMutex bool // if it never returned
}

// An outcome is what came of a call, in the run or on a replica.
type outcome struct {
	ending ending
	text   string
	stack  site.Stack // of a panic
}

type ending uint8

const (
	pending ending = iota
	returned
	panicked
)

func (o *outcome) equals(other *outcome) bool {
	return o.ending == other.ending && o.text == other.text
}

// perform fills in o, unless the call blocks.
func (o *outcome) perform(object instance, r request) {
	defer func() {
		if o.ending == pending {
			text := "runtime.Goexit"
			switch thrown := recover().(type) {
			case nil:
			case error:
				text = thrown.Error()
			default:
				text = spell(thrown)
			}
			*o = outcome{panicked, text, site.Here()}
		}
	}()
	*o = outcome{ending: returned, text: spell(object(r.op, r.arg))}
}

// moments orders a history's events. Virtual time cannot, since it stands still while code runs.
type moments int

// next must be called inside Enter, which tells exhaustive search that the order matters.
func (m *moments) next(w *sched.World) trace.Moment {
	*m++
	return trace.Moment{Order: int(*m), Step: w.Steps(), Time: w.Now()}
}

func (c *check) body(t *sim.T) {
	t.StopFaults() // a replica would not meet the same ones
	requests := c.scenarios.Draw(t.Rapid(), "calls")
	w := bridge.World()
	r := sched.Attach(w, func(w *sched.World) *run { return &run{check: c, w: w, noise: w.Running().Noise} })
	object := c.object.fresh()
	r.born, r.work = w.Now(), w.Running().Points
	for _, phase := range [][]lane{{setUp}, {1, 2, 3}, {closing}} {
		before := len(r.lanes)
		for _, l := range phase {
			if slices.ContainsFunc(requests, func(q request) bool { return q.lane == l }) {
				r.start(l, object, requests)
			}
		}
		if len(r.lanes) > before {
			r.await()
		}
	}
	r.finish()
	w.Pass()
}

// firstLaneKey is above the number of goroutines that a constructor starts. A lane keeps its key when another is shrunk away.
const firstLaneKey = 1 << 20

func (r *run) start(l lane, object instance, requests scenario) {
	rt.RaceRelease(unsafe.Pointer(r))
	r.w.Enter()
	defer r.w.Leave()
	r.lanes = append(r.lanes, r.w.Go(laneNames[l], firstLaneKey+uint32(l), func() {
		rt.RaceAcquire(unsafe.Pointer(r))
		for _, q := range requests {
			if q.lane == l {
				r.call(object, q)
			}
		}
	}))
}

func (r *run) call(object instance, q request) {
	w := r.w
	rt.Enter()
	entry := site.Intern(r.object.entries[q.op])
	rt.Leave()
	w.PointAt(trace.OpInvoke, entry) // so that another's call can come wholly between two of this lane's

	w.Enter()
	task := w.Running()
	c, points := &invocation{request: q, task: task, noise: task.Noise, begin: r.moments.next(w)}, task.Points
	r.calls = append(r.calls, c)
	w.Leave()
	defer func() {
		w.Enter()
		c.end, r.work = r.moments.next(w), max(r.work, task.Points-points)
		w.Leave()
	}()
	c.perform(object, q)
}

// await returns when each lane has ended, or is blocked in a way that time does not mend.
func (r *run) await() {
	r.w.Settle()
	for range mostMoves {
		rt.Enter()
		next, due := r.w.NextTimer()
		rt.Leave()
		if !due || !slices.ContainsFunc(r.lanes, func(t *sched.Task) bool { return !t.Done() }) {
			return
		}
		r.w.SettleLater(next - r.w.Now())
	}
}

// finish notes what the unfinished calls wait for, before their goroutines go.
func (r *run) finish() {
	r.w.Enter()
	defer r.w.Leave()
	r.end = r.w.Now()
	var stuck []*sched.Task
	for _, c := range r.calls {
		tally := &r.tallies[c.op]
		tally.called++
		switch c.ending {
		case returned:
			tally.returned++
		case panicked:
			tally.panic = c.text
		case pending:
			holders, _ := c.task.Locks.Blockers()
			c.spins, c.awaitsMutex = !c.task.Waiting(), len(holders) > 0
			stuck = append(stuck, c.task)
		}
	}
	if stuck != nil && r.w.Observed() {
		r.waits = r.w.Waits(stuck)
	}
}

// Crash implements sched.Device.
func (*run) Crash(*sched.Node) {}

// EndRun implements sched.Device.
func (*run) EndRun() {}
