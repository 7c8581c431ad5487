// Package events orders what the engine does at a virtual time, with no goroutine.
package events

import "container/heap"

// Event is something to do at a virtual time.
type Event struct {
	Fire func() // runs in the root, and must not block

	when  int64
	order uint64 // breaks ties: what was scheduled first fires first
	place int    // its index in the heap plus one, or 0 if it is not pending
}

// When returns the time for which e was last scheduled.
func (e *Event) When() int64 { return e.when }

// Heap holds the pending events. The zero Heap is empty.
type Heap struct {
	events    queue
	scheduled uint64
}

// Schedule makes e pending at a time, or moves it there.
func (h *Heap) Schedule(e *Event, when int64) {
	h.scheduled++
	e.when, e.order = when, h.scheduled
	if e.place == 0 {
		heap.Push(&h.events, e)
	} else {
		heap.Fix(&h.events, e.place-1)
	}
}

// Cancel removes e, if it is pending.
func (h *Heap) Cancel(e *Event) {
	if e.place != 0 {
		heap.Remove(&h.events, e.place-1)
	}
}

// Next returns the earliest event, or nil.
func (h *Heap) Next() *Event {
	if len(h.events) == 0 {
		return nil
	}
	return h.events[0]
}

// Last returns when the last event up to limit is due, or 0.
func (h *Heap) Last(limit int64) (when int64) {
	for _, e := range h.events {
		if e.when <= limit {
			when = max(when, e.when)
		}
	}
	return when
}

// Clear cancels every event.
func (h *Heap) Clear() {
	for _, e := range h.events {
		e.place = 0
	}
	clear(h.events)
	*h = Heap{events: h.events[:0]}
}

// queue is a heap.Interface.
type queue []*Event

func (q *queue) Len() int { return len(*q) }

func (q *queue) Less(i, j int) bool {
	a, b := (*q)[i], (*q)[j]
	return a.when < b.when || a.when == b.when && a.order < b.order
}

func (q *queue) Swap(i, j int) {
	a, b := (*q)[i], (*q)[j]
	(*q)[i], (*q)[j], a.place, b.place = b, a, j+1, i+1
}

func (q *queue) Push(e any) {
	*q = append(*q, e.(*Event))
	e.(*Event).place = len(*q)
}

func (q *queue) Pop() any {
	end := len(*q) - 1
	e := (*q)[end]
	(*q)[end], *q, e.place = nil, (*q)[:end], 0
	return e
}
