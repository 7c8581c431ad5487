package strategy

import (
	"unsafe"

	"github.com/racelab/racelab/internal/engine/objects"
	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/model/trace"
)

// Past these limits a run teaches nothing more, and costs nothing more.
const (
	mostObjects      = 1 << 12
	mostWatchedSteps = 1 << 17
)

// noAddress is the key of an object that the collector has freed.
const noAddress = 1

// profile is what the watched runs of one batch have shown of the program: its
// sites, how often each runs, and which of them touch what goroutines share.
type profile struct {
	sites    table[siteStats]
	horizons [4]int // decisions in the last run with each set of choice.Points
	steps    int    // of them all
	library  bool   // some site is inside the standard library
	racy     bool   // some site has had a data race
	aim      trace.Aim

	// The rest is about the run being watched.
	bits    seedBits
	run     int32 // its number, from 1, so that a site whose run is 0 is new
	now     int32 // steps, up to mostWatchedSteps
	objects table[object]
	pins    objects.Pins // of objects, in the same order
	tasks   []taskStats  // by ID
}

type siteStats struct {
	run, count int32 // executions in that run
	most       int32 // and in any
	group      int32 // a step towards the root of its union-find set
	access     bool  // of plain memory
	library    bool  // inside the standard library
	racy       bool
	outward    bool            // it acts on the network or a node, with effects that no address shows
	midway     bool            // some goroutine came to it after another step, so a hold here splits a sequence
	closeness  trace.Closeness // to the aim
	inert      bool            // it only releases a lock or resumes a goroutine

	// Sites that touch the same object form a group, whose root holds these.
	shared, written bool
}

type object struct {
	last  touch
	write touch

	sender, receiver int32 // of a channel: 1 + the task's ID
}

// touch is one step on an object. Its time is 0 if there has been none.
type touch struct {
	time, task, site int32
	locks            uint64
}

type taskStats struct {
	parent int32
	born   int32
	woken  int32  // when it, or before its birth its parent, was last woken
	locks  uint64 // the exclusive ones that it holds, by their place in objects, modulo 64
	begun  bool   // it has touched some object
}

func (p *profile) reset() {
	p.sites.reset()
	p.horizons = [4]int{}
	p.steps, p.racy, p.library = 0, false, false
}

func (p *profile) begin() {
	p.run++
	p.now = 0
	p.tasks = p.tasks[:0]
	*p.horizon(p.bits) = 0
	p.objects.reset()
	p.pins.Reset()
}

func (p *profile) horizon(of seedBits) *int {
	var points choice.Points
	if of.accesses() {
		points |= choice.AccessPoints
	}
	if of.library() && p.library {
		points |= choice.LibraryPoints
	}
	return &p.horizons[points]
}

func (p *profile) task(t *sched.Task) *taskStats {
	for len(p.tasks) <= t.ID {
		p.tasks = append(p.tasks, taskStats{})
	}
	return &p.tasks[t.ID]
}

func (p *profile) readied(t *sched.Task) {
	state := p.task(t)
	state.woken = p.now
	if t.Op == trace.OpStart && t.Parent != nil && t.Parent.ID != trace.World {
		*state = taskStats{parent: int32(t.Parent.ID), born: p.now, woken: p.tasks[t.Parent.ID].woken}
	}
}

// reached notes that t is at a point, where there may be others to switch to.
func (p *profile) reached(t *sched.Task, contested bool) {
	if contested {
		*p.horizon(p.bits)++
	}
	if p.now == mostWatchedSteps {
		return
	}
	p.now++
	p.steps++
	state := p.task(t)
	switch t.Op {
	case trace.OpLock, trace.OpWriteLock:
		state.locks |= p.lockBit(t.Addr)
	case trace.OpUnlock, trace.OpWriteUnlock:
		state.locks &^= p.lockBit(t.Addr)
	}

	index := int32(p.sites.index(siteKey(t)))
	s := p.site(index)
	if s.run == 0 {
		*s = siteStats{group: index, access: t.Op.Is(trace.Accesses), inert: t.Op.Is(trace.Releases | trace.Resumes), outward: t.Op.Is(trace.Outward)}
		s.library, s.closeness = t.Site.InLibrary, p.aim.Closeness(t.Site.Site)
		p.library = p.library || s.library
	}
	if s.run != p.run {
		s.run = p.run
		s.count = 0
	}
	s.count++
	s.most = max(s.most, s.count)
	if s.inert {
		return
	}
	s.midway = s.midway || state.begun
	state.begun = state.begun || !s.access || s.racy
	if !t.Op.Is(trace.Selects) {
		p.touched(t, index, t.Addr)
		return
	}
	for _, c := range t.Chans {
		p.touched(t, index, c)
	}
}

