package tasks

import (
	"unsafe"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/engine/locks"
	"github.com/racelab/racelab/internal/model/trace"
)

// Crowd is how many tasks make a switch likely to miss the processor's caches.
const Crowd = 512

// queue holds the runnable tasks twice: as a list, oldest first, and as an array
// in no order. A task is in both just when its state is Runnable.
type queue struct {
	head       *Task
	tail       int32 // an ID, if there is a head
	runnable   []*Task
	ids        []int32 // of runnable
	places     []place // by ID
	prefetched [3]int  // the latest IDs
}

// place is kept apart from its Task, so that in a crowd the queue stays in the
// cache, and says where a task's memory is without reading any of it.
type place struct {
	prev, next, slot int32
	task             *Task
	g, stack, lock   uintptr
}

func (q *queue) makePlace(t *Task) {
	q.places = append(q.places[:t.ID], place{task: t, g: uintptr(t.G), stack: rt.Stack(t.G)})
}

func (q *queue) push(t *Task) {
	id := int32(t.ID)
	p := &q.places[id]
	t.state = Runnable
	p.slot, p.prev = int32(len(q.runnable)), q.tail
	q.runnable = append(q.runnable, t)
	q.ids = append(q.ids, id)
	if q.head == nil {
		q.head = t
	} else {
		q.places[q.tail].next = id
	}
	q.tail = id
}

// remove leaves it to the caller to give t its next state.
func (q *queue) remove(t *Task) {
	p, last := &q.places[t.ID], len(q.runnable)-1
	if int(p.slot) != last {
		moved := q.ids[last]
		q.runnable[p.slot], q.ids[p.slot] = q.runnable[last], moved
		q.places[moved].slot = p.slot
	}
	q.runnable, q.ids = q.runnable[:last], q.ids[:last]
	switch {
	case last == 0:
		q.head = nil
	case t == q.head:
		q.head = q.places[p.next].task
	case int32(t.ID) == q.tail:
		q.tail = p.prev
	default:
		q.places[p.prev].next = p.next
		q.places[p.next].prev = p.prev
	}
}

// prefetch warms the cache for a task that is likely to run soon.
func (q *queue) prefetch(id int) {
	if id == q.prefetched[0] || id == q.prefetched[1] || id == q.prefetched[2] {
		return
	}
	q.prefetched = [3]int{id, q.prefetched[0], q.prefetched[1]}
	p := &q.places[id]
	rt.Prefetch(uintptr(unsafe.Pointer(p.task)), unsafe.Offsetof(Task{}.Chans))
	rt.PrefetchGoroutine(p.g, p.stack)
	if p.lock != 0 {
		rt.Prefetch(p.lock, locks.Size)
	}
}

// prefetchSwitch asks at once for all that next will read, instead of one miss
// after another, and notes what from will read when it goes on.
func (q *queue) prefetchSwitch(from, next *Task) {
	q.prefetch(next.ID)
	if next == q.head && len(q.runnable) > 2 {
		q.prefetch(int(q.places[q.places[next.ID].next].next))
	}
	if from.ID != trace.World {
		p := &q.places[from.ID]
		p.stack, p.lock = uintptr(unsafe.Pointer(&next)), from.Locks.Held()
	}
}
