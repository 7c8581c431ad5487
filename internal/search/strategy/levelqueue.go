package strategy

import "math/bits"

// level is a priority. The highest runs.
type level int16

const numLevels = 64 * 64

// levelQueue is a priority queue of task IDs in which every operation takes constant
// time: a circular list for each level, and a two-tier bitmap of those in use.
type levelQueue struct {
	size    int              // how many links are queued
	summary uint64           // bit w is set exactly when used[w] is not 0
	used    [64]uint64       // bit l%64 of word l/64 is set exactly when level l has a task
	heads   [numLevels]int32 // the first ID of each level in use; stale for the others
	links   []link           // by task ID
}

type link struct {
	next, prev int32
	level      level
	queued     bool
}

func (q *levelQueue) reset() {
	for ; q.summary != 0; q.summary &= q.summary - 1 {
		q.used[bits.TrailingZeros64(q.summary)] = 0
	}
	q.size = 0
	q.links = q.links[:0]
}

// grow makes room for one more ID.
func (q *levelQueue) grow() { q.links = append(q.links, link{}) }

func (q *levelQueue) has(id int) bool { return q.links[id].queued }

// top returns the highest level in use, or -1.
func (q *levelQueue) top() level {
	if q.summary == 0 {
		return -1
	}
	word := bits.Len64(q.summary) - 1
	return level(word*64 + bits.Len64(q.used[word]) - 1)
}

// push queues id, or moves it, to the back or the front of level l.
func (q *levelQueue) push(id int, l level, front bool) {
	q.remove(id)
	q.size++
	self, word, bit := int32(id), l>>6, uint64(1)<<(l&63)
	if q.used[word]&bit == 0 {
		q.used[word] |= bit
		q.summary |= 1 << word
		q.heads[l] = self
		q.links[id] = link{self, self, l, true}
		return
	}
	head := q.heads[l]
	tail := q.links[head].prev
	q.links[id] = link{head, tail, l, true}
	q.links[tail].next, q.links[head].prev = self, self
	if front {
		q.heads[l] = self
	}
}

// pop returns the first ID of the highest level. The queue must not be empty.
func (q *levelQueue) pop() int {
	id := int(q.heads[q.top()])
	q.unlink(id)
	return id
}

func (q *levelQueue) remove(id int) {
	if q.links[id].queued {
		q.unlink(id)
	}
}

func (q *levelQueue) unlink(id int) {
	k := &q.links[id]
	k.queued = false
	q.size--
	if int(k.next) == id {
		word := k.level >> 6
		q.used[word] &^= 1 << (k.level & 63)
		if q.used[word] == 0 {
			q.summary &^= 1 << word
		}
		return
	}
	q.links[k.prev].next, q.links[k.next].prev = k.next, k.prev
	if int(q.heads[k.level]) == id {
		q.heads[k.level] = k.next
	}
}
