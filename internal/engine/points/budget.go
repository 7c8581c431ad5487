package points

import (
	"github.com/racelab/racelab/internal/engine/site"
	"github.com/racelab/racelab/internal/model/choice"
)

// The optional points do no work, so a step limit means the same with and without them.
// In place of that limit each kind has a budget.
//
// A busy start-up would spend those in every run, and leave nothing for the code that
// follows. So once one is low, they are topped up at a line's next visit, and at its nth in one run of n.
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

	low   bool // a budget of points has been below topUp
	noise uint64
}

// spend reports whether there was anything left.
func (bs *budgets) spend(b *budget) bool {
	if b.left == 0 {
		return false
	}
	b.left--
	bs.low = bs.low || b.left < topUp && b != &bs.heard // a listener must change no step
	return true
}

// Visit counts a step at a line.
func (g *Gate) Visit(at *site.Site) {
	if g.low || at.Tally.DullIn != g.era {
		g.count(at)
	}
}

func (g *Gate) count(at *site.Site) {
	tally := &at.Tally
	if tally.Era != g.era {
		*tally = site.Tally{Era: g.era}
		if g.heard.wanted {
			g.heard.left = max(g.heard.left, topUp)
			g.adjustCountdown()
		}
	}
	if tally.Visits++; g.low {
		if tally.Since++; choice.Mix(g.noise+at.Hash+uint64(tally.Since))%uint64(tally.Since) == 0 {
			g.topUp()
		}
	}
}

func (g *Gate) topUp() {
	for _, b := range [...]*budget{&g.accesses, &g.calls, &g.inner} {
		if b.wanted {
			b.left = max(b.left, topUp)
		}
	}
	g.adjustCountdown()
}
