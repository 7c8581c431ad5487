package locks

import "sync"

// This file undoes what goroutines leave behind when they are killed.

// StopWaiting takes c out of the queue that it is in, if any.
func (ls *Locks) StopWaiting(c *Client) {
	l := c.wait.on
	if l == nil {
		return
	}
	l.waitingWriters.remove(c)
	l.waitingReaders.remove(c)
	c.wait = wait{}
	if first := l.waitingWriters.head; first != nil && l.writer.Client == nil {
		ls.Scheduler.Wake(first)
	}
}

// Waits reports whether c waits for a lock.
func (c *Client) Waits() bool { return c.wait.on != nil }

// refuse keeps an unwinding client from an unlock. It does not return.
func (ls *Locks) refuse(c *Client, l *lock) {
	c.wait.on = l
	ls.Scheduler.Park("a lock that it does not hold")
}

// DropWaiters empties every queue at once, before all the clients are killed.
func (ls *Locks) DropWaiters() {
	for l := ls.table.first; l != nil; l = l.next {
		l.waitingWriters, l.waitingReaders = waitList{}, waitList{}
	}
}

// NeverTook notes that c was granted its last lock, but found the real one held outside the world.
func (ls *Locks) NeverTook(c *Client) {
	ls.enterBriefs()
	switch l := c.last; {
	case l == nil:
	case l.writer.Client == c:
		l.writer.Taken = false
	default:
		if i := l.readerToRelease(c); i >= 0 {
			l.readers[i].Taken = false
		}
	}
}

// Release unlocks what dead clients left locked. A real process would have taken
// its locks with it, and a global one must not stop the next run.
func (ls *Locks) Release(dead func(*Client) bool) {
	ls.enterBriefs()
	for l, next := ls.table.first, (*lock)(nil); l != nil; l = next {
		next = l.next
		if l.process != 0 && l.process != ls.Process { // not in memory, and only its own process holds it
			continue
		}
		l.forgetOverwritten()
		for i := len(l.readers) - 1; i >= 0; i-- {
			if h := l.readers[i]; dead(h.Client) {
				if h.Taken {
					(*sync.RWMutex)(l.addr).RUnlock()
				}
				ls.releaseReader(l, i)
			}
		}
		if h := l.writer; h.Client != nil && dead(h.Client) {
			if h.Taken && l.rw {
				(*sync.RWMutex)(l.addr).Unlock()
			} else if h.Taken {
				(*sync.Mutex)(l.addr).Unlock()
			}
			ls.releaseWriter(l)
		}
		ls.table.forgetIfUnused(l)
	}
}
