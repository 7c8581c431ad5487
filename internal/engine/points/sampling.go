package points

import (
	"github.com/racelab/racelab/internal/engine/site"
	"github.com/racelab/racelab/internal/model/choice"
)

// This file says at which steps a search is offered faults: at a line's first visits,
// so that rare code is struck as often as a hot loop, and otherwise at one step in so many.
const firstVisits, meanGap = 16, 32

type sampling struct {
	era      uint64 // within which a line's visits are counted
	offering bool
	nextAt   int // the work at which a step is next sampled
}

// eras numbers those of the process, so that no line's count need ever be reset.
var eras uint64

func (s *sampling) beginEra(offering bool) {
	eras++
	s.era, s.offering = eras, offering
}

// BeginOffers counts each line's visits anew.
func (g *Gate) BeginOffers() { g.beginEra(true) }

// EndOffers undoes BeginOffers.
func (g *Gate) EndOffers() { g.offering = false }

// Samples reports whether the step that Account has just booked is one of those.
func (g *Gate) Samples(at *site.Site) bool {
	if g.Work() < g.nextAt {
		return at.Tally.Visits <= firstVisits || at.Tally.Era != g.era
	}
	g.nextAt = g.Work() + 1 + int(choice.Mix(g.noise+uint64(g.Work()))%(2*meanGap))
	return true
}

// IsUsual reports whether a line is the program's, and has had the first visits at which faults are offered.
func (g *Gate) IsUsual(at *site.Site) bool {
	return !at.InLibrary && (!g.offering || at.Tally.Era == g.era && at.Tally.Visits > firstVisits)
}

// Dull reports whether a line has been called so.
func (g *Gate) Dull(at *site.Site) bool { return at.Tally.DullIn == g.era }

// CallDull says that the strategy has no use for a line while a task is alone. It stands once the first visits are over.
func (g *Gate) CallDull(at *site.Site) {
	if at.Tally.Era == g.era && (!g.offering || at.Tally.Visits > firstVisits) {
		at.Tally.DullIn = g.era
	}
}

// BeginCountdown has Calm hold for as long as Account would call for nothing, and no step be sampled.
func (g *Gate) BeginCountdown() {
	switch {
	case g.low:
	case g.offering:
		g.BeginCalm(g.nextAt - g.Work())
	default:
		g.BeginCalm(g.Left())
	}
}
