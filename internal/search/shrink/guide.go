package shrink

import (
	"math/rand/v2"

	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/model/choice"
)

// guide is the strategy that follows a plan. Each waiting goroutine is due at
// some time on the plan's scale, and the earliest runs next. It is preempted
// only where the plan says so.
type guide struct {
	marker
	plan    plan
	world   sched.View
	source  rand.PCG
	random  *rand.Rand
	ends    map[mark]int
	answers map[mark]uint64
	due     []int // by Task.ID
	now     int   // when the latest turn was due
	visits  []int // for each trap, or none once it has sprung
	asked   []int // for each nudge
}

func newGuide() *guide {
	g := &guide{marker: newMarker(), answers: map[mark]uint64{}}
	g.random = rand.New(&g.source)
	return g
}

// follow prepares g for one run. The same plan always gives the same run.
func (g *guide) follow(p plan) *guide {
	g.reset()
	g.plan, g.due, g.now = p, g.due[:0], 0
	g.source.Seed(p.seed, 0)
	g.ends = p.route.ends
	if !p.inputs.Points.Has(choice.AccessPoints) {
		g.ends = p.route.syncEnds
	}
	clear(g.answers)
	for _, a := range p.answers {
		g.answers[a.at] = a.value
	}
	g.visits = append(g.visits[:0], make([]int, len(p.traps))...)
	g.asked = append(g.asked[:0], make([]int, len(p.nudges))...)
	return g
}

func (g *guide) Begin(w sched.View) { g.world = w }

func (g *guide) Ready(t *sched.Task) {
	p := &g.plan
	switch turn, known := p.route.resumes[g.wake(t)]; {
	case p.order == byTask:
		g.setDue(t, int(combine(p.seed, uint64(t.Key))%uint64(p.late())))
	case p.order == byFunction:
		g.setDue(t, int(combine(p.seed, siteHash(t.Entry))%uint64(p.late())))
	case p.order == byChance:
		g.setDue(t, g.random.IntN(p.late()))
	case known:
		g.setDue(t, p.dueAt(turn))
	default:
		// Off the route, time creeps on, so that those still on it get their turn.
		g.setDue(t, min(g.now+1, p.never()))
	}
}

func (g *guide) Point(t *sched.Task) *sched.Task {
	p := &g.plan
	before := g.reach(t)
	for i, trap := range p.traps {
		if g.visits[i] == none || trap.spot != spotHash(t) {
			continue
		}
		if g.visits[i]++; g.visits[i] > trap.nth && len(g.world.Runnable()) > 0 {
			g.visits[i] = none
			g.setDue(t, trap.until)
			return g.run(g.earliest())
		}
	}
	if turn, ok := g.ends[before.at]; ok && p.cuts[turn] && len(g.world.Runnable()) > 0 {
		due := p.dueAt(p.route.turns[turn].next)
		if other := g.earliest(); g.dueOf(other) <= due {
			g.setDue(t, due)
			return g.run(other)
		}
	}
	return t
}

func (g *guide) Pick(last *sched.Task, yielded bool) *sched.Task {
	if yielded {
		g.reach(last)
		due := g.plan.never()
		if turn, known := g.plan.route.resumes[g.of(last).at]; known && g.plan.order == byRoute {
			due = g.plan.dueAt(turn)
		}
		g.setDue(last, due)
	}
	return g.run(g.earliest())
}

func (g *guide) Answer(q sched.Question) uint64 {
	value := g.answers[g.question(g.world, q)]
	if g.plan.dice && (q.Kind == choice.Select || q.Kind == choice.Tie) {
		value = g.random.Uint64N(q.N)
	}
	for i, n := range g.plan.nudges {
		if n.kind == q.Kind && n.label == q.Label {
			if g.asked[i] == n.nth {
				value = n.value
			}
			g.asked[i]++
		}
	}
	return min(value, q.N-1)
}

// earliest returns the runnable task that is due first; among equals, the
// default, since that takes no choice.
func (g *guide) earliest() *sched.Task {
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

func (g *guide) run(t *sched.Task) *sched.Task {
	g.now = g.dueOf(t)
	return t
}

func (g *guide) dueOf(t *sched.Task) int {
	if t.ID >= len(g.due) {
		return 0
	}
	return g.due[t.ID]
}

func (g *guide) setDue(t *sched.Task, due int) {
	for len(g.due) <= t.ID {
		g.due = append(g.due, 0)
	}
	g.due[t.ID] = due
}
