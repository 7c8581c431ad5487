package sched

import (
	"math"
	"slices"
	"time"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/engine/events"
	"github.com/racelab/racelab/internal/model/trace"
)

// waiters holds the tasks that wait for the world as a whole, rather than for an
// object. Each is parked, unless it has been killed since.
type waiters struct {
	settlers []*Task // wait until no other task can run
	watchers []*Task // become settlers when the clock next moves

	files      []*Task // wait on a real file, which the world cannot see become ready
	filesTried int     // the step count at which trying again would be no use
	fileWait   string  // what the latest of them waited for; empty if none ever has
}

// Settle blocks the caller until every other goroutine is blocked, or only spinning.
func (w *World) Settle() {
	w.Point(trace.OpSettle, nil)
	w.join(&w.waiters.settlers)
}

// SettleLater is Settle after the clock has next moved, which it does within d.
func (w *World) SettleLater(d time.Duration) {
	ws := &w.waiters
	rt.Enter()
	alarm := &events.Event{Fire: func() {}}
	w.Clock.After(d, alarm)
	w.join(&ws.watchers)
	w.Clock.Cancel(alarm)
	rt.Leave()
}

func (w *World) join(list *[]*Task) {
	rt.Enter()
	*list = append(*list, w.Running())
	w.Park("the others to settle")
	w.gate.ForgetMapWrites()
	if rt.RaceEnabled {
		for _, t := range w.tasks.All() {
			if !t.Done() {
				rt.Release(&t.Task, nil)
			}
		}
		rt.Acquire(nil)
	}
	rt.Leave()
}

func (ws *waiters) isSettling(t *Task) bool {
	return slices.Contains(ws.watchers, t) || slices.Contains(ws.settlers, t)
}

func (w *World) wakeSettler() bool {
	ws := &w.waiters
	for len(ws.settlers) > 0 {
		t := ws.settlers[0]
		ws.settlers = slices.Delete(ws.settlers, 0, 1)
		if t.Parked() {
			w.wakingByItself = true
			w.ready(t)
			w.wakingByItself = false
			return true
		}
	}
	return false
}

func (ws *waiters) clockMoved() {
	ws.settlers = append(ws.settlers, ws.watchers...)
	ws.watchers = ws.watchers[:0]
}

// AwaitFile parks the running task until a real file is worth trying again. What
// it waits for is trace.RealWorld, unless all that could end the wait is in the
// world. The caller is inside Enter.
func (w *World) AwaitFile(what string) {
	ws := &w.waiters
	if what == trace.RealWorld {
		w.judge.Used(trace.RealFiles)
	}
	ws.fileWait = what
	ws.files = append(ws.files, w.Running())
	ws.filesTried++ // a retry that only blocks again is no news
	w.Park(what)
}

// FileUsed says that a real file may have become ready. The caller is inside Enter.
func (w *World) FileUsed() {
	ws := &w.waiters
	ws.filesTried = math.MinInt
	w.gate.TouchedAny()
	w.wakeFiles()
}

// retryFiles wakes those who wait on a real file, if anything has happened since they last tried.
func (w *World) retryFiles() bool {
	ws := &w.waiters
	if len(ws.files) == 0 || ws.filesTried == w.log.Steps() {
		return false
	}
	ws.filesTried = w.log.Steps()
	w.wakeFiles()
	return true
}

func (w *World) wakeFiles() {
	ws := &w.waiters
	for _, t := range ws.files {
		w.Wake(t)
	}
	ws.files = ws.files[:0]
}

// StopAwaitingFile wakes one task from AwaitFile. The caller is inside Enter.
func (w *World) StopAwaitingFile(t *Task) {
	ws := &w.waiters
	if i := slices.Index(ws.files, t); i >= 0 {
		ws.files = slices.Delete(ws.files, i, i+1)
		w.Wake(t)
	}
}

func (ws *waiters) forgetAll() { ws.settlers, ws.watchers, ws.files = nil, nil, nil }
