package corpus

import (
	"slices"
)

// Feature is a level that a run reached in one respect.
type Feature struct {
	Slot    uint32 // a hash of the respect, such as one line's count
	Level   int64
	Age     int32 // the steps, accesses and draws that it took
	Notable bool  `json:",omitempty"` // a probe or new code, which must not drown among counts
	IsValue bool  `json:",omitempty"` // of a number, which is notable only when it is new
	Place   place
}

// place is where in a run a feature was reached.
type place struct {
	Moment int
	Word   int `json:",omitempty"` // so many had been drawn

	// For an order: 1 + the ID of the task that came first, and when it was chosen.
	Rival, RivalMoment int `json:",omitempty"`
}

// change is where a plan first differs from the one that it was derived from, or else where that did.
type change struct {
	Word  int
	Place int // in the order
}

// Entry is a run that set records.
type Entry struct {
	Plan     Plan
	Hash     uint64
	Moments  int
	Order    []int16   `json:",omitempty"` // that it had, if that is short enough for a plan
	Draws    []int     `json:",omitempty"` // the words at which its draws were seen to begin, and their end
	Changed  change    // where it differs from its parent
	Features []Feature `json:",omitempty"`
	Batch    int       // in which it was found; negative if an earlier search did
	Run      int       // its number in the exploration

	serial int32 // from 1, in its corpus
}

// record is the best in one respect.
type record struct {
	level  int64
	age    int32
	holder int32 // an entry's serial; 0 for none
}

// tracking is what the present run has done in one respect.
type tracking struct {
	run     uint32
	count   int32
	feature int32 // 1 + its index in records.fresh
}

type formerRecord struct {
	slot uint32
	record
}

// records holds the entries, and what each is best at. Changes can be taken back.
type records struct {
	best    []record // by slot; nil until it is needed
	entries []*Entry // oldest first; some hold no record any more
	serial  int32    // the highest so far
	known   int      // slots that have a holder
	undo    []formerRecord

	// Each time that a record was beaten, in order. One that is still climbing is near the end, and often.
	raised [numRaises][]uint32

	// Of the present run.
	tracked []tracking
	run     uint32
	fresh   []Feature
	undoRun int  // the length of undo when it began
	open    bool // it has been neither kept nor dropped
}

// The lists of raises.
const (
	anyRaise = iota
	notableRaise
	novelRaise // no run had got there
	numRaises
)

// Branches have slots of their own, after those that the other signals share. A branch that lost its
// slot to one of the many orders would leave a gap in the only path that leads to a bug.
const (
	slotBits    = 17
	branchSlots = 1 << 15
	slots       = 1<<slotBits + branchSlots
)

func (r *records) allocate() {
	if r.best == nil {
		r.best, r.tracked = make([]record, slots), make([]tracking, slots)
	}
}

func (r *records) beginRun() {
	r.allocate()
	r.dropRun()
	r.run++
	r.fresh, r.undoRun, r.open = r.fresh[:0], len(r.undo), true
}

func (r *records) track(slot uint32) *tracking {
	t := &r.tracked[slot]
	if t.run != r.run {
		*t = tracking{run: r.run}
	}
	return t
}

func (r *records) count(slot uint32) int64 {
	t := r.track(slot)
	t.count++
	return int64(t.count)
}

// isBeaten reports whether a level sets a record. So does reaching it sooner, which leaves the run more room to go on.
func (r *records) isBeaten(slot uint32, level int64, age int32) bool {
	const leastGain = 32 // as a divisor, so that long runs do not keep beating each other
	best := &r.best[slot]
	return best.holder == 0 || level > best.level || level == best.level && age < best.age-best.age/leastGain
}

// noteRaise reports whether the search has got further: to a new level, or sooner to a notable one.
func (r *records) noteRaise(f Feature, former record) (grew bool) {
	for kind, belongs := range [numRaises]bool{true, f.Notable, (f.Notable || f.IsValue) && former.holder == 0} {
		if belongs {
			r.raised[kind] = append(r.raised[kind], f.Slot)
		}
	}
	return former.holder == 0 || f.Level > former.level || f.Notable
}

// set gives a record to the present run.
func (r *records) set(f Feature) {
	if t := r.track(f.Slot); t.feature == 0 {
		r.undo = append(r.undo, formerRecord{f.Slot, r.best[f.Slot]})
		r.fresh = append(r.fresh, f)
		t.feature = int32(len(r.fresh))
	} else {
		r.fresh[t.feature-1] = f
	}
	r.best[f.Slot] = record{f.Level, f.Age, r.serial + 1}
}

func (r *records) dropRun() {
	if r.open {
		r.rewind(r.undoRun)
		r.open = false
	}
}

func (r *records) rewind(length int) {
	for _, former := range slices.Backward(r.undo[length:]) {
		r.best[former.slot] = former.record
	}
	r.undo = r.undo[:length]
}

// keepRun makes e the holder of the present run's records.
func (r *records) keepRun(e *Entry) {
	for i, f := range r.fresh {
		r.noteRaise(f, r.undo[r.undoRun+i].record)
	}
	r.serial++
	e.Features, e.serial = slices.Clone(r.fresh), r.serial
	r.entries, r.open = append(r.entries, e), false
}

// merge adds an entry for good, and reports whether it still sets a record, and whether one of those is a new level.
func (r *records) merge(found Entry) (kept, grew bool) {
	r.allocate()
	e, features := &found, found.Features
	e.Features, e.serial = nil, r.serial+1
	for _, f := range features {
		if best := &r.best[f.Slot]; r.isBeaten(f.Slot, f.Level, f.Age) {
			if best.holder == 0 {
				r.known++
			}
			grew = r.noteRaise(f, *best) || grew
			*best = record{f.Level, f.Age, e.serial}
			e.Features = append(e.Features, f)
		}
	}
	if len(e.Features) == 0 {
		return false, false
	}
	r.serial++
	r.entries = append(r.entries, e)
	if r.serial%16 == 0 {
		r.entries = slices.DeleteFunc(r.entries, func(e *Entry) bool { return !r.holdsAny(e) })
	}
	return true, grew
}

// holder returns the entry that has a slot's record, and how it set that.
func (r *records) holder(slot uint32) (*Entry, Feature) {
	i, _ := slices.BinarySearchFunc(r.entries, r.best[slot].holder, func(e *Entry, serial int32) int { return int(e.serial - serial) })
	e := r.entries[i]
	return e, e.Features[slices.IndexFunc(e.Features, func(f Feature) bool { return f.Slot == slot })]
}

func (r *records) holds(e *Entry, f Feature) bool { return r.best[f.Slot].holder == e.serial }

func (r *records) holdsAny(e *Entry) bool {
	return slices.ContainsFunc(e.Features, func(f Feature) bool { return r.holds(e, f) })
}
