package mutate

import (
	"math/rand/v2"

	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/model/choice"
)

// A Guide is the strategy that follows a plan. Each waiting goroutine is due at
// some time on the plan's scale, and the earliest runs next. It is preempted
// only where the plan says so.
type Guide struct {
	marker
	plan    Plan
	world   sched.View
	source  rand.PCG
	random  *rand.Rand
	ends    map[Mark]int // those of the route's ends that fit the plan's Points
	answers map[Mark]uint64
	due     []int // by Task.ID
	now     int   // when the latest turn was due
	visits  []int // for each breakpoint: visits to its spot, or none once it has fired
	asked   []int // for each override: questions on its topic
}

// NewGuide returns a guide, which can follow one plan after another.
func NewGuide() *Guide {
	g := &Guide{marker: newMarker(), answers: map[Mark]uint64{}}
	g.random = rand.New(&g.source)
	return g
}

// Follow prepares g for one run. The same plan always gives the same run.
func (g *Guide) Follow(p Plan) *Guide {
	g.reset()
	g.plan = p
	g.due = g.due[:0]
	g.now = 0
	g.source.Seed(p.seed, 0)
	g.ends = p.route.ends[p.Inputs.Points&optionalPoints]
	clear(g.answers)
	for _, a := range p.answers {
		g.answers[a.at] = a.value
	}
	g.visits = append(g.visits[:0], make([]int, len(p.breakpoints))...)
	g.asked = append(g.asked[:0], make([]int, len(p.overrides))...)
	return g
}

func (g *Guide) Begin(w sched.View) { g.world = w }

func (g *Guide) Ready(t *sched.Task) {
	p := &g.plan
	turn, known := p.route.resumes[g.wake(t)]
	switch {
	case p.order == byTask:
		g.setDue(t, int(combine(p.seed, uint64(t.Key))%uint64(p.late())))
	case p.order == byFunction:
		g.setDue(t, int(combine(p.seed, t.Entry.Hash)%uint64(p.late())))
	case p.order == byChance:
		g.setDue(t, g.random.IntN(p.late()))
	case known:
		g.setDue(t, p.dueAt(turn))
	default:
		// Off the route, time creeps on, so that those still on it get their turn.
		g.setDue(t, min(g.now+1, p.never()))
	}
}

func (g *Guide) Point(t *sched.Task) *sched.Task {
	p := &g.plan
	before := g.reach(t)
	for i, b := range p.breakpoints {
		if g.visits[i] == none || b.spot != spotHash(t) {
			continue
		}
		g.visits[i]++
		if g.visits[i] > b.nth && len(g.world.Runnable()) > 0 {
			g.visits[i] = none
			g.setDue(t, b.until)
			return g.switchTo(g.earliest())
		}
	}
	if turn, ok := g.ends[before.at]; ok && p.preempts[turn] && len(g.world.Runnable()) > 0 {
		due := p.dueAt(p.route.turns[turn].next)
		if other := g.earliest(); g.dueOf(other) <= due {
			g.setDue(t, due)
			return g.switchTo(other)
		}
	}
	return t
}

func (g *Guide) Pick(last *sched.Task, yielded bool) *sched.Task {
	if yielded {
		g.reach(last)
		due := g.plan.never()
		if turn, known := g.plan.route.resumes[g.of(last).at]; known && g.plan.order == byRoute {
			due = g.plan.dueAt(turn)
		}
		g.setDue(last, due)
	}
	return g.switchTo(g.earliest())
}

func (g *Guide) Answer(q sched.Question) uint64 {
	value := g.answers[g.question(g.world, q)]
	if g.plan.randomTies && (q.Kind == choice.Select || q.Kind == choice.Tie || q.Kind == choice.Due) {
		value = g.random.Uint64N(q.N)
	}
	for i, o := range g.plan.overrides {
		if o.kind == q.Kind && o.label == q.Label {
			if g.asked[i] == o.nth {
				value = o.value
			}
			g.asked[i]++
		}
	}
	return min(value, q.N-1)
}

// earliest returns the runnable task that is due first; among equals, the
// default, since that takes no choice.
func (g *Guide) earliest() *sched.Task {
	const widest = 2048 // keeps a run with a huge crowd from taking quadratic time
	best := g.world.Default()
	others := g.world.Runnable()
	for _, t := range others[:min(len(others), widest)] {
		if g.dueOf(t) < g.dueOf(best) {
			best = t
		}
	}
	return best
}

func (g *Guide) switchTo(t *sched.Task) *sched.Task {
	g.now = g.dueOf(t)
	return t
}

func (g *Guide) dueOf(t *sched.Task) int {
	if t.ID >= len(g.due) {
		return 0
	}
	return g.due[t.ID]
}

func (g *Guide) setDue(t *sched.Task, due int) {
	for len(g.due) <= t.ID {
		g.due = append(g.due, 0)
	}
	g.due[t.ID] = due
}
