package chaos

import (
	"time"
	"unsafe"

	"github.com/racelab/racelab/internal/engine/site"
	"github.com/racelab/racelab/internal/model/choice"
)

// This file sets the odds of each fault. They only guide a search: a replay gives its recorded answers whatever the odds.

// never stands for odds of 0, which would leave them to the strategy.
const never = 1e-18

// rate is how likely one kind is to strike in a round of this run.
type rate struct {
	atMoments, atSteps float64
	from               time.Duration // before that, the system is left to build up something to lose
}

func (r rate) at(now time.Duration) rate {
	if now < r.from {
		return rate{}
	}
	return r
}

// drawRates gives each run a mix of its own. With every kind on, the commonest trouble would hide the rest.
func (c *chaos) drawRates() {
	const mostPerRound = 0.75
	noise := c.w.Salt() + uint64(c.start)
	below := func(n int) int {
		noise = choice.Mix(noise + choice.Golden)
		return int(noise % uint64(n))
	}
	period := c.end - c.start
	fewRounds := max(defaultRounds*float64(c.plan.Every)/float64(max(period, 1)), 1)
	offIn8 := [...]int{1, 4, 4, 6}[below(4)]
	for fault := range NumFaults {
		odds := min([...]float64{0.05, 0.1, 0.25, 0.5}[below(4)]*fewRounds, mostPerRound)
		atSteps := [...]float64{0, 0.5, 1, 1}[below(4)]
		if fault == Slowdowns {
			atSteps = 1
		}
		from := c.start + period/16*time.Duration(max(below(16)-3, 0))
		if below(8) >= offIn8 {
			c.rates[fault] = rate{odds * (1 - atSteps), odds * atSteps, from}
		}
	}
	c.steps.sites.firstCredit = period / [...]time.Duration{200, 200, 200, 200, 200, 200, 10, 1}[below(8)]
}

// sites shares the strikes at steps evenly among lines of code, and over time. A line earns
// credit while time passes and spends it on its next visit, so a rare one is struck as often as a hot one.
type sites struct {
	lines       [guardedSteps + 1]site.Cache[line]
	firstCredit time.Duration // the least of a line's first visit. In some runs it is large, for the sake of a first start
}

type line struct {
	visited time.Duration
	credit  float64 // in nanoseconds, at that time
	visits  float64 // at that time
}

// share returns how much of the period a visit stands for among its class's, given the time since it began.
func (s *sites) share(class int, at *site.Site, elapsed time.Duration) float64 {
	l := s.lines[class].At(uintptr(unsafe.Pointer(at)))
	switch {
	case l.visits == 0:
		*l = line{visited: elapsed, credit: float64(max(elapsed, s.firstCredit))}
	case elapsed > l.visited:
		*l = line{visited: elapsed, credit: float64(elapsed - l.visited)}
	}
	l.visits++ // a loop that takes no time gets less and less, but never nothing
	return l.credit / (l.visits * float64(s.lines[class].Len()))
}
