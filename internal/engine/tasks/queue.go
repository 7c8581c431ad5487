package tasks

// queue holds the runnable tasks twice: as a list, oldest first, and as an array
// in no order. A task is in both just when its state is Runnable.
type queue struct {
	head, tail *Task
	runnable   []*Task
}

// place is a task's own part of the queue.
type place struct {
	prev, next *Task
	slot       int
}

func (q *queue) push(t *Task) {
	t.state, t.place = Runnable, place{prev: q.tail, slot: len(q.runnable)}
	q.runnable = append(q.runnable, t)
	if q.head == nil {
		q.head = t
	} else {
		q.tail.next = t
	}
	q.tail = t
}

// remove leaves it to the caller to give t its next state.
func (q *queue) remove(t *Task) {
	last := len(q.runnable) - 1
	moved := q.runnable[last]
	q.runnable[t.slot], moved.slot = moved, t.slot
	q.runnable = q.runnable[:last]
	if t.prev == nil {
		q.head = t.next
	} else {
		t.prev.next = t.next
	}
	if t.next == nil {
		q.tail = t.prev
	} else {
		t.next.prev = t.prev
	}
}
