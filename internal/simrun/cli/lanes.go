package cli

import (
	"fmt"
	"slices"
)

// progress is a unit's place in a queue, which may still grow.
type progress struct{ done, left int } // left includes the unit

func (p progress) String() string { return fmt.Sprintf("[%d/%d]", p.done+1, p.done+p.left) }

// rounds returns how many turns each lane has yet to take.
func (p progress) rounds(lanes int) int { return (p.left + lanes - 1) / lanes }

// inLanes works on so many units at a time. Those that work returns come next.
func inLanes(lanes int, queue []*unit, work func(*unit, progress) []*unit) {
	finished := make(chan []*unit)
	for busy, done := 0, 0; busy > 0 || len(queue) > 0; {
		if busy == lanes || len(queue) == 0 {
			if more := <-finished; len(more) > 0 {
				queue = slices.Concat(more, queue)
			}
			busy--
			continue
		}
		u, at := queue[0], progress{done, len(queue)}
		go func() { finished <- work(u, at) }()
		queue, busy, done = queue[1:], busy+1, done+1
	}
}
