package sched

import (
	"slices"
	"strings"
	"sync"
	"unsafe"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/model/trace"
)

// lock is a Mutex or an RWMutex that tasks hold or wait for. It follows Go's
// rules: a newcomer may overtake a woken waiter, but not for ever, and a waiting
// writer keeps new readers out.
type lock struct {
	addr       unsafe.Pointer
	rw         bool
	writer     hold // for an RWMutex, possibly still waiting for the readers
	readers    []hold
	writers    waitList
	blocked    waitList // readers
	chain      *lock    // in its bucket, or in the free list
	prev, next *lock    // in order of first use, which unlike the buckets is the same in every process
}

type hold struct {
	task *Task
	site *Site
	real bool // the task has gone on to take the real lock
}

// lossesBeforeHandOff stands in for the millisecond after which Go's Mutex stops allowing overtaking.
const lossesBeforeHandOff = 2

type waiter struct {
	on     *lock
	next   *Task
	losses int
}

type waitList struct{ head, tail *Task }

func (q *waitList) push(t *Task, l *lock) {
	t.waiter = waiter{on: l}
	if q.head == nil {
		q.head = t
	} else {
		q.tail.waiter.next = t
	}
	q.tail = t
}

func (q *waitList) remove(t *Task) {
	var before *Task
	for link := &q.head; *link != nil; link = &before.waiter.next {
		if *link == t {
			if *link = t.waiter.next; q.tail == t {
				q.tail = before
			}
			t.waiter = waiter{}
			return
		}
		before = *link
	}
}

type lockTable struct {
	buckets     []*lock
	count       int
	first, last *lock
	free        *lock
}

func (lt *lockTable) bucket(addr unsafe.Pointer) **lock {
	a := uint64(uintptr(addr)) // locks that share cache lines have buckets that do too
	return &lt.buckets[(a>>3+a>>9*0x9e3779b97f4a7c15>>36)&uint64(len(lt.buckets)-1)]
}

func (lt *lockTable) get(addr unsafe.Pointer) *lock {
	if 8*lt.count >= len(lt.buckets) { // sparse, since each other lock on a chain is a cache miss
		lt.buckets = make([]*lock, max(64, 2*len(lt.buckets)))
		for l := lt.first; l != nil; l = l.next {
			b := lt.bucket(l.addr)
			l.chain, *b = *b, l
		}
	}
	b := lt.bucket(addr)
	for l := *b; l != nil; l = l.chain {
		if l.addr == addr {
			return l
		}
	}
	l := lt.free
	if l == nil {
		l = new(lock)
	}
	lt.free = l.chain
	l.addr, l.chain, *b, l.prev, l.next = addr, *b, l, lt.last, nil
	if lt.last == nil {
		lt.first = l
	} else {
		lt.last.next = l
	}
	lt.last = l
	lt.count++
	return l
}

func (lt *lockTable) forgetIfUnused(l *lock) {
	if l.writer.task != nil || len(l.readers) > 0 || l.writers.head != nil || l.blocked.head != nil {
		return
	}
	link := lt.bucket(l.addr)
	for *link != l {
		link = &(*link).chain
	}
	*link, l.chain, lt.free, l.addr = l.chain, lt.free, l, nil
	if l.prev == nil {
		lt.first = l.next
	} else {
		l.prev.next = l.next
	}
	if l.next == nil {
		lt.last = l.prev
	} else {
		l.next.prev = l.prev
	}
	lt.count--
}

func (lt *lockTable) dropWaiters() {
	for l := lt.first; l != nil; l = l.next {
		l.writers, l.blocked = waitList{}, waitList{}
	}
}

// lockOp grants or releases a lock. The real operation follows, with no point in between.
func (w *World) lockOp(t *Task, op trace.Op, addr unsafe.Pointer) (answer uintptr) {
	l := t.lastLock
	if l == nil || l.addr != addr {
		l = w.locks.get(addr)
	}
	l.rw, t.lastLock = op.Is(trace.OnRWMutex), l
	w.forgetOverwritten(l)
	switch op {
	case trace.OpUnlock, trace.OpWriteUnlock:
		if l.writer.real {
			w.releaseWriter(l)
		}
	case trace.OpReadUnlock:
		if i := l.readerToRelease(t); i >= 0 {
			w.releaseReader(l, i)
		}
	case trace.OpTryReadLock, trace.OpReadLock:
		if op == trace.OpTryReadLock && l.writer.task != nil {
			return rt.Denied
		}
		w.acquireRead(t, l)
	default:
		if op != trace.OpLock && op != trace.OpWriteLock && (l.taken() || len(l.readers) > 0 || rt.Locked((*sync.Mutex)(addr))) {
			w.locks.forgetIfUnused(l)
			return rt.Denied
		}
		w.acquireWrite(t, l)
	}
	w.locks.forgetIfUnused(l)
	return rt.Granted
}

