package mutate

import (
	"slices"

	"github.com/racelab/racelab/internal/model/choice"
)

// A Plan is a route with edits, for a guide to follow. Copies share their
// slices, so Clone one before editing it.
type Plan struct {
	// Inputs is the script to run the guide with. It has no Choices.
	Inputs choice.Script

	// due and preempts have an element for each turn of the route.
	route    *Route
	due      []int  // when the turn should begin, from 0 to never
	preempts []bool // whether it ends in a preemption
	answers  []answer

	order       order
	breakpoints []breakpoint
	overrides   []override
	randomTies  bool   // selects and timer ties are random
	seed        uint64 // of all that the guide leaves to chance
}

// order says how a plan decides who is due when.
type order uint8

const (
	byRoute    order = iota
	byTask           // each goroutine has a random rank
	byFunction       // goroutines running the same function share a random rank
	byChance         // a new random rank at every wake-up
	numOrders
)

// A breakpoint preempts whichever goroutine makes the nth visit to a spot.
type breakpoint struct {
	spot  uint64
	nth   int
	until int // when the goroutine is due again
}

// An override answers the nth question on a topic, whoever asks it.
type override struct {
	kind  choice.Kind
	label uint64
	nth   int
	value uint64
}

// spacing is the distance between turns on a plan's scale, which leaves room
// to move others between them.
const spacing = 16

// Plan returns the plan that repeats r.
func (r *Route) Plan() Plan {
	p := Plan{route: r, Inputs: r.inputs, answers: r.answers, due: make([]int, len(r.turns)), preempts: make([]bool, len(r.turns))}
	for i, t := range r.turns {
		p.due[i] = i * spacing
		p.preempts[i] = t.preempted
	}
	return p
}

// Clone returns a plan that can be edited without changing p's schedule.
func (p Plan) Clone() Plan {
	p.due = slices.Clone(p.due)
	p.preempts = slices.Clone(p.preempts)
	p.answers = slices.Clone(p.answers)
	p.breakpoints = slices.Clone(p.breakpoints)
	p.overrides = slices.Clone(p.overrides)
	return p
}

// late is after every turn of the route, and never is later still.
func (p *Plan) late() int  { return (len(p.due) + 1) * spacing }
func (p *Plan) never() int { return p.late() + spacing }

func (p *Plan) dueAt(turn int) int {
	if turn == none {
		return p.never()
	}
	return p.due[turn]
}

// Preempted lists the turns that end in a preemption.
func (p *Plan) Preempted() []int {
	var turns []int
	for i, preempts := range p.preempts {
		if preempts {
			turns = append(turns, i)
		}
	}
	return turns
}

// PushDown removes the preemption that ends a turn, by putting off the turn
// until its goroutine's next one.
func (p *Plan) PushDown(turn int) {
	p.preempts[turn] = false
	p.due[turn] = p.dueAt(p.route.turns[turn].next)
}

// PullUp removes the preemption that ends a turn, by letting its goroutine go
// straight on to its next one.
func (p *Plan) PullUp(turn int) { p.preempts[turn] = false }

// Postpone puts a turn, and all later turns of its goroutine, after the route's end.
func (p *Plan) Postpone(turn int) {
	for ; turn != none; turn = p.route.turns[turn].next {
		p.due[turn] = p.never()
	}
}

// DropAnswers gives some questions their default answer, and reports whether
// any had another.
func (p *Plan) DropAnswers(questions []Mark) bool {
	drop := make(map[Mark]bool, len(questions))
	for _, at := range questions {
		drop[at] = true
	}
	before := len(p.answers)
	p.answers = slices.DeleteFunc(slices.Clone(p.answers), func(a answer) bool { return drop[a.at] })
	return len(p.answers) < before
}
