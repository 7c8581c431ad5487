// Package mutate makes variations of a run's schedule.
//
// A script names exact positions, so it breaks when anything before them
// changes. A run is therefore varied in three stages. A [Surveyor] watches it
// and writes down its [Route]: the order in which goroutines took their turns.
// A [Plan] is that route with edits. A [Guide] follows the plan as far as the
// program allows, and the run that comes of it can be recorded as a new script.
//
// A plan keeps the Points, Noise and Words of the script that was
// surveyed. All randomness comes from the generator that the caller passes.
package mutate

import (
	"cmp"
	"slices"

	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/model/trace"
)

// none stands for a turn that never came.
const none = -1

// A turn is a stretch in which one goroutine ran.
type turn struct {
	task      choice.Key
	entry     uint64 // hash of the goroutine's function
	next      int    // the goroutine's following turn, or none
	preempted bool
	before    visit // if preempted: what it was about to do
}

// A visit is the nth time that any goroutine came to a spot.
type visit struct{ spot, nth int }

// A spot is an operation in the source.
type spot struct {
	hash   uint64
	site   trace.Site
	class  choice.Points // 0 unless the point is optional
	visits int
}

// A topic is a question that may be asked many times, such as one fault point.
type topic struct {
	kind  choice.Kind
	label uint64
	asked int
}

// An answer is a choice that is not a switch.
type answer struct {
	at    Mark
	kind  choice.Kind
	topic int
	nth   int // among the questions on its topic
	value uint64
}

// A Route describes a run in terms that outlast changes to it. It does not
// change once that run has ended, so any number of plans can share it.
type Route struct {
	inputs   choice.Script // without Choices
	outlined []Answer
	turns    []turn   // in the order taken; a turn's number is its index
	spots    []spot   // in order of first visit; each has at least one
	topics   []topic  // in order of first asking; each was asked at least once
	answers  []answer // only those other than the default

	resumes map[Mark]int // the turn in which a goroutine went on from a step, or none

	// The turn that was preempted after a step, for a run with each set of optional points.
	ends [optionalPoints + 1]map[Mark]int
}

// Turns returns how many turns the run had.
func (r *Route) Turns() int { return len(r.turns) }

// Faults lists the questions that were answered with a fault or a stall.
func (r *Route) Faults() []Mark {
	var faults []Mark
	for _, a := range r.answers {
		if a.kind.IsFaultOrStall() {
			faults = append(faults, a.at)
		}
	}
	return faults
}

// FirstTurns lists each goroutine's first turn. Goroutines that run the same
// function stand together.
func (r *Route) FirstTurns() []int {
	later := make([]bool, len(r.turns))
	var firsts []int
	for i, t := range r.turns {
		if !later[i] {
			firsts = append(firsts, i)
		}
		if t.next != none {
			later[t.next] = true
		}
	}
	slices.SortStableFunc(firsts, func(a, b int) int { return cmp.Compare(r.turns[a].entry, r.turns[b].entry) })
	return firsts
}

// SortByGoroutine groups turns by function, and within that by goroutine.
func (r *Route) SortByGoroutine(turns []int) {
	slices.SortStableFunc(turns, func(a, b int) int {
		x, y := r.turns[a], r.turns[b]
		return cmp.Or(cmp.Compare(x.entry, y.entry), cmp.Compare(x.task, y.task))
	})
}
