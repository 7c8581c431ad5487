package corpus

import (
	"math/bits"

	"github.com/racelab/racelab/internal/model/choice"
)

const (
	// One plan in so many starts afresh, so that the corpus does not grow from one root.
	afreshOneIn = 8

	// One change of a short run's schedule in so many keeps its order, but for one task's place.
	reorderOneIn = 3

	// A plan's tail has this many words more than its parent drew, and twice as many as any run of the batch has.
	spareWords = 256
)

// mutator makes one plan.
type mutator struct {
	random
	records *records
	plan    *Plan
	changed change // see Entry
	aimed   uint64 // a seed that the search has composed for this run
}

// afresh makes a plan that owes nothing to the corpus.
func (m *mutator) afresh(points choice.Points, mostDrawn int) {
	*m.plan = Plan{
		Points: points, Noise: m.next(), Turns: append(m.plan.Turns[:0], Turn{Schedule: m.aimed, Answers: m.seed()}),
		Order: m.plan.Order[:0], Words: m.plan.Words[:0], Tail: m.next(), TailLength: min(2*mostDrawn+spareWords, mostWords),
	}
}

// small returns a number below n, each octave as likely as any other.
func (m *mutator) small(n int) int { return m.below(min(1<<m.below(bits.Len(uint(n))+1), n)) }

// pick returns an entry and a record of its. It leans to the latest raised, which is where the search is getting somewhere.
func (m *mutator) pick() (*Entry, Feature) {
	kind := anyRaise
	if m.oneIn(5) {
		kind = notableRaise
	} else if m.oneIn(3) {
		kind = novelRaise
	}
	if len(m.records.raised[kind]) == 0 {
		kind = anyRaise
	}
	raised := m.records.raised[kind]
	return m.records.holder(raised[len(raised)-1-m.small(len(raised))])
}

// derive makes a plan that goes as an entry did until about where that set a record.
func (m *mutator) derive() {
	e, f := m.pick()
	p := m.plan
	*p = Plan{
		Points: e.Plan.Points, Noise: e.Plan.Noise, Turns: append(p.Turns[:0], e.Plan.Turns...), Order: append(p.Order[:0], e.Plan.Order...),
		Words: append(p.Words[:0], e.Plan.Words...), Tail: m.next(), TailLength: min(len(e.Plan.Words)+spareWords, mostWords),
	}
	m.changed = e.Changed
	drawsOn, atEnd := f.Notable && f.Place.Word < len(p.Words), f.Place.Moment+2 >= e.Moments
	if len(p.Words) > 0 && (e.Moments < 2 || m.oneIn(2) || drawsOn && m.oneIn(2)) {
		m.changeInputs(e, f.Place.Word)
		if !m.oneIn(4) || e.Moments < 2 {
			return
		}
	}
	if len(e.Order) > 1 && (m.oneIn(reorderOneIn) || atEnd && m.oneIn(2)) { // from the end, no turn can branch
		m.reorder(e)
		return
	}
	turn := Turn{Moment: f.Place.Moment, Schedule: m.seed(), Answers: m.seed()}
	if m.oneIn(2) {
		turn.Schedule = m.aimed
	}
	switch lot := m.below(8); {
	case lot < 2 && f.Place.Rival != 0: // turn the order round, or split the rival's work there
		turn.Moment, turn.Hold = f.Place.RivalMoment+m.below(2), f.Place.Rival
	case lot < 4:
	case lot < 6:
		turn.Moment -= m.small(turn.Moment + 1)
	case lot < 7:
		turn.Moment += m.small(max(e.Moments-turn.Moment, 1))
	default:
		turn.Moment = m.below(e.Moments + 1)
	}
	switch m.below(8) {
	case 0:
		turn.Answers = 0
	case 1:
		turn.Schedule, turn.Hold = 0, 0
	}
	m.changed.Place = turn.Moment * len(e.Order) / max(e.Moments, 1) // roughly
	m.branch(turn)
}

// branch puts a turn in the place of all from its moment on.
func (m *mutator) branch(turn Turn) {
	turns := m.plan.Turns
	kept := 1
	for kept < min(len(turns), mostTurns-1) && turns[kept].Moment < turn.Moment {
		kept++
	}
	m.plan.Turns = append(turns[:kept], turn)
}
