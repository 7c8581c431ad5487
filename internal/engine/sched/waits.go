package sched

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/model/trace"
)

// This file explains runs that cannot end: deadlocks, leaks and livelocks.

const mostWaits = 12 // described in one message

func waitsFor(t *Task) string {
	if t.state == parked {
		return t.parkedOn
	}
	reason, _, _ := rt.Waiting(&t.Task)
	return strings.TrimSuffix(reason, " (durable)")
}

func (w *World) unfinished(keep func(*Task) bool) (tasks []*Task) {
	for _, t := range w.tasks {
		if !t.Done() && (keep == nil || keep(t)) {
			tasks = append(tasks, t)
		}
	}
	return tasks
}

// failWaiting gives a verdict that lists tasks. Those that spin are described as such.
func (w *World) failWaiting(kind trace.Kind, headline string, tasks []*Task, spins func(*Task) bool) {
	rank := func(t *Task) int {
		switch {
		case spins != nil && spins(t) && kind == trace.Livelock, len(holders(t)) > 0:
			return 0
		case t == w.finisher:
			return 1
		case t.Node == nil:
			return 2
		}
		return 3
	}
	slices.SortStableFunc(tasks, func(a, b *Task) int { return rank(a) - rank(b) })
	shown, stacks := tasks[:min(len(tasks), mostWaits)], [mostWaits][]uintptr{}
	for i, t := range shown {
		if stacks[i] = callersOf(t); w.rec != nil {
			w.rec.nameFrom(t, stacks[i])
		}
	}

	f, names := &trace.Failure{Kind: kind, Message: headline}, w.names()
	for i, t := range shown {
		wait := trace.Wait{Goroutine: t.ID, Name: names[t.ID], Site: userSite(stacks[i], nil).Site}
		if wait.Site.File == "" {
			wait.Site = t.Entry.Site
			if frames := visible(stacks[i]); len(frames) > 0 {
				wait.Site = frames[len(frames)-1]
			}
		}
		verb := "waits for "
		switch {
		case t.state == held:
			verb, wait.For = "is ", "paused"
		case t.state == runnable || t.state == visiting || spins != nil && spins(t):
			verb, wait.For = "is ", "spinning"
			if kind != trace.Livelock {
				wait.For = "still running"
			}
		default:
			wait.For = waitsFor(t)
			w.result.Unavailable = w.result.Unavailable || wait.For == realWorld && kind == trace.Deadlock
		}
		f.Message += fmt.Sprintf("\n  %s %s%s at %s", wait.Name, verb, wait.For, wait.Site)
		if wait.For == realWorld && f.Stack == nil {
			f.Stack = visible(stacks[i])
		}
		for j, h := range holders(t)[:min(len(holders(t)), 4)] {
			name := "an invariant"
			if h.task.ID != trace.World {
				name = names[h.task.ID]
			}
			wait.Holders = append(wait.Holders, trace.Holder{Goroutine: h.task.ID, Name: name, Since: h.site.Site})
			f.Message += describeHold(h, name, j == 0, t)
		}
		if kind == trace.Leak && t.Entry != nowhere {
			f.Message += ", started at " + t.Entry.String()
		}
		f.Waits = append(f.Waits, wait)
	}
	if rest := len(tasks) - len(shown); rest > 0 {
		f.Message += fmt.Sprintf("\n  and %d more", rest)
	}
	if len(f.Waits) > 0 {
		f.Site = f.Waits[0].Site
	}
	f.Cause = w.causeOf(f)
	w.fail(f)
}

func describeHold(h hold, name string, first bool, waiter *Task) string {
	text := " and " + name
	if first && !h.real && waiter.waiter.on.writer.task == h.task {
		return ", behind the writer " + name
	} else if first {
		text = ", held by " + name
	}
	if h.site != nowhere {
		text += " since " + h.site.String()
	}
	if h.task.Done() {
		text += " (which has ended)"
	}
	return text
}

// causeOf leaves out bystanders, whose number changes as a failure shrinks.
func (w *World) causeOf(f *trace.Failure) string {
	var sites []string
	cycle := w.lockCycle()
	for _, wait := range f.Waits {
		t := w.tasks[wait.Goroutine]
		if f.Kind == trace.Leak || f.Kind == trace.Deadlock && (slices.Contains(cycle, t) || cycle == nil && t == w.finisher) {
			sites = append(sites, wait.Site.String())
		}
	}
	slices.Sort(sites)
	if sites = slices.Compact(sites); f.Kind == trace.Leak {
		sites = sites[:min(len(sites), 1)]
	}
	return strings.Join(append([]string{string(f.Kind)}, sites...), " ")
}

