package corpus

import "slices"

// stepsAhead is how far after a change that helped the next one is often needed.
const stepsAhead = 4

// reorder has the plan follow an entry's order, in which some steps of a task or two have moved.
// Unlike a turn, that keeps what comes after the change.
func (m *mutator) reorder(e *Entry) {
	p := m.plan
	for i := 1; i < len(p.Turns); i++ {
		p.Turns[i].Schedule, p.Turns[i].Hold = 0, 0
	}
	p.Order = append(p.Order[:0], e.Order...)
	n := len(p.Order)
	if m.oneIn(2) { // the change that helped is a clue to where the next is needed
		to := min(e.Changed.Place+m.below(stepsAhead<<m.below(2)), n-1)
		m.move(m.oneAfter(to), to, 1+m.small(n/4+1), to)
		return
	}
	for again := true; again; again = m.oneIn(2) {
		switch to := m.below(n); m.below(4) {
		case 0, 1:
			m.move(m.oneAfter(to), to, 1+m.small(n/4+1), to)
			return
		case 2:
			m.move(p.Order[m.below(n)], 0, n, to)
		default:
			m.move(p.Order[m.below(n)], 0, n, m.small(n))
		}
	}
}

// oneAfter returns a task that the order has later than at a place, and if it can another than is there.
func (m *mutator) oneAfter(place int) (task int16) {
	rest := m.plan.Order[place:]
	for range 4 {
		if task = rest[m.below(len(rest))]; task != rest[0] {
			break
		}
	}
	return task
}

// move takes some steps of a task out of the order, from one place on, and puts them together at another.
func (m *mutator) move(task int16, from, most, to int) {
	order, moved := m.plan.Order, 0
	rest := slices.DeleteFunc(order[from:], func(id int16) bool {
		takes := id == task && moved < most
		if takes {
			moved++
		}
		return takes
	})
	order = order[:from+len(rest)]
	m.plan.Order = slices.Insert(order, min(to, len(order)), slices.Repeat([]int16{task}, moved)...)
	m.changed.Place = to + min(moved, 2)/2
}
