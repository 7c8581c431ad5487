package sched

import (
	"slices"
	"strings"
	"time"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/engine/locks"
	"github.com/racelab/racelab/internal/engine/verdict"
	"github.com/racelab/racelab/internal/model/trace"
)

// This file decides when a run cannot end. Package verdict says what kind of failure that is.

// outsiderTime is how long a patient run waits for a goroutine outside the world.
const outsiderTime = 250 * time.Millisecond

// allBlocked is called when nothing can happen any more, or the time to drain has passed.
func (v *Verdict) allBlocked() (goesOn bool) {
	if v.w.Body.phase == draining {
		v.leaked()
		return false
	}
	if v.awaitOutsider(); v.w.over {
		return false
	}
	deadlock := verdict.Deadlock(v.unfinished())
	if v.w.Nodes.rescue(deadlock) {
		return true
	}
	v.hang(deadlock)
	return false
}

// awaitOutsider gives a goroutine outside the world the time to answer, since
// that would explain what looks like a deadlock.
func (v *Verdict) awaitOutsider() {
	w := v.w
	onOutsideChannel := func(t *Task) bool {
		if t.state != blocked {
			return false
		}
		_, _, foreign := rt.Waiting(&t.Task)
		return foreign
	}
	if w.cfg.Patient && (w.shared.WokeOther || slices.ContainsFunc(w.tasks, onOutsideChannel)) {
		dog.Await(outsiderTime, rt.Intruded)
	}
	if rt.Intruded() {
		v.wokenOutside()
	}
}

func (v *Verdict) atStepLimit() {
	if v.w.Body.phase == draining {
		v.leaked()
		v.conclude()
		return
	}
	v.atLimit(trace.Limit{Steps: v.w.meter.Limit()})
}

func (v *Verdict) atLimit(limit trace.Limit) {
	v.hang(verdict.AtLimit(v.unfinished(), limit, v.w.meter.Work(), v.w.meter.History()))
}

func (v *Verdict) leaked() {
	if !v.w.cfg.AllowLeaks && v.w.live > v.w.globals.background {
		inBackground := func(g verdict.Goroutine) bool { return v.w.tasks[g.ID].background }
		v.hang(verdict.Leak(slices.DeleteFunc(v.unfinished(), inBackground)))
	}
}

// drained is called when every goroutine has ended.
func (v *Verdict) drained() {
	for _, c := range v.w.coroutines {
		if c.maker.Node == nil && !c.maker.background && !v.w.cfg.AllowLeaks && rt.CoroutineLive(c.handle) {
			v.fail(&trace.Failure{Kind: trace.Leak, Reason: trace.LeakedIterator, Site: c.site.Site})
		}
	}
}

func (v *Verdict) hang(f *trace.Failure) {
	if f.Kind == trace.Deadlock && slices.ContainsFunc(f.Waits, func(w trace.Wait) bool { return w.For == trace.RealWorld }) {
		v.result.Unavailable = true
	}
	if f.Kind == trace.Deadlock && !v.w.over {
		v.result.Awaited = v.awaitedOutside()
		if slices.ContainsFunc(v.w.tasks, awaitsRealTimer) {
			f.Outsiders = []trace.Outsider{{Timer: true}}
		}
	}
	v.fail(f)
}

func awaitsRealTimer(t *Task) bool {
	if t.state != blocked || t.background {
		return false
	}
	_, timer, foreign := rt.Waiting(&t.Task)
	return timer && foreign
}

// awaitedOutside returns the objects that blocked tasks wait on, if the rest of the process may know of any.
func (v *Verdict) awaitedOutside() []uintptr {
	awaited, known := []uintptr{}, v.w.shared.WokeOther
	for _, t := range v.w.tasks {
		if t.state == blocked && !t.background {
			_, _, foreign := rt.Waiting(&t.Task)
			known = known || foreign || rt.IsStatic(t.Addr)
			awaited = append(append(awaited, t.Addr), t.Chans...)
		}
	}
	if !known {
		return nil
	}
	return awaited
}

func (v *Verdict) lockCycle() []*locks.Client {
	return v.w.locks.Cycle(func(c *locks.Client) bool { return v.w.taskOfClient(c).state == parked })
}

// unfinished describes the tasks that are left. Only the root calls it.
func (v *Verdict) unfinished() (all []verdict.Goroutine) {
	cycle := v.lockCycle()
	for _, t := range v.w.tasks {
		if !t.Done() {
			g := v.describe(t)
			g.InCycle = slices.Contains(cycle, &t.locks)
			all = append(all, g)
		}
	}
	return all
}

func (v *Verdict) describe(t *Task) verdict.Goroutine {
	g := verdict.Goroutine{
		ID: t.ID, Body: t == v.w.Body.task, OnNode: t.Node != nil, Started: t.Entry.Site,
		Paused: t.state == held, Runnable: t.state == runnable || t.state == visiting,
		LastStep: t.lastWork, For: t.WaitsFor(), AwaitsTime: true,
		Locate: func() (trace.Site, []trace.Site) {
			stack := t.Stack()
			return stack.UserSite().Site, stack.Visible()
		},
	}
	switch t.state {
	case blocked:
		_, g.AwaitsTime, _ = rt.Waiting(&t.Task)
		g.AwaitsGroup = t.group != nil && strings.Contains(g.For, "WaitGroup")
	case parked:
		g.AwaitsTime = v.w.Waiters.isSettling(t)
		holds, writer := t.locks.Blockers()
		for _, h := range holds {
			holder := v.w.taskOfClient(h.Client)
			g.Holders = append(g.Holders, trace.Holder{Goroutine: holder.ID, Since: h.Site.Site, Queued: writer && !h.Taken, Ended: holder.Done()})
		}
	}
	return g
}
