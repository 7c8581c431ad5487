package mutate

import (
	"math/rand/v2"
	"slices"

	"github.com/racelab/racelab/internal/model/choice"
)

// A variation is mostly like its plan, since the failure is known to be near.
// Each of these is the n of a one-in-n chance to stray further.
const (
	newSpotOneIn     = 8 // a refitted preemption leaves its spot, as when the race has moved to another line
	randomTiesOneIn  = 4 // selects and timer ties are drawn again
	earlyResumeOneIn = 3 // a preempted goroutine resumes amid the route, and not after it
)

// Refit returns a random variation of p with as many preemptions, mostly at the
// same spots, but at other visits or in other goroutines.
func (p Plan) Refit(random *rand.Rand) Plan {
	v := p.vary(random)
	preempted := v.Preempted()
	for _, turn := range preempted {
		if v.order == byRoute && random.IntN(len(preempted)+1) > 1 {
			continue
		}
		v.preempts[turn] = false
		if random.IntN(newSpotOneIn) == 0 {
			v.PreemptAnywhere(random)
		} else {
			v.preemptLike(turn, random)
		}
	}
	return v
}

// Reshape returns a random variation of p with at most n preemptions, some of
// them p's own and some new.
func (p Plan) Reshape(n int, random *rand.Rand) Plan {
	v := p.vary(random)
	preempted := v.Preempted()
	random.Shuffle(len(preempted), func(i, j int) { preempted[i], preempted[j] = preempted[j], preempted[i] })
	kept := min(max(n-Geometric(random), 0), len(preempted))
	for i, turn := range preempted {
		switch {
		case i >= kept && random.IntN(2) == 0:
			v.PushDown(turn)
		case i >= kept:
			v.preempts[turn] = false
		case v.order != byRoute || random.IntN(2*kept) == 0:
			v.preempts[turn] = false
			v.preemptLike(turn, random)
		}
	}
	for range n - kept {
		v.PreemptAnywhere(random)
	}
	return v
}

// vary returns a copy of p with random changes that cost no preemption or fault.
func (p Plan) vary(random *rand.Rand) Plan {
	v := p.Clone()
	v.seed = random.Uint64()
	v.randomTies = random.IntN(randomTiesOneIn) == 0
	if random.IntN(2) == 0 {
		v.order = 1 + order(random.IntN(int(numOrders)-1))
	} else if len(v.due) > 0 {
		for range Geometric(random) {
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
		v.moveAnswer(a, random)
		return true
	})
	return v
}

// moveAnswer gives a's value to another question on its topic. A stall may go anywhere.
func (p *Plan) moveAnswer(a answer, random *rand.Rand) {
	t := p.route.topics[a.topic]
	if other := p.route.topics[random.IntN(len(p.route.topics))]; a.kind == choice.Stall && other.kind == choice.Stall {
		t = other
	}
	p.overrides = append(p.overrides, override{kind: t.kind, label: t.label, nth: nearby(a.nth, t.asked, random), value: a.value})
}

// preemptLike sets a breakpoint at the spot where a turn was preempted.
func (p *Plan) preemptLike(turn int, random *rand.Rand) {
	t := p.route.turns[turn]
	p.preemptNear(t.before, random)
	if p.order == byRoute && random.IntN(2) == 0 {
		p.breakpoints[len(p.breakpoints)-1].until = p.dueAt(t.next)
	}
}

// PreemptAnywhere adds a preemption at a random spot. Every spot is as likely,
// however often it is visited, so a busy loop does not crowd out the rest.
func (p *Plan) PreemptAnywhere(random *rand.Rand) {
	spots := p.route.spots
	for range len(spots) {
		if i := random.IntN(len(spots)); spots[i].class&^p.Inputs.Points == 0 {
			p.preemptNear(visit{i, random.IntN(spots[i].visits)}, random)
			return
		}
	}
}

func (p *Plan) preemptNear(near visit, random *rand.Rand) {
	s := p.route.spots[near.spot]
	until := p.late() + random.IntN(spacing)
	if random.IntN(earlyResumeOneIn) == 0 {
		until = random.IntN(p.late())
	}
	p.breakpoints = append(p.breakpoints, breakpoint{spot: s.hash, nth: nearby(near.nth, s.visits, random), until: until})
}

// nearby returns a number below n: often nth itself, or close to it or to an end.
func nearby(nth, n int, random *rand.Rand) int {
	switch random.IntN(6) {
	case 0, 1:
		nth = Geometric(random)
	case 2:
		nth -= 1 + Geometric(random)
	case 3:
		nth = n - 1 - Geometric(random)
	}
	return max(min(nth, n-1), 0)
}

// Geometric returns 0 half of the time, 1 a quarter of the time, and so on.
func Geometric(random *rand.Rand) int {
	n := 0
	for random.IntN(2) == 0 {
		n++
	}
	return n
}
