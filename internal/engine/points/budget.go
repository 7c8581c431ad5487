package points

import (
	"github.com/racelab/racelab/internal/engine/site"
	"github.com/racelab/racelab/internal/model/choice"
)

// The optional points do no work, so a step limit means the same with and without them.
// In place of that limit each kind has a budget.
//
// A busy start-up would spend those in every run, and leave nothing for the code that
// follows. So they are topped up at a line's first visit, and at its nth in one run of n.
// New code then always has points, and a long run pays for each line by the logarithm.
const (
	mostAccessPoints  = 200_000
	mostHeardAccesses = 100_000 // by a listener
	mostCallPoints    = 1_000_000
	mostInnerPoints   = 200_000

	topUp = 256
)

type budget struct {
	left   int
	wanted bool // by this run
}

func budgetOf(size int, wanted bool) budget {
	if !wanted {
		return budget{}
	}
	return budget{size, true}
}

type budgets struct {
	accesses, heard, calls, inner budget

	low   bool   // one of them has been below topUp
	run   uint64 // counts the process's runs
	noise uint64
}

// runs gives each run its number, by which a site knows when to count its visits anew.
var runs uint64

// spend reports whether there was anything left.
func (bs *budgets) spend(b *budget) bool {
	if b.left == 0 {
		return false
	}
	b.left--
	bs.low = bs.low || b.left < topUp
	return true
}

// visit counts a step at a line.
func (g *Gate) visit(at *site.Site) {
	if n := at.Visit(g.run); g.low && choice.Mix(g.noise+at.Hash+n)%n == 0 {
		g.topUp()
	}
}

func (g *Gate) topUp() {
	for _, b := range [...]*budget{&g.accesses, &g.heard, &g.calls, &g.inner} {
		if b.wanted {
			b.left = max(b.left, topUp)
		}
	}
	g.adjustCountdown()
}
