package mutate

import (
	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/model/choice"
)

// An Outline is a run with no schedule of its own: nobody is preempted, and who
// has waited longest runs next. Only some questions have other answers than the
// default. It is what is left of a large run after the biggest cut of all, and it
// is plain data, so that another process can run it.
type Outline struct {
	Inputs  choice.Script // without Choices
	Answers []Answer
}

// An Answer belongs to a question that outlasts changes to the schedule: an asker's nth on a topic.
type Answer struct {
	Question Mark
	Kind     choice.Kind
	Topic    uint64
	Value    uint64
}

// Outline returns the route's faults and numbers. Stalls, ties and selects are part of the schedule.
func (r *Route) Outline() Outline {
	o := Outline{Inputs: r.inputs}
	o.Inputs.Points &^= optionalPoints
	for _, a := range r.answers {
		if a.kind.IsFault() || a.kind == choice.Value {
			o.Answers = append(o.Answers, Answer{a.at, a.kind, topicHash(a.kind, r.topics[a.topic].label), a.value})
		}
	}
	return o
}

// Strategy returns the strategy that follows o, for one run.
func (o Outline) Strategy() sched.Strategy {
	f := &follower{marker: newMarker(), values: map[Mark]uint64{}, topics: map[uint64]bool{}}
	for _, a := range o.Answers {
		f.values[a.Question] = a.Value
		f.topics[a.Topic] = true
	}
	return f
}

type follower struct {
	marker
	world  sched.View
	values map[Mark]uint64
	topics map[uint64]bool // only their questions need counting
}

func (f *follower) Begin(w sched.View)               { f.world = w }
func (*follower) Ready(*sched.Task)                  {}
func (*follower) Point(t *sched.Task) *sched.Task    { return t }
func (*follower) Pick(*sched.Task, bool) *sched.Task { return nil }

func (f *follower) Answer(q sched.Question) uint64 {
	if !f.topics[topicHash(q.Kind, q.Label)] {
		return 0
	}
	return min(f.values[f.question(f.world, q)], q.N-1)
}
