package sched

import (
	"math"
	"slices"
	"time"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/engine/events"
	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/model/trace"
)

// Waiters holds the tasks that wait for the world as a whole, rather than for an
// object. Each is parked, unless it has been killed since.
type Waiters struct {
	w        *World
	settlers []*Task // wait until no other task can run
	watchers []*Task // become settlers when the clock next moves

	files      []*Task // wait on a real file, which the world cannot see become ready
	filesTried int     // the step count at which trying again would be no use
	fileWait   string  // what the latest of them waited for; empty if none ever has
}

// Settle blocks the caller until every other goroutine is blocked, or only spinning.
func (ws *Waiters) Settle() {
	ws.w.Point(trace.OpSettle, nil)
	ws.join(&ws.settlers)
}

// SettleLater is Settle after the clock has next moved, which it does within d.
func (ws *Waiters) SettleLater(d time.Duration) {
	rt.Enter()
	alarm := &events.Event{Fire: func() {}}
	ws.w.Clock.After(d, alarm)
	ws.join(&ws.watchers)
	ws.w.Clock.Cancel(alarm)
	rt.Leave()
}

func (ws *Waiters) join(list *[]*Task) {
	w := ws.w
	rt.Enter()
	*list = append(*list, w.running)
	w.Park("the others to settle")
	w.maps.forget()
	if rt.RaceEnabled {
		for _, t := range w.tasks {
			if !t.Done() {
				rt.Release(&t.Task, nil)
			}
		}
		rt.Acquire(nil)
	}
	rt.Leave()
}

func (ws *Waiters) isSettling(t *Task) bool {
	return slices.Contains(ws.watchers, t) || slices.Contains(ws.settlers, t)
}

func (ws *Waiters) wakeSettler() bool {
	for len(ws.settlers) > 0 {
		t := ws.settlers[0]
		ws.settlers = slices.Delete(ws.settlers, 0, 1)
		if t.state == parked {
			ws.w.wakingByItself = true
			ws.w.ready(t)
			ws.w.wakingByItself = false
			return true
		}
	}
	return false
}

func (ws *Waiters) clockMoved() {
	ws.settlers = append(ws.settlers, ws.watchers...)
	ws.watchers = ws.watchers[:0]
}

// AwaitFile parks the running task until a real file is worth trying again. What
// it waits for is trace.RealWorld, unless all that could end the wait is in the
// world. The caller is inside Enter.
func (ws *Waiters) AwaitFile(what string) {
	if what == trace.RealWorld {
		ws.w.Verdict.result.Features.Add(trace.RealFiles)
	}
	ws.fileWait = what
	ws.files = append(ws.files, ws.w.running)
	ws.filesTried++ // a retry that only blocks again is no news
	ws.w.Park(what)
}

// FileUsed says that a real file may have become ready. The caller is inside Enter.
func (ws *Waiters) FileUsed() {
	ws.filesTried = math.MinInt
	ws.w.effects.unnamed++
	if ws.w.rules >= choice.SecondRules {
		ws.wakeFiles()
	}
}

// retryFiles wakes those who wait on a real file, if anything has happened since they last tried.
func (ws *Waiters) retryFiles() bool {
	if len(ws.files) == 0 || ws.filesTried == ws.w.steps {
		return false
	}
	ws.filesTried = ws.w.steps
	ws.wakeFiles()
	return true
}

func (ws *Waiters) wakeFiles() {
	for _, t := range ws.files {
		ws.w.Wake(t)
	}
	ws.files = ws.files[:0]
}

// StopAwaitingFile wakes one task from AwaitFile. The caller is inside Enter.
func (ws *Waiters) StopAwaitingFile(t *Task) {
	if i := slices.Index(ws.files, t); i >= 0 {
		ws.files = slices.Delete(ws.files, i, i+1)
		ws.w.Wake(t)
	}
}

func (ws *Waiters) forgetAll() { ws.settlers, ws.watchers, ws.files = nil, nil, nil }
