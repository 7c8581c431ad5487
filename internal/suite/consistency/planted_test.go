package consistency

import (
	"maps"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/racelab/racelab/sim"
	"github.com/racelab/racelab/sim/linear"
)

// An explorer explores an object, with its mistake or without.
type explorer func(t *testing.T, faulty bool, opts ...sim.Option) sim.Report

func object[O any](fresh func(faulty bool) O, ops linear.Ops[O]) explorer {
	return func(t *testing.T, faulty bool, opts ...sim.Option) sim.Report {
		return linear.Explore(t, func() O { return fresh(faulty) }, ops, opts...)
	}
}

var planted = []struct {
	name    string
	kind    sim.Kind
	explore explorer
}{
	{"lost update", sim.Assertion, object(func(f bool) *counter { return &counter{faulty: f} }, counterOps)},
	{"check then insert", sim.Assertion, object(newTable(checkThenInsert), tableOps)},
	{"late length", sim.Assertion, object(newTable(lateLength), tableOps)},
	{"copy on write", sim.Assertion, object(func(f bool) *snapshots { return &snapshots{faulty: f} }, snapshotOps)},
	{"stale fill", sim.Assertion, object(func(f bool) *cache { return &cache{faulty: f} }, cacheOps)},
	{"reused node", sim.Assertion, object(func(f bool) *stack { return &stack{faulty: f} }, stackOps)},
	{"unwritten slot", sim.Assertion, object(func(f bool) *slots { return &slots{faulty: f} }, slotOps)},
	{"torn read", sim.Assertion, object(func(f bool) *pair { return &pair{faulty: f} }, pairOps)},
	{"write behind", sim.Assertion, object(newRegister, registerOps)},
	{"wait once", sim.Panic, object(newQueue(waitOnce), queueOps)},
	{"lost wake-up", sim.Deadlock, object(newQueue(signalIfEmpty), queueOps)},
	{"lock order", sim.Deadlock, object(func(f bool) *bank { return &bank{faulty: f} }, bankOps)},
}

// counter forgets its lock, so only a preemption at plain memory shows it.
type counter struct {
	faulty bool
	mu     sync.Mutex
	n      int
}

var counterOps = linear.Ops[*counter]{
	"Add": func(c *counter, n int) any {
		if !c.faulty {
			c.mu.Lock()
			defer c.mu.Unlock()
		}
		c.n += n
		return nil
	},
	"Get": func(c *counter, _ int) any {
		c.mu.Lock()
		defer c.mu.Unlock()
		return c.n
	},
}

type mistake int

const (
	none mistake = iota
	checkThenInsert
	lateLength
	waitOnce
	signalIfEmpty
	neverSignal
)

func (m mistake) when(faulty bool) mistake {
	if faulty {
		return m
	}
	return none
}

type table struct {
	mistake
	mu     sync.RWMutex
	values map[int]int
	length atomic.Int32
}

func newTable(m mistake) func(bool) *table {
	return func(faulty bool) *table { return &table{mistake: m.when(faulty), values: map[int]int{}} }
}

func (t *table) load(key int) (int, bool) {
	t.mu.RLock()
	defer t.mu.RUnlock()
	value, ok := t.values[key]
	return value, ok
}

func (t *table) unlock() {
	length := int32(len(t.values))
	if t.mistake == lateLength {
		t.mu.Unlock()
		t.length.Store(length)
		return
	}
	t.length.Store(length)
	t.mu.Unlock()
}

var tableOps = linear.Ops[*table]{
	"Insert": func(t *table, key int) any {
		if _, ok := t.load(key); ok {
			return false
		}
		t.mu.Lock()
		defer t.unlock()
		if _, ok := t.values[key]; ok && t.mistake != checkThenInsert {
			return false
		}
		t.values[key] = key
		return true
	},
	"Delete": func(t *table, key int) any {
		t.mu.Lock()
		defer t.unlock()
		delete(t.values, key)
		return nil
	},
	"Has": func(t *table, key int) any { _, ok := t.load(key); return ok },
	"Len": func(t *table, _ int) any { return t.length.Load() },
}

// snapshots stores its copy without checking that the original is still there.
type snapshots struct {
	faulty bool
	set    atomic.Pointer[map[int]bool]
}

var snapshotOps = linear.Ops[*snapshots]{
	"Add": func(s *snapshots, key int) any {
		for {
			old, next := s.set.Load(), map[int]bool{key: true}
			if old != nil {
				maps.Copy(next, *old)
			}
			if s.faulty {
				s.set.Store(&next)
				return nil
			} else if s.set.CompareAndSwap(old, &next) {
				return nil
			}
		}
	},
	"All": func(s *snapshots, _ int) any { return s.set.Load() },
}

// cache fills itself with a value that a write has replaced since.
type cache struct {
	faulty          bool
	mu              sync.Mutex
	stored, version int
	cached          *int
}

