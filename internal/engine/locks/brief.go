package locks

import (
	"unsafe"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/engine/site"
	"github.com/racelab/racelab/internal/model/trace"
)

// briefs are the latest holds on locks that nobody else has asked for. Most end
// so, and never enter the table. Whatever reads that calls enterBriefs first.
type briefs struct {
	holds [8]brief
	count int
}

type brief struct {
	Hold
	addr    unsafe.Pointer
	op      trace.Op // that took it
	process int
}

// releases gives the operation that undoes each that waits for a lock.
var releases = [trace.NumOps]trace.Op{trace.OpLock: trace.OpUnlock, trace.OpWriteLock: trace.OpWriteUnlock, trace.OpReadLock: trace.OpReadUnlock}

// Apply grants or releases the lock at addr, and returns rt.Granted or
// rt.Denied. The real operation follows, with no point in between.
func (ls *Locks) Apply(c *Client, op trace.Op, addr unsafe.Pointer, at *site.Site) (answer uintptr) {
	b := &ls.briefs
	if op.Is(trace.Releases) {
		if b.count > 0 {
			if last := &b.holds[b.count-1]; last.addr == addr && last.Client == c && releases[last.op] == op {
				last.addr = nil // for the collector
				b.count--
				return rt.Granted
			}
		}
	} else if !op.Is(trace.Tries) && b.count < len(b.holds) && !b.has(addr) && !ls.table.mayHave(addr) {
		hold := &b.holds[b.count] // field by field, since a copy would wait for these stores
		hold.Client, hold.Site, hold.Taken, hold.addr, hold.op, hold.process = c, at, true, addr, op, ls.Process
		b.count++
		return rt.Granted
	}
	return ls.apply(c, op, addr, at)
}

func (b *briefs) has(addr unsafe.Pointer) bool {
	for i := range b.count {
		if b.holds[i].addr == addr {
			return true
		}
	}
	return false
}

func (ls *Locks) enterBriefs() {
	held := ls.briefs.holds[:ls.briefs.count]
	for _, b := range held {
		l := ls.table.get(b.addr, ls.owner(b.addr, b.process))
		if b.Client.last, l.rw = l, b.op != trace.OpLock; b.op == trace.OpReadLock {
			l.readers = append(l.readers, b.Hold)
		} else {
			l.writer = b.Hold
		}
	}
	clear(held)
	ls.briefs.count = 0
}
