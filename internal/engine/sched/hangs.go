package sched

import (
	"slices"
	"strings"
	"time"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/engine/locks"
	"github.com/racelab/racelab/internal/engine/tasks"
	"github.com/racelab/racelab/internal/engine/verdict"
	"github.com/racelab/racelab/internal/model/trace"
)

// This file decides when a run cannot end. Package verdict says what kind of failure that is.

// outsiderTime is how long a patient run waits for a goroutine outside the world.
const outsiderTime = 250 * time.Millisecond

// allBlocked is called when nothing can happen any more, or the time to drain has passed.
func (w *World) allBlocked() (goesOn bool) {
	if (w.body.phase != draining || !w.cfg.AllowLeaks) && w.collectAtLast() {
		w.allowDraining()
		return true
	}
	if w.body.phase == draining {
		w.leaked()
		return false
	}
	// An answer from outside the world would explain what looks like a deadlock.
	if w.cfg.Patient && (w.shared.WokeOther || slices.ContainsFunc(w.tasks.All(), awaitsOutsider)) {
		dog.Await(outsiderTime, rt.Intruded)
	}
	if rt.Intruded() {
		w.wokenOutside()
		return false
	}
	deadlock := verdict.Deadlock(w.unfinished())
	if w.rescue(deadlock) {
		return true
	}
	w.hang(deadlock)
	return false
}

func awaitsOutsider(t *Task) bool {
	_, foreign := t.Awaits()
	return foreign
}

// rescue reports whether a node has taken over the deadlock, for a program that expects it and recovers.
func (w *World) rescue(deadlock *trace.Failure) bool {
	for _, n := range w.Nodes() {
		if f := n.OnDeadlock; f != nil && w.isDurablyBlocked(n) {
			n.OnDeadlock = nil
			w.spawn(&w.tasks.Root, n.Life(), n.Name, func() { f(deadlock) })
			return true
		}
	}
	return false
}

// isDurablyBlocked reports whether a node's goroutines wait for nothing but the world's channels, conds, wait groups and timers.
func (w *World) isDurablyBlocked(n *Node) bool {
	for t := range w.tasksOf(n) {
		if t.State() != tasks.Blocked || awaitsOutsider(t) {
			return false
		}
	}
	return n.Up()
}

func (w *World) atStepLimit() {
	if w.body.phase == draining {
		w.leaked()
		w.conclude()
		return
	}
	w.atLimit(trace.Limit{Steps: w.gate.Limit()})
}

func (w *World) atLimit(limit trace.Limit) {
	w.hang(verdict.AtLimit(w.unfinished(), limit, w.gate.Work(), w.gate.History()))
}

func (w *World) leaked() {
	if !w.cfg.AllowLeaks && w.tasks.InForeground() > 0 {
		inBackground := func(g verdict.Goroutine) bool { return w.tasks.All()[g.ID].InBackground() }
		w.hang(verdict.Leak(slices.DeleteFunc(w.unfinished(), inBackground)))
	}
}

// drained is called when every goroutine has ended.
func (w *World) drained() {
	for _, c := range w.coroutines {
		if c.maker.Node == nil && !c.maker.InBackground() && !w.cfg.AllowLeaks && rt.CoroutineLive(c.handle) {
			w.fail(&trace.Failure{Kind: trace.Leak, Reason: trace.LeakedIterator, Site: c.site.Site})
		}
	}
}

func (w *World) lookForLockCycle() {
	var all []verdict.Goroutine
	if w.lockCycle() != nil {
		all = w.unfinished()
	}
	if f := w.judge.CheckCycle(all, &w.gate.Meter, rt.Time(), w.Clock.Last, w.cfg.Hasty); f != nil {
		w.hang(f)
	}
}

func (w *World) hang(f *trace.Failure) {
	if f.Kind == trace.Deadlock && !w.log.Closed() {
		if slices.ContainsFunc(f.Waits, func(w trace.Wait) bool { return w.For == trace.RealWorld }) {
			w.judge.NeededRealWorld()
		}
		w.suspectOutsiders(f)
	}
	w.fail(f)
}

// suspectOutsiders notes the objects that blocked tasks wait on, if the rest of the process may know of any.
func (w *World) suspectOutsiders(f *trace.Failure) {
	awaited, known := []uintptr{}, w.shared.WokeOther
	for _, t := range w.tasks.All() {
		if t.State() != tasks.Blocked || t.InBackground() {
			continue
		}
		timer, foreign := t.Awaits()
		if timer && foreign {
			f.Outsiders = []trace.Outsider{{Timer: true}}
		}
		known = known || foreign || rt.IsStatic(t.Addr)
		awaited = append(append(awaited, t.Addr), t.Chans...)
	}
	if known {
		w.judge.Awaited(awaited)
	}
}

func (w *World) lockCycle() []*locks.Client {
	return w.locks.Cycle(func(c *locks.Client) bool { return w.tasks.OfClient(c).Parked() })
}

// unfinished describes the tasks that are left.
func (w *World) unfinished() (all []verdict.Goroutine) {
	cycle := w.lockCycle()
	for _, t := range w.tasks.All() {
		if !t.Done() {
			g := w.describe(t)
			g.InCycle = slices.Contains(cycle, &t.Locks)
			all = append(all, g)
		}
	}
	return all
}

func (w *World) describe(t *Task) verdict.Goroutine {
	g := verdict.Goroutine{
		ID: t.ID, Body: t == w.body.task, OnNode: t.Node != nil, Started: t.Entry.Site,
		Paused: t.State() == tasks.Held, Runnable: t.Runnable() || t.State() == tasks.Visiting,
		LastStep: t.LastWork, For: t.WaitsFor(), AwaitsTime: true,
		Locate: func() (trace.Site, []trace.Site) {
			stack := t.Stack()
			return stack.UserSite().Site, stack.Visible()
		},
	}
	switch t.State() {
	case tasks.Blocked:
		g.AwaitsTime, _ = t.Awaits()
		g.AwaitsGroup = t.Group != nil && strings.Contains(g.For, "WaitGroup")
	case tasks.Parked:
		g.AwaitsTime = w.waiters.isSettling(t)
		holds, writer := t.Locks.Blockers()
		for _, h := range holds {
			holder := w.tasks.OfClient(h.Client)
			g.Holders = append(g.Holders, trace.Holder{Goroutine: holder.ID, Since: h.Site.Site, Queued: writer && !h.Taken, Ended: holder.Done()})
		}
	}
	return g
}