// lockCycle returns tasks that each wait for a lock which the next one holds.
func (w *World) lockCycle() []*Task {
	cleared := map[*Task]bool{}
	var path []*Task
	var search func(t *Task) bool
	search = func(t *Task) bool {
		if i := slices.Index(path, t); i >= 0 {
			path = path[i:]
			return true
		}
		if cleared[t] {
			return false
		}
		path = append(path, t)
		if slices.ContainsFunc(holders(t), func(h hold) bool { return search(h.task) }) {
			return true
		}
		path, cleared[t] = path[:len(path)-1], true
		return false
	}
	for l := w.locks.first; l != nil; l = l.next {
		if l.writer.task != nil && search(l.writer.task) {
			return path
		}
	}
	return nil
}

// restsBeforeCycle is how long a cycle may last, since another goroutine may yet unlock for its holder.
const restsBeforeCycle = 2048

// lookForLockCycle spares a deadlock beside a ticker the wait for the step limit.
func (w *World) lookForLockCycle() {
	if w.rests%restsBeforeCycle != 0 || w.phase == draining || w.over {
		return
	}
	since := w.lastCycleCheck
	w.lastCycleCheck = w.work
	stuck := func(t *Task) bool { return t.lastStep <= since && !t.awaitsTime() }
	if cycle := w.lockCycle(); cycle != nil && stuck(w.finisher) && !slices.ContainsFunc(cycle, func(t *Task) bool { return !stuck(t) }) {
		w.failWaiting(trace.Deadlock, "deadlock, while timers keep the clock moving", w.unfinished(stuck), nil)
	}
}

func (t *Task) awaitsTime() bool {
	if t.state != blocked {
		return t.state != parked || slices.Contains(world.watchers, t) || slices.Contains(world.settlers, t)
	}
	_, timer, _ := rt.Waiting(&t.Task)
	return timer
}

// failBlocked is called when nothing can happen any more, or the time to drain has passed.
func (w *World) failBlocked() {
	if w.phase == draining {
		w.failLeak()
		return
	}
	if w.awaitOutsider() {
		return
	}
	w.failWaiting(trace.Deadlock, "deadlock: every goroutine is blocked", w.unfinished(nil), nil)
}

// awaitOutsider gives a goroutine outside the world the time to answer, since
// that would explain what looks like a deadlock.
func (w *World) awaitOutsider() bool {
	foreign := slices.ContainsFunc(w.tasks, func(t *Task) bool {
		if t.state != blocked {
			return false
		}
		_, _, foreign := rt.Waiting(&t.Task)
		return foreign
	})
	if w.cfg.Patient && (foreign || w.shared.WokeOther) {
		w.watch.await(250*time.Millisecond, rt.Intruded)
	}
	if rt.Intruded() {
		w.failIntruded()
	}
	return w.over
}

func (w *World) failLeak() {
	if w.cfg.AllowLeaks {
		return
	}
	tasks := w.unfinished(nil)
	headline := "a goroutine outlived the test"
	if len(tasks) > 1 {
		headline = fmt.Sprintf("%d goroutines outlived the test", len(tasks))
	}
	w.failWaiting(trace.Leak, "leak: "+headline, tasks, nil)
}

func (w *World) judgeCoroutines() {
	for _, c := range w.coroutines {
		if c.maker.Node == nil && !w.cfg.AllowLeaks && rt.CoroutineLive(c.handle) {
			w.fail(&trace.Failure{Kind: trace.Leak, Site: c.site.Site, Message: "leak: the iter.Pull at " + c.site.String() + " was neither finished nor stopped"})
		}
	}
}

func (w *World) failLimit() {
	if w.phase == draining {
		w.failLeak()
		w.conclude()
		return
	}
	w.failEndless(fmt.Sprintf("%d steps (sim.MaxSteps)", w.limit))
}

func (w *World) failTimeLimit() {
	w.failEndless(fmt.Sprintf("%v of virtual time (sim.MaxTime)", w.cfg.MaxTime))
}

// failEndless tells a deadlock beside background timers from a livelock.
func (w *World) failEndless(limit string) {
	half := w.work / 2
	stuck := func(t *Task) bool { return (t.lastStep <= half || w.work < 100) && !t.awaitsTime() }
	if w.rests > 0 && w.lastRest >= half && stuck(w.finisher) {
		tasks := w.unfinished(stuck)
		// A body that only waits for goroutines which sleep and retry is in a livelock.
		retrying := len(tasks) == 1 && w.finisher.Op == trace.OpResume && w.finisher.group != nil &&
			strings.Contains(waitsFor(w.finisher), "WaitGroup") && (w.lastSleep > half || w.work < 100)
		if !retrying {
			w.failWaiting(trace.Deadlock, "deadlock, while timers kept the clock moving for "+limit, w.unfinished(nil), func(t *Task) bool { return !stuck(t) })
			return
		}
	}
	w.failWaiting(trace.Livelock, "livelock: the run did not end within "+limit, w.unfinished(nil), func(t *Task) bool { return t.lastStep > half && !stuck(t) })
}
