package sched

import (
	"unsafe"

	"github.com/racelab/racelab/internal/build/rt"
)

// Crowd is how many tasks make a switch likely to miss the processor's caches.
const Crowd = 512

// queue holds the runnable tasks twice: as a list, oldest first, and as an array.
type queue struct {
	head     *Task
	tail     int32 // an ID, if there is a head
	runnable []*Task
	ids      []int32 // of runnable
	places   []place // by ID
	expected [3]int  // the last IDs to be prefetched
}

// place is kept apart from its Task, so that in a crowd the queue stays in the
// cache, and says where a task's memory is without reading any of it.
type place struct {
	prev, next, slot     int32
	task, g, stack, lock uintptr
}

// Runnable returns the tasks that could run, apart from the one that does.
func (q *queue) Runnable() []*Task { return q.runnable }

// Default returns the runnable task that has waited longest.
func (q *queue) Default() *Task { return q.head }

func (q *queue) push(t *Task) {
	id := int32(t.ID)
	p := &q.places[id]
	t.state, p.slot, p.prev = runnable, int32(len(q.runnable)), q.tail
	q.runnable, q.ids = append(q.runnable, t), append(q.ids, id)
	if q.head == nil {
		q.head = t
	} else {
		q.places[q.tail].next = id
	}
	q.tail = id
}

func (w *World) remove(t *Task) {
	p, last := &w.places[t.ID], len(w.runnable)-1
	if int(p.slot) != last {
		moved := w.ids[last]
		w.runnable[p.slot], w.ids[p.slot], w.places[moved].slot = w.runnable[last], moved, p.slot
	}
	w.runnable, w.ids = w.runnable[:last], w.ids[:last]
	switch {
	case last == 0:
		w.head = nil
	case t == w.head:
		w.head = w.tasks[p.next]
	case int32(t.ID) == w.tail:
		w.tail = p.prev
	default:
		w.places[p.prev].next, w.places[p.next].prev = p.next, p.prev
	}
}

// Expect says that a task is likely to run soon. It only warms the cache.
func (w *World) Expect(id int) {
	if id == w.expected[0] || id == w.expected[1] || id == w.expected[2] {
		return
	}
	w.expected = [3]int{id, w.expected[0], w.expected[1]}
	p := &w.places[id]
	rt.Prefetch(p.task, unsafe.Offsetof(Task{}.Chans))
	rt.PrefetchGoroutine(p.g, p.stack)
	if p.lock != 0 {
		rt.Prefetch(p.lock, unsafe.Sizeof(lock{}))
	}
}

// switchInCrowd asks at once for all that next will read, instead of one miss after another.
func (w *World) switchInCrowd(next *Task) {
	w.Expect(next.ID)
	if next == w.head && len(w.runnable) > 2 {
		w.Expect(int(w.places[w.places[next.ID].next].next))
	}
	if from := w.running; from.ID >= 0 {
		p := &w.places[from.ID]
		p.stack, p.lock = uintptr(unsafe.Pointer(&next)), 0
		if l := from.lastLock; l != nil && l.writer.task == from {
			p.lock = uintptr(unsafe.Pointer(l))
		}
	}
}
