//go:build !race

package exhaustive

import (
	"context"
	"fmt"
	"log"
	"math/rand/v2"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/racelab/racelab/sim/probe"
)

// A program is some goroutines, each a few instructions over two of every kind
// of shared object. Its outcome is all that each goroutine saw, and where it stopped.
type program struct {
	threads []thread
	waits   bool // the body waits for them, and then looks at the memory
}

// A thread packs its instructions into a number, so that reading them touches no memory.
type thread uint64

type instruction uint8

const (
	load instruction = iota
	store
	add
	swapIfZero
	skipIfSet // a load that decides whether the next instruction runs
	read
	write
	copyPair
	writeField
	lock
	unlock
	tryLock
	lockedAdd
	readLocked
	writeLocked
	send
	receive
	trySend
	tryReceive
	closeChannel
	receiveEither
	sendOrReceive
	once
	mapSwap
	signal
	wait
	cancel
	checkContext
	awaitContext
	library
	sleep
	timeout
	afterFunc
	spawn
	fault
	yield
	numInstructions
)

var instructionNames = strings.Fields(`load store add swapIfZero skipIfSet read write copyPair writeField lock unlock tryLock
	lockedAdd readLocked writeLocked send receive trySend tryReceive close receiveEither sendOrReceive once mapSwap signal wait
	cancel checkContext awaitContext library sleep timeout afterFunc spawn fault yield`)

func (t thread) first() (op instruction, object int) { return instruction(t&0xff>>1) - 1, int(t & 1) }
func (t thread) rest() thread                        { return t >> 8 }

func (p program) String() string {
	var b strings.Builder
	for _, t := range p.threads {
		for ; t != 0; t = t.rest() {
			op, object := t.first()
			fmt.Fprintf(&b, "%s(%d) ", instructionNames[op], object)
		}
		b.WriteString("| ")
	}
	return fmt.Sprint(b.String(), "waits: ", p.waits)
}

// families are instructions that act on each other. A program draws from a few.
var families = [][]instruction{
	{load, store}, {load, store, add, swapIfZero, skipIfSet}, {store, skipIfSet}, {read, write}, {copyPair, writeField},
	{lock, unlock, tryLock}, {lockedAdd}, {readLocked, writeLocked},
	{send, receive}, {send, receive, trySend, tryReceive, closeChannel}, {send, trySend, receive, receiveEither, sendOrReceive},
	{once, mapSwap}, {signal, wait}, {cancel, checkContext, awaitContext}, {library},
	{sleep, timeout, afterFunc, send, load}, {spawn, load}, {fault, store}, {yield, add},
}

func generate(random *rand.Rand, threads, length int) program {
	var ops []instruction
	for range 1 + random.IntN(3) {
		ops = append(ops, families[random.IntN(len(families))]...)
	}
	p := program{threads: make([]thread, threads), waits: random.IntN(4) == 0}
	for i := range p.threads {
		yields := 0
		for range 1 + random.IntN(length) {
			op := ops[random.IntN(len(ops))]
			if op == yield {
				if yields++; yields > 2 {
					continue // the search would take it for a spin loop, and cut it short
				}
			}
			p.threads[i] = p.threads[i]<<8 | thread(op+1)<<1 | thread(random.IntN(3)/2)
		}
	}
	return p
}

const maxThreads = 4

// memory is the state of one run.
type memory struct {
	atomics  [2]atomic.Int64
	plain    [2]int
	pair     struct{ a, b int }
	mutexes  [2]sync.Mutex
	guarded  [2]int
	rw       sync.RWMutex
	version  int
	once     [2]sync.Once
	table    sync.Map
	cond     sync.Cond
	condLock sync.Mutex
	logger   *log.Logger // its lock is taken inside the standard library
	text     strings.Builder
	pool     sync.WaitGroup
	ctx      context.Context
	stop     context.CancelFunc
	seen     [maxThreads + 1]observations
}

// observations is written where the scheduler does not look, so that keeping it adds no steps.
type observations struct{ digest uint64 }

//go:norace
//go:noinline
func (o *observations) note(v int) { o.digest = o.digest*1_000_003 + uint64(v) + 1 }

func (o *observations) noteIf(ok bool) {
	if ok {
		o.note(1)
	} else {
		o.note(0)
	}
}

