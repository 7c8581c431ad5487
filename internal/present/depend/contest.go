package depend

import (
	"slices"

	"github.com/racelab/racelab/internal/model/trace"
)

// Contested returns the lines that race across a trace's preemptions. They are about the same
// wherever in its window a race is entered, and whichever goroutine loses it.
func Contested(t *trace.Trace) (lines []string) {
	for row, s := range t.Steps {
		if !s.Preempted {
			continue
		}
		for _, site := range interruptionAt(t.Steps, row).sites(s.Before) {
			if site != 0 {
				lines = append(lines, t.Sites[site].String())
			}
		}
	}
	slices.Sort(lines)
	return slices.Compact(lines)
}

// An interruption holds the steps on objects around one preemption.
type interruption struct {
	before, after []*trace.Step // the preempted goroutine's, nearest first
	during        map[int][]*trace.Step
}

func interruptionAt(steps []trace.Step, preempted int) interruption {
	in := interruption{during: map[int][]*trace.Step{}}
	resumed := false
	for row := range steps {
		s := &steps[row]
		isOwn := s.Goroutine == steps[preempted].Goroutine
		resumed = resumed || isOwn && row > preempted && !s.Op.Is(trace.Annotates)
		switch {
		case s.Object == 0 || s.Op == trace.OpGroupAdd: // whose order makes no difference
		case isOwn && row <= preempted:
			in.before = append(in.before, s)
		case isOwn:
			in.after = append(in.after, s)
		case row > preempted && !resumed:
			in.during[s.Object] = append(in.during[s.Object], s)
		}
	}
	slices.Reverse(in.before)
	in.before, in.after = in.nearestRivalled(in.before), in.nearestRivalled(in.after)
	return in
}

// nearestRivalled keeps the first step on each object for which another goroutine competed.
func (in interruption) nearestRivalled(own []*trace.Step) []*trace.Step {
	seen := map[int]bool{}
	return slices.DeleteFunc(own, func(s *trace.Step) bool {
		competes := func(rival *trace.Step) bool { return !s.Op.Is(trace.Reads) || !rival.Op.Is(trace.Reads) }
		if seen[s.Object] || !slices.ContainsFunc(in.during[s.Object], competes) {
			return true
		}
		seen[s.Object] = true
		return false
	})
}

// sites takes that of the step which had to wait. It returns none if the trace shows no object that was competed for.
func (in interruption) sites(delayed int) (sites []int) {
	if len(in.before)+len(in.after) == 0 {
		return nil
	}
	own := slices.Concat(in.before[:min(len(in.before), 1)], in.after[:min(len(in.after), 1)])
	for _, s := range in.before { // a value that was read is used later, whatever came between
		later := slices.IndexFunc(in.after, func(a *trace.Step) bool { return a.Object == s.Object })
		if later >= 0 && s.Op.Is(trace.Reads) {
			own = append(own, s, in.after[later])
		}
	}
	for _, s := range own {
		sites = append(sites, s.Site)
		// Where a rival ran the same line, that code races with itself, and the rival's other lines are incidental.
		if rivals := in.during[s.Object]; !slices.ContainsFunc(rivals, func(rival *trace.Step) bool { return rival.Site == s.Site }) {
			for _, rival := range rivals {
				sites = append(sites, rival.Site)
			}
		}
	}
	return append(sites, delayed)
}