var cacheOps = linear.Ops[*cache]{
	"Write": func(c *cache, value int) any {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.stored, c.version, c.cached = value, c.version+1, nil
		return nil
	},
	"Read": func(c *cache, _ int) any {
		c.mu.Lock()
		cached, value, version := c.cached, c.stored, c.version
		c.mu.Unlock()
		if cached != nil {
			return *cached
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.faulty || version == c.version {
			c.cached = &value
		}
		return value
	},
}

// stack uses its nodes again, so a pop's swap can succeed on a top that has left and come back.
type stack struct {
	faulty     bool
	top, spare atomic.Pointer[node]
}

type node struct {
	value atomic.Int32
	next  atomic.Pointer[node]
}

var stackOps = linear.Ops[*stack]{
	"Push": func(s *stack, value int) any {
		n := s.spare.Swap(nil)
		if n == nil {
			n = new(node)
		}
		for n.value.Store(int32(value)); ; {
			top := s.top.Load()
			if n.next.Store(top); s.top.CompareAndSwap(top, n) {
				return nil
			}
		}
	},
	"Pop": func(s *stack, _ int) any {
		for top := s.top.Load(); top != nil; top = s.top.Load() {
			if value := top.value.Load(); s.top.CompareAndSwap(top, top.next.Load()) {
				if s.faulty {
					s.spare.Store(top)
				}
				return value
			}
		}
		return "empty"
	},
}

// slots is a queue whose reader does not wait for the writer who has claimed a slot.
type slots struct {
	faulty     bool
	head, tail atomic.Int32
	values     [32]atomic.Int32
}

var slotOps = linear.Ops[*slots]{
	"Offer": func(q *slots, value int) any {
		q.values[q.tail.Add(1)-1].Store(int32(value + 1))
		return nil
	},
	"Poll": func(q *slots, _ int) any {
		for head := q.head.Load(); head < q.tail.Load(); head = q.head.Load() {
			if q.head.CompareAndSwap(head, head+1) {
				for !q.faulty && q.values[head].Load() == 0 {
					runtime.Gosched()
				}
				return q.values[head].Load() - 1
			}
		}
		return "empty"
	},
}

// pair is a sequence lock whose reader misses a write that is under way from start to end.
type pair struct {
	faulty        bool
	mu            sync.Mutex
	version, a, b atomic.Int32
}

var pairOps = linear.Ops[*pair]{
	"Set": func(p *pair, value int) any {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.version.Add(1)
		p.a.Store(int32(value))
		p.b.Store(int32(value))
		p.version.Add(1)
		return nil
	},
	"Get": func(p *pair, _ int) any {
		for {
			version, a, b := p.version.Load(), p.a.Load(), p.b.Load()
			if p.version.Load() == version && (p.faulty || version%2 == 0) {
				return []int32{a, b}
			}
			runtime.Gosched()
		}
	},
}

// register returns from a write before its goroutine has applied it.
type register struct {
	faulty bool
	writes chan int
	done   chan struct{}
	value  atomic.Int32
}

func newRegister(faulty bool) *register {
	r := &register{faulty: faulty, writes: make(chan int), done: make(chan struct{})}
	go func() {
		for value := range r.writes {
			if r.value.Store(int32(value)); !faulty {
				r.done <- struct{}{}
			}
		}
	}()
	return r
}

var registerOps = linear.Ops[*register]{
	"Write": func(r *register, value int) any {
		if r.writes <- value; !r.faulty {
			<-r.done
		}
		return nil
	},
	"Read": func(r *register, _ int) any { return r.value.Load() },
}

type queue struct {
	mistake
	ready  sync.Cond
	values []int
}

func newQueue(m mistake) func(bool) *queue {
	return func(faulty bool) *queue { return &queue{mistake: m.when(faulty), ready: sync.Cond{L: new(sync.Mutex)}} }
}

var queueOps = linear.Ops[*queue]{
	"Put": func(q *queue, value int) any {
		q.ready.L.Lock()
		defer q.ready.L.Unlock()
		if q.mistake != neverSignal && (q.mistake != signalIfEmpty || len(q.values) == 0) {
			q.ready.Signal()
		}
		q.values = append(q.values, value)
		return nil
	},
	"Take": func(q *queue, _ int) any {
		q.ready.L.Lock()
		defer q.ready.L.Unlock()
		for len(q.values) == 0 {
			if q.ready.Wait(); q.mistake == waitOnce {
				break
			}
		}
		value := q.values[0]
		q.values = q.values[1:]
		return value
	},
}

// bank locks the payer's account first.
type bank struct {
	faulty   bool
	locks    [2]sync.Mutex
	balances [2]int
}

var bankOps = linear.Ops[*bank]{
	"Pay": func(b *bank, from int) any {
		from, first := from%2, 0
		if b.faulty {
			first = from
		}
		b.locks[first].Lock()
		defer b.locks[first].Unlock()
		b.locks[1-first].Lock()
		defer b.locks[1-first].Unlock()
		b.balances[from]--
		b.balances[1-from]++
		return b.balances
	},
}