// run starts the threads. Unless the body waits, it is the last of them itself.
//
//go:norace
func (p program) run(m *memory) {
	unbuffered, buffered := make(chan int), make(chan int, 1)
	m.ctx, m.stop = context.WithCancel(context.Background())
	var threads [maxThreads]thread
	n := copy(threads[:], p.threads)
	for id, t := range threads[:n] {
		switch {
		case p.waits:
			m.pool.Go(func() { m.interpret(id, t, unbuffered, buffered) })
		case id < n-1:
			go m.interpret(id, t, unbuffered, buffered)
		default:
			m.interpret(id, t, unbuffered, buffered)
		}
	}
	if p.waits {
		m.pool.Wait()
		m.seen[maxThreads].note(int(m.atomics[0].Load()))
	}
}

func newMemory() *memory {
	m := new(memory)
	m.cond.L, m.logger = &m.condLock, log.New(&m.text, "", 0)
	return m
}

// interpret runs one thread. Only the functions that it calls have access points, which
// keeps brute force within reach.
//
//go:norace
func (m *memory) interpret(id int, t thread, unbuffered, buffered chan int) {
	seen, held := &m.seen[id], [2]bool{}
	for mine := 10 * (id + 1); t != 0; t = t.rest() {
		mine++
		op, i := t.first()
		a, mu, ch, other := &m.atomics[i], &m.mutexes[i], unbuffered, buffered
		if i == 1 {
			ch, other = other, ch
		}
		switch op {
		case load:
			seen.note(int(a.Load()))
		case store:
			a.Store(int64(mine))
		case add:
			seen.note(int(a.Add(1)))
		case swapIfZero:
			seen.noteIf(a.CompareAndSwap(0, int64(mine)))
		case skipIfSet:
			if a.Load() != 0 {
				seen.note(-2)
				t = t.rest()
			}
		case read:
			seen.note(m.readPlain(i))
		case write:
			m.writePlain(i, mine)
		case copyPair:
			a.Load()
			seen.note(m.sumPair())
		case writeField:
			m.writeField(mine)
		case lock:
			mu.Lock()
			held[i] = true
		case unlock:
			if held[i] {
				mu.Unlock()
				held[i] = false
			}
		case tryLock:
			ok := mu.TryLock()
			held[i] = held[i] || ok
			seen.noteIf(ok)
		case lockedAdd:
			mu.Lock()
			m.guarded[i]++
			seen.note(m.guarded[i])
			mu.Unlock()
		case readLocked:
			m.rw.RLock()
			seen.note(m.version)
			m.rw.RUnlock()
		case writeLocked:
			m.rw.Lock()
			m.version = mine
			m.rw.Unlock()
		case send:
			ch <- mine
		case receive:
			seen.note(<-ch)
		case trySend:
			select {
			case ch <- mine:
				seen.note(1)
			default:
			}
		case tryReceive:
			select {
			case v := <-ch:
				seen.note(v)
			default:
			}
		case closeChannel:
			close(ch)
		case receiveEither:
			select {
			case v := <-ch:
				seen.note(v)
			case v := <-other:
				seen.note(100 + v)
			}
		case sendOrReceive:
			select {
			case ch <- mine:
			case v := <-other:
				seen.note(v)
			}
		case once:
			m.once[i].Do(func() { seen.note(mine) })
		case mapSwap:
			previous, _ := m.table.Swap(i, mine)
			v, _ := previous.(int)
			seen.note(v)
		case signal:
			m.cond.Signal()
		case wait:
			m.condLock.Lock()
			m.cond.Wait()
			m.condLock.Unlock()
		case cancel:
			m.stop()
		case checkContext:
			seen.noteIf(m.ctx.Err() != nil)
		case awaitContext:
			select {
			case <-m.ctx.Done():
			case v := <-ch:
				seen.note(v)
			}
		case library:
			a.Load()
			m.logger.Print("x")
			seen.note(m.text.Len())
		case sleep:
			time.Sleep(time.Duration(1+i) * time.Second)
		case timeout:
			select {
			case <-time.After(time.Second):
			case v := <-ch:
				seen.note(v)
			}
		case afterFunc:
			time.AfterFunc(time.Second, adder(a))
		case spawn:
			go a.Add(1)
		case fault:
			seen.noteIf(probe.Fault(strconv.Itoa(mine)))
		case yield:
			runtime.Gosched()
		}
		seen.note(-1) // how far it got
	}
}

func adder(a *atomic.Int64) func() { return func() { a.Add(1) } }

//go:noinline
func (m *memory) readPlain(i int) int { return m.plain[i] }

//go:noinline
func (m *memory) writePlain(i, v int) { m.plain[i] = v }

//go:noinline
func (m *memory) writeField(v int) { m.pair.b = v }

//go:noinline
func (m *memory) sumPair() int {
	pair := m.pair
	return pair.a + pair.b
}
