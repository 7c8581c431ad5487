package depend

import (
	"iter"
	"slices"
)

// mostSearchedRows bounds the search for replies, over all of a trace's losses. The latest come first.
const mostSearchedRows = 20_000_000

// Loss is a change to a disk that a fault took back. Its fields are rows.
type Loss struct {
	Fault, Change int
	Reply         int // the first that came of the change, to a request from before it; or None
}

// Losses returns those of the trace, in the order of their faults.
func (g *Graph) Losses() (all []Loss) {
	for row, s := range g.steps {
		for _, n := range s.Lost {
			if change := g.Row(n); change != None {
				all = append(all, Loss{row, change, None})
			}
		}
	}
	budget := mostSearchedRows
	for i := len(all) - 1; i >= 0 && budget > 0; i-- {
		all[i].Reply = g.replyAfter(all[i].Change, all[i].Fault, &budget)
	}
	return all
}

// replyAfter prefers the reply of the goroutine that made the change. Any other must be to a request that led to the change.
func (g *Graph) replyAfter(change, end int, budget *int) int {
	writer, others := g.steps[change].Goroutine, []int(nil)
	for row := range g.effects(change, end, budget) {
		s := &g.steps[row]
		if arrived := lookUp(g.delivered, s.Answers); arrived == None || arrived > change {
			continue
		}
		if s.Goroutine == writer {
			return row
		}
		others = append(others, row)
	}
	for _, reply := range others {
		for row := range g.effects(g.delivered[g.steps[reply].Answers], change+1, budget) {
			if row == change {
				return reply
			}
		}
	}
	return None
}

// effects yields the rows before end that depend on one, while the budget lasts.
func (g *Graph) effects(cause, end int, budget *int) iter.Seq[int] {
	return func(yield func(int) bool) {
		depends := []bool{true} // by row, from cause on
		for row := cause + 1; row < end && *budget > 0; row++ {
			*budget--
			depends = append(depends, slices.ContainsFunc(g.causesOf(row), func(c int32) bool { return int(c) >= cause && depends[int(c)-cause] }))
			if depends[row-cause] && !yield(row) {
				return
			}
		}
	}
}
