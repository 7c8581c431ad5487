// Package events orders what the engine does at a virtual time, with no goroutine.
package events

// Event is something to do at a virtual time.
type Event struct {
	Fire func() // runs in the root, and must not block

	when  int64
	order uint64 // breaks ties: what was scheduled first fires first
	place int    // its index in the heap plus one, or 0 if it is not pending
}

// When returns the time for which e was last scheduled.
func (e *Event) When() int64 { return e.when }

func (e *Event) before(other *Event) bool {
	return e.when < other.when || e.when == other.when && e.order < other.order
}

// Heap holds the pending events. The zero Heap is empty.
type Heap struct {
	events    []*Event
	scheduled uint64
}

// Schedule makes e pending at a time, or moves it there.
func (h *Heap) Schedule(e *Event, when int64) {
	h.scheduled++
	e.when, e.order = when, h.scheduled
	if e.place == 0 {
		h.events = append(h.events, e)
		e.place = len(h.events)
	}
	h.sift(e, e.place-1)
}

// Cancel removes e, if it is pending.
func (h *Heap) Cancel(e *Event) {
	if e.place == 0 {
		return
	}
	end := len(h.events) - 1
	last := h.events[end]
	h.events[end] = nil
	h.events = h.events[:end]
	if last != e {
		h.sift(last, e.place-1)
	}
	e.place = 0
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

// sift moves e from index i to where it belongs.
func (h *Heap) sift(e *Event, i int) {
	fill := func(from int) {
		h.events[i] = h.events[from]
		h.events[i].place = i + 1
		i = from
	}
	for i > 0 && e.before(h.events[(i-1)/2]) {
		fill((i - 1) / 2)
	}
	for child := 2*i + 1; child < len(h.events); child = 2*i + 1 {
		if child+1 < len(h.events) && h.events[child+1].before(h.events[child]) {
			child++
		}
		if !h.events[child].before(e) {
			break
		}
		fill(child)
	}
	h.events[i] = e
	e.place = i + 1
}
