package sched

import (
	"math"
	"time"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/model/trace"
)

// forever is when timers that are meant never to fire are due. It leaves room for a node's clock to be ahead.
const forever = math.MaxInt64 - 1<<59

// Event is something that the engine does at a virtual time, with no goroutine.
type Event struct {
	Fire func() // runs in the root, and must not block

	when  int64
	order uint64
	place int // in the heap, plus one
}

type eventHeap struct {
	events []*Event
	added  uint64
}

func (e *Event) before(other *Event) bool {
	return e.when < other.when || e.when == other.when && e.order < other.order
}

// settle moves e from place i to where it belongs.
func (h *eventHeap) settle(e *Event, i int) {
	move := func(from int) {
		h.events[i], h.events[from].place = h.events[from], i+1
		i = from
	}
	for i > 0 && e.before(h.events[(i-1)/2]) {
		move((i - 1) / 2)
	}
	for child := 2*i + 1; child < len(h.events); child = 2*i + 1 {
		if child+1 < len(h.events) && h.events[child+1].before(h.events[child]) {
			child++
		}
		if !h.events[child].before(e) {
			break
		}
		move(child)
	}
	h.events[i], e.place = e, i+1
}

func (h *eventHeap) reset() {
	for _, e := range h.events {
		e.place = 0
	}
	empty(&h.events)
	h.added = 0
}

// After schedules e, or reschedules it. Ties fire in the order of these calls.
func (w *World) After(d time.Duration, e *Event) {
	h := &w.events
	h.added++
	e.when, e.order = rt.Time()+min(max(int64(d), 0), math.MaxInt64-rt.Time()), h.added
	if e.place == 0 {
		h.events = append(h.events, e)
		e.place = len(h.events)
	}
	h.settle(e, e.place-1)
}

// Cancel unschedules e, if it is pending.
func (w *World) Cancel(e *Event) {
	if e.place == 0 {
		return
	}
	if last := pop(&w.events.events); last != e {
		w.events.settle(last, e.place-1)
	}
	e.place = 0
}

// nextDue returns when the next timer or event is due, and the event if it is one.
func (w *World) nextDue() (int64, *Event) {
	when := rt.NextTimer()
	if when == 0 {
		when = math.MaxInt64
	}
	if len(w.events.events) > 0 {
		if e := w.events.events[0]; e.when < when || e.when == when && choice.Mix(w.cfg.Noise+uint64(when))&1 == 0 {
			return e.when, e
		}
	}
	return when, nil
}

// advance moves the clock to what is due next, and fires it. It reports false if nothing is due by limit.
func (w *World) advance(limit int64) bool { return w.advanceAs(limit, trace.OpTime) }

func (w *World) advanceAs(limit int64, op trace.Op) bool {
	when, event := w.nextDue()
	if when > limit {
		return false
	}
	over := w.over
	w.moveClock(when, op)
	for first := true; w.over == over; first = false {
		w.fire(event)
		if when, event = w.nextDue(); when > rt.Time() || w.work >= w.limit && !w.over {
			break
		}
		// Firing the rest later lets a goroutine that one timer wakes beat a tied timeout.
		if first && w.ask(&w.root, choice.Tie, 0, "", 2, 0) == 1 {
			break
		}
	}
	return true
}

func (w *World) fire(event *Event) {
	w.work++
	if event != nil {
		w.Cancel(event)
		event.Fire()
		w.admit(&w.root, nowhere)
		w.lastSleep = w.work
		return
	}
	rt.Fire()
	w.admit(taskOf(w.shared.Fired), nowhere)
	if !w.shared.Periodic {
		w.lastSleep = w.work
	}
}

func (w *World) moveClock(to int64, op trace.Op) {
	if to > rt.Time() {
		if limit := w.cfg.MaxTime; limit > 0 && to-rt.Epoch > int64(limit) && !w.over && w.phase != draining {
			w.failTimeLimit()
			return
		}
		rt.SetTime(to)
		w.Mix(uint64(to))
		w.annotate(&w.root, op, nowhere, "")
	}
	w.settlers = append(w.settlers, w.watchers...)
	empty(&w.watchers)
}

// offerStall lets the strategy pass time while t could run, if anything could notice.
func (w *World) offerStall(t *Task) {
	when, _ := w.nextDue()
	if when-rt.Time() <= w.stallBudget || w.shared.ReadClock || w.shared.Armed {
		if w.stallWanted = w.ask(t, choice.Stall, t.Site.Hash, "", 3, 0); w.stallWanted != 0 {
			w.chores = true
		}
	}
}

func (w *World) stall() {
	from, whole := rt.Time(), w.stallWanted == 2
	until := from + min(w.stallBudget, forever-from)
	w.stallWanted = 0
	if !w.advanceAs(until, trace.OpStall) || whole {
		for !w.over && w.work < w.limit && w.advanceAs(until, trace.OpStall) {
		}
		if w.work < w.limit {
			w.moveClock(until, trace.OpStall)
		}
	}
	w.stallBudget -= rt.Time() - from
}