// forgetOverwritten drops the holders of a lock that an assignment has reset.
func (w *World) forgetOverwritten(l *lock) {
	if l.writer.real && !rt.Locked((*sync.Mutex)(l.addr)) {
		l.writer = hold{}
	}
	if len(l.readers) > 0 && l.readers[0].real && !rt.ReadLocked((*sync.RWMutex)(l.addr)) {
		l.readers = slices.DeleteFunc(l.readers, func(h hold) bool { return h.real })
	}
}

func (l *lock) taken() bool {
	return l.writer.task != nil || l.writers.head != nil && l.writers.head.waiter.losses >= lossesBeforeHandOff
}

func (w *World) acquireWrite(t *Task, l *lock) {
	what := "lock"
	if l.rw {
		what = "write lock"
	}
	if l.taken() {
		l.writers.push(t, l)
		for w.Park(what); l.writer.task != nil; w.Park(what) {
			t.waiter.losses++
		}
		l.writers.remove(t)
	}
	l.writer = hold{task: t, site: t.Site}
	if len(l.readers) > 0 {
		t.waiter.on = l
		w.Park(what)
		t.waiter.on = nil
	}
	l.writer.real = true
}

func (w *World) acquireRead(t *Task, l *lock) {
	if l.writer.task == nil {
		l.readers = append(l.readers, hold{t, t.Site, true})
		return
	}
	l.blocked.push(t, l)
	w.Park("read lock")
	l.readers[slices.IndexFunc(l.readers, func(h hold) bool { return h.task == t && !h.real })].real = true
}

// readerToRelease prefers t's own hold, though any goroutine may unlock.
func (l *lock) readerToRelease(t *Task) int {
	for i, h := range slices.Backward(l.readers) {
		if h.task == t {
			return i
		}
	}
	return slices.IndexFunc(l.readers, func(h hold) bool { return h.real })
}

func (w *World) releaseWriter(l *lock) {
	l.writer = hold{}
	for l.blocked.head != nil {
		t := l.blocked.head
		l.blocked.remove(t)
		l.readers = append(l.readers, hold{task: t, site: t.Site})
		w.Wake(t)
	}
	if l.writers.head != nil {
		w.Wake(l.writers.head)
	}
}

func (w *World) releaseReader(l *lock, i int) {
	l.readers = slices.Delete(l.readers, i, i+1)
	if len(l.readers) == 0 && l.writer.task != nil {
		w.Wake(l.writer.task)
	}
}

func (w *World) leaveLockQueue(t *Task) {
	if l := t.waiter.on; l != nil {
		l.writers.remove(t)
		l.blocked.remove(t)
		t.waiter = waiter{}
		if l.writer.task == nil && l.writers.head != nil {
			w.Wake(l.writers.head)
		}
	}
}

// ungrant takes back a lock that an abandoned task was granted, but that is really held outside the world.
func (w *World) ungrant(t *Task) {
	if t.lastLock == nil || !strings.Contains(waitsFor(t), "Mutex") {
		return
	}
	if l := t.lastLock; l.writer.task == t {
		l.writer.real = false
	} else if i := l.readerToRelease(t); i >= 0 {
		l.readers[i].real = false
	}
}

// releaseLocks unlocks what dead tasks left locked. A real process would have
// taken its locks with it, and a global one must not stop the next run.
func (w *World) releaseLocks(dead func(*Task) bool) {
	for l, next := w.locks.first, (*lock)(nil); l != nil; l = next {
		next = l.next
		w.forgetOverwritten(l)
		for i := len(l.readers) - 1; i >= 0; i-- {
			if h := l.readers[i]; dead(h.task) {
				if h.real {
					(*sync.RWMutex)(l.addr).RUnlock()
				}
				w.releaseReader(l, i)
			}
		}
		if h := l.writer; h.task != nil && dead(h.task) {
			if h.real && l.rw {
				(*sync.RWMutex)(l.addr).Unlock()
			} else if h.real {
				(*sync.Mutex)(l.addr).Unlock()
			}
			w.releaseWriter(l)
		}
		w.locks.forgetIfUnused(l)
	}
}

// holders returns who keeps t from the lock that it waits for.
func holders(t *Task) []hold {
	switch l := t.waiter.on; {
	case l == nil || t.state != parked:
		return nil
	case l.writer.task != nil && (l.writer.task != t || l.writer.real):
		return []hold{l.writer}
	default:
		return l.readers
	}
}
