package corpus

import (
	"math/bits"
	"unsafe"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/engine/objects"
	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/engine/site"
	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/model/trace"
)

// Signal is a set of the ways in which a run can get further than another.
type Signal uint8

const (
	Lines    Signal = 1 << iota // a line runs more often, or a write follows another for the first time
	Values                      // a number is higher, or two that one line reads are closer
	Orders                      // one site follows another goroutine's on an object more often
	Probes                      // a condition holds or a fault fires more often, or probe.Maximize is higher
	Branches                    // the program's own code takes a branch more often

	AllSignals = Lines | Values | Orders | Probes | Branches
)

// SignalNames is for measuring each alone.
var SignalNames = map[string]Signal{"none": 0, "lines": Lines, "values": Values, "orders": Orders, "probes": Probes, "branches": Branches}

const (
	// Past these a run tells nothing more of its orders.
	mostObjects = 1 << 13

	// A word of memory is taken for a number only if it is this small, which no address is.
	largestNumber = 1 << 16

	// The allocator packs values into blocks of this size, in a way that differs between processes.
	packedSize = 16

	// Counts and numbers up to this are told apart, and larger ones by their octave.
	exactLevels = 16
)

// signals turns what happens in a run into levels of features. It is the run's choices.Listener.
type signals struct {
	on      Signal
	records *records
	drawn   func() int // the words that the run has drawn
	moment  int
	age     int32 // steps and plain accesses, counted alike whichever classes of point the run has
	word    int   // so many had been drawn when the run was last heard of
	scored  bool  // the run has called probe.Maximize

	edges edges
	draws []int // see Entry

	objects objects.Numbers
	touches []touch // the last, by object
	last    []int   // the object of each task's last step, by ID
	number  number  // the last that was read
	running int     // the ID of the task that has the turn
	wrote   uint64  // the site of its last write in that turn, or 0
}

type touch struct {
	site         uint64
	task, moment int
	reads        bool
	order        uint64 // of the touch before and this, if they conflicted
}

type number struct {
	site  *site.Site
	value int64
}

func (s *signals) begin(w sched.View) {
	s.moment, s.age, s.scored, s.number, s.running, s.wrote = 0, 0, false, number{}, 0, 0
	s.objects.Reset()
	s.touches, s.last = append(s.touches[:0], touch{}), s.last[:0]
	s.draws, s.word = append(s.draws[:0], 0), 0
	s.records.beginRun()
	if s.on&Branches != 0 {
		s.edges.begin()
	}
	w.Listen(s)
}

func levelOf(n int64) int64 {
	if n <= exactLevels {
		return n
	}
	return exactLevels + int64(bits.Len64(uint64(n-1)/exactLevels))
}

// reach gives each level a record of its own. The run that holds the highest may
// have used up its chances, and one that got to a lower one sooner may do better.
func (s *signals) reach(kind Signal, key uint64, level int64, at place) {
	if s.on&kind != 0 {
		s.reachSlot(kind, slotOf(kind, key+uint64(level)<<8), level, at)
	}
}

func (s *signals) count(kind Signal, key uint64, at place) {
	if s.on&kind == 0 {
		return
	}
	if n := s.records.count(slotOf(kind, key)); n <= exactLevels || n&(n-1) == 0 {
		s.reach(kind, key, levelOf(n), at)
	}
}

func (s *signals) reachSlot(kind Signal, slot uint32, level int64, at place) {
	if s.records.isBeaten(slot, level, s.age) {
		if at.Word = s.word; kind != Branches {
			at.Word = s.drawn()
		}
		s.records.set(Feature{Slot: slot, Level: level, Age: s.age, Notable: kind == Probes || kind&(Lines|Branches) != 0 && level == 1, Place: at, IsValue: kind == Values})
	}
}

func slotOf(kind Signal, key uint64) uint32 {
	return uint32((key + uint64(kind)) * choice.Golden >> (64 - slotBits))
}

func (s *signals) here() place { return place{Moment: s.moment} }

// nextObject returns the number of what t's next step touches, or 0.
func (s *signals) nextObject(t *sched.Task) int {
	if t.Addr == 0 || t.Op.Is(trace.Resumes) || s.objects.Len() >= mostObjects {
		return 0
	}
	object := s.objects.Of(t.Object())
	if object == len(s.touches) {
		s.touches = append(s.touches, touch{})
	}
	return object
}

func (s *signals) lastObject(t *sched.Task) int {
	if t.ID < len(s.last) {
		return s.last[t.ID]
	}
	return 0
}

// decided counts a moment. The branches that were taken since the last belong before it.
func (s *signals) decided(credit int) {
	s.catchUp(credit)
	s.moment++
}

func (s *signals) catchUp(credit int) {
	drawn := s.drawn()
	if drawn != s.word {
		credit = perChoice
	}
	if s.edges.affords(credit) {
		s.noteBranches()
	}
	if drawn != s.word && drawn <= mostWords {
		s.draws = append(s.draws, drawn)
		s.age++
	}
	s.word = drawn
}

