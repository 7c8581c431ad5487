package exhaustive

import (
	"slices"
)

// history is the happens-before order of a finished run.
type history struct {
	steps  []step
	tasks  int
	clocks []int32 // a row for each step: for each task, 1 + its latest step at or before this one
}

func (h *history) clock(step int) []int32 { return h.clocks[step*h.tasks:][:h.tasks] }

// before reports whether step a is step b or happens before it.
func (h *history) before(a, b int) bool { return int(h.clock(b)[h.steps[a].task]) > a }

// order makes step a, if there is one, happen before step b.
func (h *history) order(a, b int) {
	if a == none {
		return
	}
	into := h.clock(b)
	for task, n := range h.clock(a) {
		into[task] = max(into[task], n)
	}
}

// uses is the latest write to an object, and the reads since.
type uses struct {
	write int
	reads []int
}

// reverseRaces finds the pairs of conflicting steps that nothing else orders,
// and asks for runs in which they come the other way round.
func (s *Search) reverseRaces() {
	steps := s.run.steps
	h := &history{steps: steps, tasks: len(s.run.tasks)}
	h.clocks = make([]int32, len(steps)*h.tasks)
	latest := slices.Repeat([]int{none}, h.tasks)
	objects := map[int]*uses{}
	lastGlobal := none
	var conflicts []int

	for i, st := range steps {
		conflicts = append(conflicts[:0], lastGlobal)
		if st.global {
			conflicts = append(conflicts, latest...)
			lastGlobal = i
		}
		for _, object := range st.objects {
			u := objects[object]
			if u == nil {
				u = &uses{write: none}
				objects[object] = u
			}
			conflicts = append(conflicts, u.write)
			if st.readOnly {
				u.reads = append(u.reads, i)
			} else {
				conflicts = append(conflicts, u.reads...)
				u.write = i
				u.reads = u.reads[:0]
			}
		}

		h.order(latest[st.task], i)
		h.order(st.waker, i)
		h.clock(i)[st.task] = int32(i + 1)
		latest[st.task] = i
		// Latest first, so that a conflict ordered through a later one is passed over.
		slices.Sort(conflicts)
		var races []int
		for _, other := range slices.Backward(conflicts) {
			if other != none && !h.before(other, i) {
				races = append(races, other)
				h.order(other, i)
			}
		}

		if i+1 < len(steps) && steps[i+1].decision != none && steps[i+1].decision < s.firstNew {
			continue // an earlier run had this step too
		}
		for _, other := range races {
			s.reverse(h, other, i)
		}
		if st.global {
			// It may have stopped goroutines for good, and with them their races.
			s.wantAll(st.decision)
			if s.bound >= 0 {
				s.wantAll(steps[s.turnStart(i)].decision)
			}
		}
	}
}

func (s *Search) reverse(h *history, first, second int) {
	if s.bound < 0 {
		s.wantInitial(h, first, second)
		return
	}
	// Switching just before first may cost a preemption that the bound does not
	// allow, or one needed later. Switching where its turn began costs none more.
	s.wantCause(h, first, second)
	if start := s.turnStart(first); start != first {
		s.wantCause(h, start, second)
	}
}

// turnStart returns the step at which the goroutine taking step i was switched to.
func (s *Search) turnStart(i int) int {
	for ; i > 0; i-- {
		if n := s.run.steps[i].decision; n == none || !s.path[n].running || s.path[n].chosen > 0 {
			break
		}
	}
	return i
}

// wantInitial makes sure that, in place of first, some goroutine is tried that
// can begin a run which gets to second without first.
func (s *Search) wantInitial(h *history, first, second int) {
	at := h.steps[first].decision
	if at == none {
		return
	}
	n := &s.path[at]
	var leaders []int // the earliest step of each goroutine among those that do not need first
	pick := none
	for i := first + 1; i <= second; i++ {
		sameTask := func(j int) bool { return h.steps[j].task == h.steps[i].task }
		if i < second && h.before(first, i) || slices.ContainsFunc(leaders, sameTask) {
			continue
		}
		if !slices.ContainsFunc(leaders, func(j int) bool { return h.before(j, i) }) {
			if o := n.find(h.steps[i]); o != none {
				if n.options[o].wanted || n.options[o].asleep {
					return
				}
				pick = o
			}
		}
		leaders = append(leaders, i)
	}
	if pick == none {
		s.wantAll(at)
		return
	}
	n.options[pick].wanted = true
}

// wantCause makes sure that, in place of step from, some goroutine is tried
// whose steps lead to step to.
func (s *Search) wantCause(h *history, from, to int) {
	at := h.steps[from].decision
	if at == none || !s.maySwitch(at) {
		return
	}
	n := &s.path[at]
	pick := none
	for task, after := range h.clock(to) {
		cause := int(after) - 1
		if cause < from || task == h.steps[from].task {
			continue
		}
		switch o := n.find(h.steps[cause]); {
		case o == none || n.options[o].asleep:
		case n.options[o].wanted:
			return
		case pick == none || cause == to:
			pick = o
		}
	}
	if pick != none {
		n.options[pick].wanted = true
	}
}

func (s *Search) wantAll(at int) {
	if at != none && s.maySwitch(at) {
		for i := range s.path[at].options {
			s.path[at].options[i].wanted = true
		}
	}
}

func (s *Search) maySwitch(at int) bool {
	return s.bound < 0 || !s.path[at].running || s.path[at].preemptions < s.bound
}

// find returns the option that runs st's goroutine, or none.
func (n *decision) find(st step) int {
	return slices.IndexFunc(n.options, func(o option) bool { return o.value == uint64(st.key) })
}
