package linear

import (
	"errors"
	"slices"

	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/engine/site"
	"github.com/racelab/racelab/internal/explore/bridge"
	"github.com/racelab/racelab/internal/model/trace"
	"github.com/racelab/racelab/sim/probe"
)

// The conditions that tell the search when a history comes close to a bug. sim.MustReach knows them too.
const (
	Overlap     = "linear: calls overlap on one key"
	UnknownFate = "linear: a call's fate is unknown"
)

// NoEffect marks an error after which its call is certain not to take effect, such as a
// refused connection. A history then fails if it does. NoEffect(nil) is nil.
func NoEffect(err error) error {
	if err == nil {
		return nil
	}
	return noEffect{err}
}

type noEffect struct{ error }

func (e noEffect) Unwrap() error { return e.error }

// A question is what one kind of history records of a call: its arguments, and its result once it has one.
type question interface {
	describe() (call, result string)
	likeness() string // the same for calls that ask the same
	writes() bool     // it may change the service, as far as is known
}

// A call is one that a history has recorded.
type call[Q question] struct {
	asked      Q
	key        string
	task       *sched.Task
	begin, end trace.Moment
	err        error
	void       bool // it is known to have had no effect

	// answered says that it returned with no error, and sure that the checker is to rely on
	// that. They differ while it looks for the few calls that it needs.
	answered, sure bool
}

// A recorder keeps one history. Its fields are used only inside Enter, and after the run.
type recorder[Q question] struct {
	noun  string // such as "the queue"
	judge func(calls []call[Q], b *budget) verdict
	site  trace.Site

	calls   []call[Q]
	open    []int // indexes of the writes and reads under way
	moments moments
}

// histories is the device that has a run's recorders checked.
type histories struct{ all []sched.Reviewer }

func (*histories) Crash(*sched.Node) {}
func (*histories) EndRun()           {}

func (h *histories) Review(result *sched.Result) {
	for _, r := range h.all {
		if sched.Passed(result) {
			r.Review(result)
		}
	}
}

func (r *recorder[Q]) begin(noun string, judge func([]call[Q], *budget) verdict) {
	w := bridge.World()
	h := sched.Attach(w, func(*sched.World) *histories { return new(histories) })
	w.Enter()
	defer w.Leave()
	r.noun, r.judge, r.site = noun, judge, site.CallSite().Site
	h.all = append(h.all, r)
}

// record brackets do, which adds the call's result to what was asked.
func (r *recorder[Q]) record(key string, asked Q, do func(*Q) error) error {
	w := bridge.World()
	i := r.opened(w, call[Q]{asked: asked, key: key})
	defer r.closed(w, i)
	err := do(&asked)
	_, void := errors.AsType[noEffect](err)

	w.Enter()
	defer w.Leave()
	if i >= 0 && !w.BodyReturned() {
		c := &r.calls[i]
		c.asked, c.end, c.err, c.void = asked, r.moments.next(w), err, void
		c.answered, c.sure = err == nil, err == nil
	}
	return err
}

// opened returns the call's index, or -1 if the history has ended.
func (r *recorder[Q]) opened(w *sched.World, c call[Q]) int {
	w.Enter()
	defer w.Leave()
	if r.judge == nil {
		w.Misuse("make a history with a function of package linear, such as linear.NewKV(t), inside the body")
	}
	if w.BodyReturned() {
		return -1
	}
	r.open = slices.DeleteFunc(r.open, func(i int) bool {
		died := r.calls[i].task.Done()
		probe.Sometimes(UnknownFate, died && r.calls[i].asked.writes())
		return died
	})
	probe.Sometimes(Overlap, slices.ContainsFunc(r.open, func(i int) bool {
		return r.calls[i].key == c.key && (c.asked.writes() || r.calls[i].asked.writes())
	}))
	c.task, c.begin = w.Running(), r.moments.next(w)
	r.open, r.calls = append(r.open, len(r.calls)), append(r.calls, c)
	return len(r.calls) - 1
}

func (r *recorder[Q]) closed(w *sched.World, i int) {
	w.Enter()
	defer w.Leave()
	if i >= 0 {
		c := &r.calls[i]
		r.open = slices.DeleteFunc(r.open, func(open int) bool { return open == i })
		probe.Sometimes(UnknownFate, c.asked.writes() && !c.answered && !c.void)
	}
}
