package shrink

import (
	"math/rand/v2"
	"slices"

	"github.com/racelab/racelab/internal/model/choice"
)

// A plan is a route with edits, for a guide to follow.
type plan struct {
	route   *route
	inputs  choice.Script
	due     []int  // when each turn should begin
	cuts    []bool // whether each turn ends in a preemption
	answers []answer

	order  order
	traps  []trap
	nudges []nudge
	dice   bool // selects and timer ties are random
	seed   uint64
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

// A trap preempts whichever goroutine makes the nth visit to a spot.
type trap struct {
	spot  uint64
	nth   int
	until int // when the goroutine is due again
}

// A nudge answers the nth question on a topic, whoever asks it.
type nudge struct {
	kind  choice.Kind
	label uint64
	nth   int
	value uint64
}

// spacing is the distance between turns on a plan's scale, which leaves room
// to move others between them.
const spacing = 16

// plan returns the plan that repeats r.
func (r *route) plan() plan {
	p := plan{route: r, inputs: r.inputs, answers: r.answers, due: make([]int, len(r.turns)), cuts: make([]bool, len(r.turns))}
	for i, t := range r.turns {
		p.due[i], p.cuts[i] = i*spacing, t.preempted
	}
	return p
}

func (p plan) clone() plan {
	p.due, p.cuts, p.answers = slices.Clone(p.due), slices.Clone(p.cuts), slices.Clone(p.answers)
	p.traps, p.nudges = slices.Clone(p.traps), slices.Clone(p.nudges)
	return p
}

// late is after every turn of the route, and never is later still.
func (p *plan) late() int  { return (len(p.due) + 1) * spacing }
func (p *plan) never() int { return p.late() + spacing }

func (p *plan) dueAt(turn int) int {
	if turn == none {
		return p.never()
	}
	return p.due[turn]
}

// preempted lists the turns that end in a preemption.
func (p *plan) preempted() []int {
	var turns []int
	for i, cut := range p.cuts {
		if cut {
			turns = append(turns, i)
		}
	}
	return turns
}

// refit returns a random variation of p with as many preemptions, mostly at the
// same spots, but at other visits or in other goroutines.
func (p plan) refit(random *rand.Rand) plan {
	v := p.vary(random)
	cuts := v.preempted()
	for _, turn := range cuts {
		if v.order == byRoute && random.IntN(len(cuts)+1) > 1 {
			continue
		}
		v.cuts[turn] = false
		if random.IntN(8) == 0 {
			v.trapAnywhere(random)
		} else {
			v.trapLike(turn, random)
		}
	}
	return v
}

// reshape returns a random variation of p with at most n preemptions, some of
// them p's own and some new.
func (p plan) reshape(n int, random *rand.Rand) plan {
	v := p.vary(random)
	cuts := v.preempted()
	random.Shuffle(len(cuts), func(i, j int) { cuts[i], cuts[j] = cuts[j], cuts[i] })
	kept := min(max(n-geometric(random), 0), len(cuts))
	for i, turn := range cuts {
		switch {
		case i >= kept && random.IntN(2) == 0:
			v.pushDown(turn)
		case i >= kept:
			v.cuts[turn] = false
		case v.order != byRoute || random.IntN(2*kept) == 0:
			v.cuts[turn] = false
			v.trapLike(turn, random)
		}
	}
	for range n - kept {
		v.trapAnywhere(random)
	}
	return v
}

// pushDown removes the preemption that ends a turn, by putting off the turn
// until its goroutine's next one.
func (p *plan) pushDown(turn int) {
	p.cuts[turn] = false
	p.due[turn] = p.dueAt(p.route.turns[turn].next)
}

// vary returns a copy of p with random changes that cost no preemption or fault.
func (p plan) vary(random *rand.Rand) plan {
	v := p.clone()
	v.seed = random.Uint64()
	v.dice = random.IntN(4) == 0
	if random.IntN(2) == 0 {
		v.order = 1 + order(random.IntN(int(numOrders)-1))
	} else if len(v.due) > 0 {
		for range geometric(random) {
			v.due[random.IntN(len(v.due))] = random.IntN(v.never() + 1)
		}
	}

	movable := 0
	for _, a := range v.answers {
		if a.kind != choice.Value {
			movable++
		}
	}
	v.answers = slices.DeleteFunc(v.answers, func(a answer) bool {
		if a.kind == choice.Value || random.IntN(movable+1) > 0 {
			return false
		}
		v.move(a, random)
		return true
	})
	return v
}

// move gives a's value to another question on its topic. A stall may go anywhere.
func (p *plan) move(a answer, random *rand.Rand) {
	t := p.route.topics[a.topic]
	if other := p.route.topics[random.IntN(len(p.route.topics))]; a.kind == choice.Stall && other.kind == choice.Stall {
		t = other
	}
	p.nudges = append(p.nudges, nudge{kind: t.kind, label: t.label, nth: nearby(a.nth, t.asked, random), value: a.value})
}

// trapLike sets a trap at the spot where a turn was preempted.
func (p *plan) trapLike(turn int, random *rand.Rand) {
	t := p.route.turns[turn]
	p.trapAt(t.before, random)
	if p.order == byRoute && random.IntN(2) == 0 {
		p.traps[len(p.traps)-1].until = p.dueAt(t.next)
	}
}

// trapAnywhere sets a trap at a random spot. Every spot is as likely, however
// often it is visited, so a busy loop does not crowd out the rest.
func (p *plan) trapAnywhere(random *rand.Rand) {
	spots := p.route.spots
	for range len(spots) {
		if i := random.IntN(len(spots)); p.inputs.Points.Has(choice.AccessPoints) || !spots[i].access {
			p.trapAt(visit{i, random.IntN(spots[i].visits)}, random)
			return
		}
	}
}

func (p *plan) trapAt(near visit, random *rand.Rand) {
	s := p.route.spots[near.spot]
	until := p.late() + random.IntN(spacing)
	if random.IntN(3) == 0 {
		until = random.IntN(p.late())
	}
	p.traps = append(p.traps, trap{spot: s.hash, nth: nearby(near.nth, s.visits, random), until: until})
}

// nearby returns a number below n: often nth itself, or close to it or to an end.
func nearby(nth, n int, random *rand.Rand) int {
	switch random.IntN(6) {
	case 0, 1:
		nth = geometric(random)
	case 2:
		nth -= 1 + geometric(random)
	case 3:
		nth = n - 1 - geometric(random)
	}
	return max(min(nth, n-1), 0)
}

// geometric returns 0 half of the time, 1 a quarter of the time, and so on.
func geometric(random *rand.Rand) int {
	n := 0
	for random.IntN(2) == 0 {
		n++
	}
	return n
}
