// Package corpus keeps the runs that got further than any before, and derives
// new runs from them. docs/search.md describes the whole.
//
//	plan      a run, as a few seeds that take turns
//	follower  the strategy that performs one
//	signals   how far a run gets
//	edges     the branches that it takes
//	records   the furthest that any has got, and which
//	mutate    the next plan, which may change the inputs or reorder the steps
package corpus

import (
	"slices"

	"github.com/racelab/racelab/internal/model/choice"
)

// Plan decides a run. It is small however long the run, and needs no recording.
// A run's decisions are counted from 0, and a moment is such a count.
type Plan struct {
	Points choice.Points
	Noise  uint64
	Turns  []Turn // in order, and the first at moment 0 with both seeds

	// Order lists who goes next wherever there is a choice, by ID, in place of the first turn's schedule.
	// One that cannot keeps its place, and lets those behind it pass.
	Order []int16 `json:",omitempty"`

	// The inputs are drawn from Words, and then from so many words that Tail seeds.
	Words      []uint64 `json:",omitempty"`
	Tail       uint64
	TailLength int
}

// Turn changes who decides, from a moment on. A zero field changes nothing.
type Turn struct {
	Moment   int
	Schedule uint64 `json:",omitempty"` // the seed that says who runs
	Answers  uint64 `json:",omitempty"` // the seed for faults and all other questions

	// Hold is 1 + the ID of a task that waits, before Schedule takes over, until
	// another has touched what it is working on, or none can run.
	Hold int `json:",omitempty"`
}

// Limits on a plan. A run that draws more gets zeros.
const (
	mostTurns    = 64
	mostWords    = 1 << 16
	longestOrder = 256
)

// Valid reports whether a plan that was read from a file can be followed.
func (p *Plan) Valid() bool {
	return len(p.Turns) > 0 && len(p.Turns) <= mostTurns && p.Turns[0].Moment == 0 && p.Turns[0].Schedule != 0 && p.Turns[0].Answers != 0 &&
		len(p.Words) <= mostWords && p.TailLength >= 0 && p.TailLength <= mostWords &&
		len(p.Order) <= longestOrder && !slices.ContainsFunc(p.Order, func(id int16) bool { return id < 0 })
}

// AppendWords appends the first n words that the run can draw, or all if there are fewer.
func (p *Plan) AppendWords(to []uint64, n int) []uint64 {
	to = append(to, p.Words[:min(n, len(p.Words))]...)
	tail := random(p.Tail)
	for range min(n-len(p.Words), p.TailLength) {
		to = append(to, tail.next())
	}
	return to
}

// random is a SplitMix64 generator.
type random uint64

func (r *random) next() uint64 {
	*r += choice.Golden
	return choice.Mix(uint64(*r))
}

// seed is never 0.
func (r *random) seed() uint64 { return max(r.next(), 1) }

func (r *random) below(n int) int { return int(r.next() % uint64(n)) }

func (r *random) oneIn(n int) bool { return r.below(n) == 0 }