// object returns the place in objects of what lies at addr.
func (p *profile) object(addr uintptr) int {
	if len(p.objects.entries) == mostObjects {
		p.objects.reset()
		p.pins.Reset()
	}
	i := p.objects.index(uint64(addr))
	if i < p.pins.Len() && p.pins.Replaced(i) {
		p.objects.entries[i].key = noAddress
		i = p.objects.index(uint64(addr))
	}
	if i == p.pins.Len() {
		p.pins.Add(*(*unsafe.Pointer)(unsafe.Pointer(&addr)))
	}
	return i
}

func (p *profile) lockBit(addr uintptr) uint64 { return 1 << (p.object(addr) % 64) }

func (p *profile) touched(t *sched.Task, index int32, addr uintptr) {
	if addr == 0 {
		return
	}
	place := p.object(addr)
	o := &p.objects.entries[place].value
	this := touch{p.now, int32(t.ID), index, p.tasks[t.ID].locks}
	writes := !t.Op.Is(trace.Reads)
	root := p.root(index)
	if o.last.time != 0 {
		root = p.join(root, p.root(o.last.site))
		p.site(root).shared = p.site(root).shared || o.last.task != this.task
	}
	if t.Op.Is(trace.Accesses) {
		p.checkRace(o.write, this)
		if writes {
			p.checkRace(o.last, this)
		}
	}
	o.last = this
	if writes && !o.streams(t) || t.Op == trace.OpChanLen {
		o.write = this
		p.site(root).written = true
	}
}

// streams reports whether t's step belongs to a channel's only sender or only
// receiver, and waits its turn. Such steps give the same result in any order.
func (o *object) streams(t *sched.Task) bool {
	end := &o.receiver
	switch t.Op {
	case trace.OpRecv:
	case trace.OpSend, trace.OpClose:
		end = &o.sender
	default:
		return false
	}
	if *end == 0 {
		*end = int32(t.ID) + 1
	}
	return *end == int32(t.ID)+1
}

// checkRace marks two conflicting plain accesses as suspects, unless both were
// under one lock, or a wake-up or a go statement came in between. That errs both
// ways, but is cheap, and only steers the search.
func (p *profile) checkRace(earlier, later touch) {
	second := &p.tasks[later.task]
	ordered := earlier.task == later.task || earlier.locks&later.locks != 0 ||
		earlier.time <= second.woken || earlier.time <= second.born && earlier.task <= second.parent
	if !ordered {
		p.site(earlier.site).racy = true
		p.site(later.site).racy = true
		p.racy = true
	}
}

func (p *profile) site(index int32) *siteStats { return &p.sites.entries[index].value }

func (p *profile) key(index int32) uint64 { return p.sites.entries[index].key }

func (p *profile) root(index int32) int32 {
	for s := p.site(index); s.group != index; s = p.site(index) {
		s.group = p.site(s.group).group
		index = s.group
	}
	return index
}

func (p *profile) join(a, b int32) int32 {
	if a != b {
		from, to := p.site(a), p.site(b)
		from.group = b
		to.shared = to.shared || from.shared
		to.written = to.written || from.written
	}
	return b
}

// contended reports whether the order of steps at a site has been seen to matter.
func (p *profile) contended(index int32) bool {
	s, group := p.site(index), p.site(p.root(index))
	if s.access {
		return s.racy
	}
	return s.outward || group.shared && group.written
}
