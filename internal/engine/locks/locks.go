// Package locks grants each Mutex and RWMutex before the real one is taken.
//
// The engine thereby knows every holder, a killed waiter leaves no trace in the
// lock, and the real lock still keeps out the rest of the process. It follows
// Go's rules: a newcomer may overtake a woken waiter, but not for ever, and a
// waiting writer keeps new readers out.
package locks

import (
	"iter"
	"slices"
	"sync"
	"unsafe"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/engine/globals"
	"github.com/racelab/racelab/internal/engine/site"
	"github.com/racelab/racelab/internal/model/trace"
)

// Scheduler suspends and wakes clients.
type Scheduler interface {
	Park(what string) // the running one
	Wake(c *Client)
}

// Client is a goroutine, as its locks know it.
type Client struct {
	ID   int
	last *lock // spares a look-up; it may since have been reused for another address
	wait wait

	// Unwinding is set while it runs its defers from the middle of a wait. They
	// may unlock what it has let go of meanwhile, as in Cond.Wait. It parks there instead.
	Unwinding bool
}

type wait struct {
	on     *lock // nil unless it is in one of that lock's lists, or is its writer and waits for the readers
	site   *site.Site
	next   *Client
	losses int // how often it was woken and then overtaken
}

// Hold is a client's share in a lock.
type Hold struct {
	Client *Client
	Site   *site.Site
	Taken  bool // it has gone on to take the real lock
}

type lock struct {
	addr           unsafe.Pointer // nil while it is in the free list
	process        int            // whose own it is, or 0 if all share it
	rw             bool
	writer         Hold // with readers too, it is not Taken, and waits for them
	readers        []Hold
	waitingWriters waitList
	waitingReaders waitList // empty unless there is a writer
	chain          *lock    // in its bucket, or in the free list
	prev, next     *lock
}

// lossesBeforeHandOff stands in for the millisecond after which Go's Mutex stops allowing overtaking.
const lossesBeforeHandOff = 2

// Locks is the state of every lock that a world's goroutines hold or wait for.
type Locks struct {
	Scheduler Scheduler
	table     table
	briefs    briefs

	// Where each process has its own globals, one address may stand for a lock in
	// each. Only those of Process are in memory.
	Private *globals.Image
	Process int
}

// Empty reports whether no lock is held or waited for.
func (ls *Locks) Empty() bool { return ls.table.count+ls.briefs.count == 0 }

// HeldBy yields the locks that c has taken, other than for reading.
func (ls *Locks) HeldBy(c *Client) iter.Seq[unsafe.Pointer] {
	return func(yield func(unsafe.Pointer) bool) {
		ls.enterBriefs()
		for l := ls.table.first; l != nil; l = l.next {
			if l.writer.Client == c && !yield(l.addr) {
				return
			}
		}
	}
}

// owner returns process if it has its own lock at addr, and 0 if all share that.
func (ls *Locks) owner(addr unsafe.Pointer, process int) int {
	if ls.Private != nil && ls.Private.Holds(uintptr(addr)) {
		return process
	}
	return 0
}

func (ls *Locks) apply(c *Client, op trace.Op, addr unsafe.Pointer, at *site.Site) (answer uintptr) {
	ls.enterBriefs()
	l, process := c.last, ls.owner(addr, ls.Process)
	if l == nil || l.addr != addr || l.process != process {
		l = ls.table.get(addr, process)
	}
	c.last = l
	l.rw = op.Is(trace.OnRWMutex)
	l.forgetOverwritten()
	answer = rt.Granted
	switch op {
	case trace.OpUnlock, trace.OpWriteUnlock:
		if c.Unwinding && l.writer.Client != c {
			ls.refuse(c, l)
		}
		if l.writer.Taken {
			ls.releaseWriter(l)
		}
	case trace.OpReadUnlock:
		if c.Unwinding && !slices.ContainsFunc(l.readers, func(h Hold) bool { return h.Client == c && h.Taken }) {
			ls.refuse(c, l)
		}
		if i := l.readerToRelease(c); i >= 0 {
			ls.releaseReader(l, i)
		}
	case trace.OpTryReadLock, trace.OpReadLock:
		if op.Is(trace.Tries) && l.writer.Client != nil {
			return rt.Denied
		}
		ls.acquireRead(c, l, at)
	default:
		if op.Is(trace.Tries) && (l.closed() || len(l.readers) > 0 || rt.Locked((*sync.Mutex)(addr))) {
			answer = rt.Denied
		} else {
			ls.acquireWrite(c, l, at)
		}
	}
	ls.table.forgetIfUnused(l)
	return answer
}

// forgetOverwritten drops the holders of a lock that an assignment has reset.
func (l *lock) forgetOverwritten() {
	if l.writer.Taken && !rt.Locked((*sync.Mutex)(l.addr)) {
		l.writer = Hold{}
	}
	if len(l.readers) > 0 && l.readers[0].Taken && !rt.ReadLocked((*sync.RWMutex)(l.addr)) {
		l.readers = slices.DeleteFunc(l.readers, func(h Hold) bool { return h.Taken })
	}
}

// closed reports whether a new writer must queue.
func (l *lock) closed() bool {
	first := l.waitingWriters.head
	return l.writer.Client != nil || first != nil && first.wait.losses >= lossesBeforeHandOff
}

func (ls *Locks) acquireWrite(c *Client, l *lock, at *site.Site) {
	what := "lock"
	if l.rw {
		what = "write lock"
	}
	if l.closed() {
		l.waitingWriters.push(c, wait{on: l})
		ls.Scheduler.Park(what)
		for l.writer.Client != nil {
			c.wait.losses++
			ls.Scheduler.Park(what)
		}
		l.waitingWriters.remove(c)
	}
	l.writer = Hold{Client: c, Site: at}
	if len(l.readers) > 0 {
		c.wait.on = l
		ls.Scheduler.Park(what)
		c.wait.on = nil
	}
	l.writer.Taken = true
}

func (ls *Locks) acquireRead(c *Client, l *lock, at *site.Site) {
	if l.writer.Client == nil {
		l.readers = append(l.readers, Hold{Client: c, Site: at, Taken: true})
		return
	}
	l.waitingReaders.push(c, wait{on: l, site: at})
	ls.Scheduler.Park("read lock")
	granted := slices.IndexFunc(l.readers, func(h Hold) bool { return h.Client == c && !h.Taken })
	l.readers[granted].Taken = true
}

// readerToRelease prefers c's own hold, though any goroutine may unlock.
func (l *lock) readerToRelease(c *Client) int {
	for i, h := range slices.Backward(l.readers) {
		if h.Client == c {
			return i
		}
	}
	return slices.IndexFunc(l.readers, func(h Hold) bool { return h.Taken })
}

func (ls *Locks) releaseWriter(l *lock) {
	l.writer = Hold{}
	for l.waitingReaders.head != nil {
		c := l.waitingReaders.head
		l.readers = append(l.readers, Hold{Client: c, Site: c.wait.site})
		l.waitingReaders.remove(c)
		ls.Scheduler.Wake(c)
	}
	if first := l.waitingWriters.head; first != nil {
		ls.Scheduler.Wake(first)
	}
}

func (ls *Locks) releaseReader(l *lock, i int) {
	l.readers = slices.Delete(l.readers, i, i+1)
	if len(l.readers) == 0 && l.writer.Client != nil {
		ls.Scheduler.Wake(l.writer.Client)
	}
}
