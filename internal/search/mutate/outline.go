package mutate

import (
	"math/rand/v2"
	"slices"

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

	// Luck, unless it is 0, seeds what has no answer: delays, and the likely consequences of a fault, such as what a power loss takes.
	Luck uint64

	// Luck also draws up to Strikes faults that have these labels, at their own odds.
	Labels  []uint64
	Strikes int
}

// An Answer belongs to a question that outlasts changes to the schedule, and to the lives of nodes.
type Answer struct {
	Question Place
	Kind     choice.Kind
	Topic    uint64
	Value    uint64
}

// A Place is the nth question on a topic that a node asks at a line.
type Place struct {
	Key uint64
	Nth int
}

func (m *marker) place(w sched.View, q sched.Question) Place {
	key := topicHash(q.Kind, q.Label)
	if t := w.Running(); t != nil && t.Key == q.Asker {
		if key = combine(key, t.Site.Hash); t.Node != nil {
			key = combine(key, choice.HashString(t.Node.Name))
		}
	}
	return Place{key, m.count(key)}
}

// isOutlined holds for faults and numbers. Stalls, ties and selects are part of the schedule.
func isOutlined(k choice.Kind) bool { return k.IsFault() || k == choice.Value }

// Outline returns that of the route.
func (r *Route) Outline() Outline {
	o := Outline{Inputs: r.inputs, Answers: r.outlined}
	o.Inputs.Points &^= optionalPoints
	return o
}

// Strategy returns the strategy that follows o, for one run.
func (o Outline) Strategy() sched.Strategy {
	f := &follower{marker: newMarker(), values: map[Place]uint64{}, topics: map[uint64]bool{}, labels: o.Labels, strikes: o.Strikes}
	for _, a := range o.Answers {
		f.values[a.Question] = a.Value
		f.topics[a.Topic] = true
	}
	if o.Luck != 0 {
		f.luck = rand.New(rand.NewPCG(o.Luck, 0))
	}
	return f
}

// likelyOdds part what a fault brings with it from what befalls any packet.
const likelyOdds = 0.2

type follower struct {
	marker
	world  sched.View
	values map[Place]uint64
	topics map[uint64]bool // only their questions need counting
	luck   *rand.Rand      // may be nil

	labels  []uint64
	strikes int // that are left
}

func (f *follower) Begin(w sched.View)               { f.world = w }
func (*follower) Ready(*sched.Task)                  {}
func (*follower) Point(t *sched.Task) *sched.Task    { return t }
func (*follower) Pick(*sched.Task, bool) *sched.Task { return nil }

func (f *follower) Answer(q sched.Question) (value uint64) {
	if f.topics[topicHash(q.Kind, q.Label)] {
		value = min(f.values[f.place(f.world, q)], q.N-1)
	}
	switch {
	case value != 0 || f.luck == nil:
	case q.Kind == choice.Value:
		return f.luck.Uint64N(q.N)
	case q.Kind == choice.Chance && q.Odds >= likelyOdds && f.luck.Float64() < q.Odds:
		return 1 + f.luck.Uint64N(q.N-1)
	case q.Kind == choice.Fault && f.strikes > 0 && f.luck.Float64() < q.Odds && slices.Contains(f.labels, q.Label):
		f.strikes--
		return 1 + f.luck.Uint64N(q.N-1)
	}
	return value
}
