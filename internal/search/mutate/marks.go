package mutate

import (
	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/model/choice"
)

// A Mark names a step as "this goroutine's nth visit to this operation", which
// stays true when the goroutine does more or less elsewhere.
type Mark uint64

// marker works out the marks of a run as it goes.
type marker struct {
	tasks  []taskMarks    // by Task.ID
	counts map[uint64]int // visits by goroutine and spot, and questions by asker and topic
}

type taskMarks struct {
	known  bool   // the task has been seen, so the rest is set
	points uint32 // Task.Points when at was worked out
	at     Mark   // the latest point reached

	// The latest that a run with each set of optional points would have reached.
	within [optionalPoints + 1]Mark
}

// optionalPoints are the classes that a plan may do without.
const optionalPoints = choice.AccessPoints | choice.LibraryPoints

func newMarker() marker { return marker{counts: map[uint64]int{}} }

func (m *marker) reset() {
	m.tasks = m.tasks[:0]
	clear(m.counts)
}

// count returns how often key was counted before.
func (m *marker) count(key uint64) int {
	n := m.counts[key]
	m.counts[key] = n + 1
	return n
}

func (m *marker) of(t *sched.Task) *taskMarks {
	for len(m.tasks) <= t.ID {
		m.tasks = append(m.tasks, taskMarks{})
	}
	p := &m.tasks[t.ID]
	if !p.known {
		*p = taskMarks{known: true, at: Mark(t.Key)}
		p.pass(0)
	}
	return p
}

// reach notes that t has come to a point, and returns where it was before.
func (m *marker) reach(t *sched.Task) taskMarks {
	p := m.of(t)
	before := *p
	p.points = t.Points
	key := combine(uint64(t.Key), spotHash(t))
	p.at = Mark(combine(key, uint64(m.count(key))))
	p.pass(t.Class())
	return before
}

// pass notes that at is a point of a class, or of none.
func (p *taskMarks) pass(class choice.Points) {
	for set := range optionalPoints + 1 {
		if set&class == class {
			p.within[set] = p.at
		}
	}
}

// wake returns where a new or woken task stands. It may have come to a point
// that strategies are not asked about, such as a sleep.
func (m *marker) wake(t *sched.Task) Mark {
	if m.of(t).points != t.Points {
		m.reach(t)
	}
	return m.of(t).at
}

// question returns the mark of q. A stall is asked about at whichever points
// have a timer pending, so it belongs to its point. Other questions are
// counted by asker and topic.
func (m *marker) question(w sched.View, q sched.Question) Mark {
	key := combine(uint64(q.Asker), topicHash(q.Kind, q.Label))
	if t := w.Running(); q.Kind == choice.Stall && t != nil && t.Key == q.Asker {
		key = combine(key, uint64(m.of(t).within[0]))
	}
	return Mark(combine(key, uint64(m.count(key))))
}

func combine(a, b uint64) uint64 { return choice.Mix(choice.Mix(a) + b) }

func spotHash(t *sched.Task) uint64 { return combine(t.Site.Hash, uint64(t.Op)) }

func topicHash(kind choice.Kind, label uint64) uint64 { return combine(label, ^uint64(kind)) }
