package locks

import (
	"unsafe"

	"github.com/racelab/racelab/internal/model/choice"
)

// table finds locks by address. It holds only those that are held or waited for.
type table struct {
	buckets     []*lock // a power of two
	count       int
	first, last *lock // in order of first use, which unlike the buckets is the same in every process
	free        *lock
}

// bucketsPerLock keeps chains short, since each other lock on one is a cache miss.
const bucketsPerLock = 8

func (t *table) bucket(addr unsafe.Pointer) **lock {
	a := uint64(uintptr(addr)) // locks that share cache lines have buckets that do too
	return &t.buckets[(a>>3+a>>9*choice.Golden>>36)&uint64(len(t.buckets)-1)]
}

func (t *table) mayHave(addr unsafe.Pointer) bool { return t.count > 0 && *t.bucket(addr) != nil }

func (t *table) get(addr unsafe.Pointer, process int) *lock {
	if bucketsPerLock*t.count >= len(t.buckets) {
		t.grow()
	}
	b := t.bucket(addr)
	for l := *b; l != nil; l = l.chain {
		if l.addr == addr && l.process == process {
			return l
		}
	}
	l := t.free
	if l == nil {
		l = new(lock)
	}
	t.free = l.chain
	l.addr, l.process = addr, process
	l.chain, *b = *b, l
	l.prev, l.next = t.last, nil
	if t.last == nil {
		t.first = l
	} else {
		t.last.next = l
	}
	t.last = l
	t.count++
	return l
}

func (t *table) grow() {
	t.buckets = make([]*lock, max(64, 2*len(t.buckets)))
	for l := t.first; l != nil; l = l.next {
		b := t.bucket(l.addr)
		l.chain, *b = *b, l
	}
}

func (t *table) forgetIfUnused(l *lock) {
	if l.writer.Client != nil || len(l.readers) > 0 || l.waitingWriters.head != nil || l.waitingReaders.head != nil {
		return
	}
	link := t.bucket(l.addr)
	for *link != l {
		link = &(*link).chain
	}
	*link = l.chain
	l.chain, t.free = t.free, l
	l.addr = nil
	if l.prev == nil {
		t.first = l.next
	} else {
		l.prev.next = l.next
	}
	if l.next == nil {
		t.last = l.prev
	} else {
		l.next.prev = l.prev
	}
	t.count--
}

// waitList is a queue of clients, linked through their own memory.
type waitList struct{ head, tail *Client }

func (q *waitList) push(c *Client, w wait) {
	c.wait = w
	if q.head == nil {
		q.head = c
	} else {
		q.tail.wait.next = c
	}
	q.tail = c
}

func (q *waitList) remove(c *Client) {
	var before *Client
	for link := &q.head; *link != nil; link = &before.wait.next {
		if *link == c {
			*link = c.wait.next
			if q.tail == c {
				q.tail = before
			}
			c.wait = wait{}
			return
		}
		before = *link
	}
}
