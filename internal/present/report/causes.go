package report

import (
	"sort"

	"github.com/racelab/racelab/internal/build/layout"
	"github.com/racelab/racelab/internal/model/trace"
)

// This file follows a failure's causes backwards, from goroutine to goroutine.

const (
	causeLookBack = 12     // of a goroutine's own steps, before one that mattered
	causeBranches = 2      // of those, how many lead on to other goroutines
	causeReach    = 50_000 // steps searched for the last change to an object
	causeHops     = 100    // links followed, those within the library included
	excerptCauses = 6      // links; further ones are seldom about the failure
)

// A link is a step, and another goroutine's step that it depends on.
type link struct{ effect, cause int }

// links returns at most limit of them, breadth first from the given steps.
func (sel *selection) links(from []int, limit int) (found []link) {
	followed := map[int]bool{}
	for queue := from; len(queue) > 0 && len(found) < limit && len(followed) < causeHops; queue = queue[1:] {
		i, branches := queue[0], 0
		if i < 0 || sel.steps[i].Goroutine == trace.World {
			continue
		}
		own := by(sel.steps[i].Goroutine)
		for looked := 0; i >= 0 && looked < causeLookBack && branches < causeBranches && len(found) < limit; looked++ {
			if cause := sel.causeOf(i); cause >= 0 && !followed[cause] {
				followed[cause] = true
				if !sel.isLibrarys(i) || !sel.isLibrarys(cause) {
					found = append(found, link{i, cause})
				}
				queue = append(queue, cause)
				branches++
			}
			i = sel.before(i, own)
		}
	}
	return found
}

func (sel *selection) offerCauses(from []int) {
	for _, l := range sel.links(from, excerptCauses) {
		sel.offer(l.cause, l.effect)
	}
}

// causeOf returns the step that woke or started the goroutine of step i, sent what
// it received, or last changed its object. It returns -1 if no other goroutine did.
func (sel *selection) causeOf(i int) int {
	s := sel.steps[i]
	switch {
	case s.Op == trace.OpResume && s.Link != 0:
		return sel.before(i, func(sent trace.Step) bool { return sent.Op == trace.OpMessage && sent.Link == s.Link })
	case s.Cause != 0:
		all := sel.trace.Steps
		waker := all[min(sort.Search(len(all), func(j int) bool { return all[j].N >= s.Cause }), len(all)-1)]
		if waker.N != s.Cause { // in the part of a long run that was not kept
			return -1
		}
		return sel.before(i, func(c trace.Step) bool { return c.N <= s.Cause && by(waker.Goroutine)(c) })
	case s.Object == 0 || s.Op.Is(trace.Releases):
		return -1
	}
	// A dependency's locks pass between its goroutines all the time.
	if role, _ := layout.OfFile(SiteOf(sel.trace, s.Site).File); s.Op.Is(trace.Locks) && role != layout.User {
		return -1
	}
	for j := i - 1; j >= max(i-causeReach, 0); j-- {
		c := sel.steps[j]
		switch {
		case c.Object != s.Object || c.Op.Is(trace.Reads|trace.Releases):
		case c.Goroutine != s.Goroutine:
			return j
		case !s.Op.Is(trace.Locks): // the goroutine has changed it itself since
			return -1
		}
	}
	return -1
}
