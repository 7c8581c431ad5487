package points

import (
	"slices"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/engine/must"
	"github.com/racelab/racelab/internal/engine/site"
	"github.com/racelab/racelab/internal/engine/tasks"
)

// This file handles plain memory accesses, and loops that have no points of their own.

const (
	accessesPerSpin = 1 << 19 // about a millisecond of them

	// ReadingsPerSpin is the same for readings of the clock.
	ReadingsPerSpin = 1 << 10
)

// countdown decides which plain accesses the hook hears of: each, while they are
// points, are listened to or may throw, and otherwise one after a long stretch.
type countdown struct {
	mayThrow bool
	hooked   int // of a stretch, the accesses that the hook hears of: all or none
	stretch  int // accesses since the last point, counted here while hooked, and else by the runtime
}

// adjustCountdown follows a change to the budgets. The stretch goes on, whoever counts it.
func (g *Gate) adjustCountdown() {
	switch hookAll := g.accesses.left > 0 || g.heard.left > 0 || g.mayThrow; {
	case hookAll && g.hooked == 0:
		g.hooked, g.stretch, g.shared.Countdown = accessesPerSpin, accessesPerSpin-g.shared.Countdown, 0
	case !hookAll && g.hooked > 0:
		g.hooked, g.shared.Countdown = 0, accessesPerSpin-g.stretch
	}
}

// Refill starts a new stretch of plain accesses.
func (g *Gate) Refill() {
	g.stretch, g.shared.Countdown, g.shared.Readings = 0, accessesPerSpin-g.hooked, ReadingsPerSpin
}

// HearAccesses has plain accesses reported, whether or not they are points.
func (g *Gate) HearAccesses() {
	if !rt.RaceEnabled {
		g.heard, g.shared.Locals = budgetOf(mostHeardAccesses, true), mostHeardAccesses
		g.adjustCountdown()
	}
}

// HearCompares has the hook called before comparisons.
func (g *Gate) HearCompares() { g.shared.Compares = mostHeardAccesses }

// Access takes the plain access that ends the runtime's countdown. It reports whether that
// ends a long stretch without points, and whether the listener is to hear of it.
func (g *Gate) Access() (spins, heard bool) {
	if g.hooked == 0 {
		return true, false
	}
	g.shared.Countdown = 0
	g.stretch++
	if heard = g.spend(&g.heard); heard {
		g.adjustCountdown()
	}
	return g.stretch > accessesPerSpin, heard
}

// HasAccessPoints reports whether a plain access may be a point now.
func (g *Gate) HasAccessPoints() bool { return g.accesses.left > 0 }

// SpendAccessPoint makes one so.
func (g *Gate) SpendAccessPoint() {
	must.Hold(g.spend(&g.accesses), "spending an access point that the run does not have")
	g.adjustCountdown()
}

// WatchesMapAt reports whether a use of a map takes part in the run. Dependencies
// fill many maps lazily, so most runs leave theirs alone.
func (g *Gate) WatchesMapAt(t *tasks.Task, at *site.Site) bool {
	return at != nil && (at.Own || g.inner.wanted && t.Indivisible == 0)
}

// BeginMapWrite comes before the point in the middle of a write.
func (g *Gate) BeginMapWrite(t *tasks.Task) { g.writers = append(g.writers, t) }

// EndMapWrite comes after it.
func (g *Gate) EndMapWrite(t *tasks.Task) {
	g.writers = slices.DeleteFunc(g.writers, func(other *tasks.Task) bool { return other == t || other.Done() })
}

// MapWriters returns the tasks that stand between the two. Some may be done.
func (g *Gate) MapWriters() []*tasks.Task { return g.writers }

// ForgetMapWrites is for when a goroutine may look at what the others have done, however
// they were stopped: after Settle, a paused node may stand in the middle of a write.
func (g *Gate) ForgetMapWrites() { g.writers = nil }