func (s *signals) noteBranches() {
	s.edges.look(func(edge int, before, now byte) {
		for level := levelOf(int64(before)) + 1; level <= levelOf(int64(now)); level++ {
			s.reachSlot(Branches, 1<<slotBits+(uint32(edge)+uint32(choice.Mix(uint64(level))))%branchSlots, level, s.here())
		}
	})
}

// step follows the decision that t goes next.
func (s *signals) step(t *sched.Task) {
	decision := s.moment
	s.decided(perStep)
	if t.ID != s.running {
		s.running, s.wrote = t.ID, 0
	}
	if t.Op.Is(trace.Resumes) || t.Site.InLibrary {
		return
	}
	key := t.Site.Hash + uint64(t.Op)
	if !t.Op.Is(trace.Accesses) {
		s.age++
		s.count(Lines, key, s.here())
	}
	object := s.nextObject(t)
	if object == 0 {
		return
	}
	switch {
	case t.Op.Family() != trace.Atomics || outlivesRuns(t.Addr):
	case t.Atomic == rt.AtomicInt32 || t.Atomic == rt.AtomicUint32:
		s.read(t.Site, int64(*(*int32)(t.Object())))
	case t.Atomic == rt.AtomicInt64 || t.Atomic == rt.AtomicUint64:
		s.read(t.Site, *(*int64)(t.Object()))
	}
	for len(s.last) <= t.ID {
		s.last = append(s.last, 0)
	}
	s.last[t.ID] = object
	before, now := s.touches[object], touch{site: key, task: t.ID + 1, moment: decision, reads: t.Op.Is(trace.Reads)}
	s.touches[object] = now
	if before.task != 0 && before.task != now.task && (!before.reads || !now.reads) {
		s.touches[object].order = before.site*choice.Golden + key
		s.ordered(before, s.touches[object], t.Site)
	}
}

// ordered notes that one touch follows another task's. What came before both, and
// the number that the second meets, tell apart the states of a lock-free structure.
func (s *signals) ordered(first, second touch, at *site.Site) {
	where := place{Moment: s.moment, Rival: first.task, RivalMoment: first.moment}
	s.count(Orders, second.order, where)
	if first.order != 0 {
		s.reach(Orders, first.order*choice.Golden+second.site, 1, where)
	}
	if s.number.site == at {
		s.reach(Orders, second.order*choice.Golden, levelOf(max(s.number.value+1, 0)), where)
	}
}

// Accessed implements choices.Listener.
func (s *signals) Accessed(at *site.Site, op trace.Op, addr uintptr) {
	s.age++
	s.count(Lines, at.Hash+uint64(op), s.here())
	if op == trace.OpWrite { // an edge between two writes is a transition of some state machine
		if s.wrote != 0 {
			s.reach(Lines, s.wrote*choice.Golden+at.Hash, 1, s.here())
		}
		s.wrote = at.Hash
	}
	if op != trace.OpRead || addr == 0 || addr%4 != 0 || s.on&Values == 0 {
		return
	}
	// Other memory may fault. An access has no size, so a small value would bring its neighbours along.
	if start, size := rt.Object(addr); start == nil && (!rt.IsStatic(addr) || outlivesRuns(addr)) || start != nil && size <= packedSize {
		return
	}
	if p := *(*unsafe.Pointer)(unsafe.Pointer(&addr)); addr%8 == 0 {
		s.read(at, *(*int64)(p))
	} else {
		s.read(at, int64(*(*int32)(p)))
	}
}

// outlivesRuns reports whether an address is that of a shared global. Its value depends on which runs a worker has had.
func outlivesRuns(addr uintptr) bool { return !rt.Shared().Fresh && rt.IsStatic(addr) }

// read notes a number that a line is about to read. Two in a row on one line are probably compared.
func (s *signals) read(at *site.Site, value int64) {
	if value < -largestNumber || value > largestNumber {
		return
	}
	s.reach(Values, at.Hash, levelOf(max(value, 0)), s.here())
	if before := s.number; before.site == at {
		s.reach(Values, ^at.Hash, -levelOf(max(value-before.value, before.value-value)), s.here())
	}
	s.number = number{at, value}
}

// Compared implements choices.Listener. Nothing else tells of a draw before a branch depends on it.
func (s *signals) Compared() { s.catchUp(0) }

// Hit implements choices.Listener.
func (s *signals) Hit(name uint64, nth int) { s.reach(Probes, name, levelOf(int64(nth)), s.here()) }

// Scored implements choices.Listener.
func (s *signals) Scored(name uint64, value int64) {
	s.scored = true
	if value > 0 {
		s.reach(Probes, ^name, levelOf(value), s.here())
	}
	if s.on&Probes != 0 { // and one for the highest, however large
		s.reachSlot(Probes, slotOf(Probes, ^name), value, s.here())
	}
}
