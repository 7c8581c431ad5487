package mutate

import (
	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/model/choice"
)

// A Surveyor is a strategy that leaves one run to another, and notes its route.
type Surveyor struct {
	sched.Strategy
	marker
	world   sched.View
	route   *Route
	spotAt  map[uint64]int // indexes into route.spots, by hash
	topicAt map[uint64]int // and into route.topics
	latest  []int          // by Task.ID: its latest turn, or none
}

// NewSurveyor returns a surveyor for a run with the inputs of s, which st decides.
func NewSurveyor(s choice.Script, st sched.Strategy) *Surveyor {
	s.Choices = nil
	return &Surveyor{
		Strategy: st,
		marker:   newMarker(),
		route:    &Route{inputs: s, resumes: map[Mark]int{}},
		spotAt:   map[uint64]int{},
		topicAt:  map[uint64]int{},
	}
}

// Route returns the run's route. Call it once the run has ended.
func (v *Surveyor) Route() *Route { return v.route }

func (v *Surveyor) Begin(w sched.View) {
	v.world = w
	v.Strategy.Begin(w)
}

func (v *Surveyor) Ready(t *sched.Task) {
	v.route.resumes[v.wake(t)] = none
	v.Strategy.Ready(t)
}

func (v *Surveyor) Point(t *sched.Task) *sched.Task {
	r := v.route
	now := v.turnOf(t)
	before := v.reach(t)
	here := v.visit(t)
	next := v.Strategy.Point(t)
	if next == t {
		r.resumes[v.of(t).at] = now
		return t
	}
	r.turns[now].preempted = true
	r.turns[now].before = here
	r.endTurn(now, before)
	r.resumes[v.of(t).at] = none
	v.beginTurn(next)
	return next
}

// endTurn notes a preemption for the route's own points, and for each set that leaves some of them out.
func (r *Route) endTurn(turn int, after taskMarks) {
	for set := range optionalPoints + 1 {
		if set&^r.inputs.Points != 0 {
			continue
		}
		if r.ends[set] == nil {
			r.ends[set] = map[Mark]int{}
		}
		r.ends[set][after.within[set]] = turn
	}
}

func (v *Surveyor) Pick(last *sched.Task, yielded bool) *sched.Task {
	if yielded {
		v.turnOf(last)
		v.reach(last)
		v.route.resumes[v.of(last).at] = none
	}
	next := v.Strategy.Pick(last, yielded)
	if next == nil {
		next = v.world.Default()
	}
	v.beginTurn(next)
	return next
}

func (v *Surveyor) Answer(q sched.Question) uint64 {
	r := v.route
	hash := topicHash(q.Kind, q.Label)
	i, ok := v.topicAt[hash]
	if !ok {
		i = len(r.topics)
		v.topicAt[hash] = i
		r.topics = append(r.topics, topic{kind: q.Kind, label: q.Label})
	}
	at := v.question(v.world, q)
	value := v.Strategy.Answer(q)
	if value != 0 {
		r.answers = append(r.answers, answer{at: at, kind: q.Kind, topic: i, nth: r.topics[i].asked, value: value})
	}
	if isOutlined(q.Kind) {
		if place := v.place(v.world, q); value != 0 {
			r.outlined = append(r.outlined, Answer{place, q.Kind, hash, value})
		}
	}
	r.topics[i].asked++
	return value
}

func (v *Surveyor) visit(t *sched.Task) visit {
	r := v.route
	hash := spotHash(t)
	i, ok := v.spotAt[hash]
	if !ok {
		i = len(r.spots)
		v.spotAt[hash] = i
		r.spots = append(r.spots, spot{hash: hash, site: t.Site.Site, class: t.Class()})
	}
	r.spots[i].visits++
	return visit{i, r.spots[i].visits - 1}
}

// turnOf returns the turn of the running task, which the world may have begun
// without asking.
func (v *Surveyor) turnOf(t *sched.Task) int {
	if turns := v.route.turns; len(turns) == 0 || turns[len(turns)-1].task != t.Key {
		v.beginTurn(t)
	}
	return len(v.route.turns) - 1
}

func (v *Surveyor) beginTurn(t *sched.Task) {
	r := v.route
	now := len(r.turns)
	r.turns = append(r.turns, turn{task: t.Key, entry: t.Entry.Hash, next: none})
	r.resumes[v.of(t).at] = now
	for len(v.latest) <= t.ID {
		v.latest = append(v.latest, none)
	}
	if previous := v.latest[t.ID]; previous != none {
		r.turns[previous].next = now
	}
	v.latest[t.ID] = now
}
