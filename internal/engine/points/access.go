package points

import (
	"slices"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/engine/must"
	"github.com/racelab/racelab/internal/engine/site"
	"github.com/racelab/racelab/internal/engine/tasks"
	"github.com/racelab/racelab/internal/model/choice"
)

// This file handles plain memory accesses, and loops that have no points of their own.

const (
	mostAccessPoints  = 200_000 // per run; later accesses are not points
	mostHeardAccesses = 100_000 // by a listener; fewer than can be points, so that it has stopped when they do
	accessesPerSpin   = 1 << 19 // about a millisecond of them

	// ReadingsPerSpin is the same for readings of the clock.
	ReadingsPerSpin = 1 << 10
)

// accessBudget decides which plain accesses the hook hears of: each, while they
// are points or may throw, and otherwise one after a long stretch.
type accessBudget struct {
	left     int // that may yet be points
	unheard  int // that a listener may yet hear of
	mayThrow bool
	hookAll  bool // left > 0, unheard > 0 or mayThrow, and the run is not over
	stretch  int  // accesses since the last point, counted here only while hookAll
}

func newAccessBudget(classes choice.Points, mayThrow bool) accessBudget {
	b := accessBudget{mayThrow: mayThrow}
	if classes.Has(choice.AccessPoints) && !rt.RaceEnabled { // the detector reports what those points would show
		b.left = mostAccessPoints
	}
	b.hookAll = b.left > 0 || mayThrow
	return b
}

// Refill starts a new stretch of plain accesses.
func (g *Gate) Refill() {
	g.shared.Countdown, g.shared.Readings = accessesPerSpin, ReadingsPerSpin
	g.accesses.stretch = 0
	if g.accesses.hookAll {
		g.shared.Countdown = 0
	}
}

// HearAccesses has the run's first plain accesses reported, whether or not they are points.
func (g *Gate) HearAccesses() {
	if !rt.RaceEnabled {
		g.accesses.unheard, g.accesses.hookAll = mostHeardAccesses, true
		g.shared.Locals = mostHeardAccesses
	}
}

// Access is what becomes of the plain access that ends the runtime's countdown.
type Access uint8

const (
	Ignored   Access = iota // only the listener cares
	Candidate               // it may be a point, or throw
	Spin                    // it ends a long stretch without points
)

// Access also reports whether the listener is to hear of it.
func (g *Gate) Access() (_ Access, heard bool) {
	b := &g.accesses
	if !b.hookAll {
		return Spin, false
	}
	g.shared.Countdown = 0
	b.stretch++
	if heard = b.unheard > 0; heard {
		if b.unheard--; b.left == 0 && !b.mayThrow {
			if b.unheard == 0 { // the stretch goes on as if nobody had listened
				b.hookAll, g.shared.Countdown = false, accessesPerSpin-b.stretch
			}
			return Ignored, true
		}
	}
	if b.stretch <= accessesPerSpin {
		return Candidate, heard
	}
	return Spin, heard
}

// HasAccessPoints reports whether a plain access may still be a point.
func (g *Gate) HasAccessPoints() bool { return g.accesses.left > 0 }

// SpendAccessPoint makes one so.
func (g *Gate) SpendAccessPoint() {
	b := &g.accesses
	must.Hold(b.left > 0, "spending an access point that the run does not have")
	b.left--
	b.hookAll = b.left > 0 || b.mayThrow
}

// WatchesMapAt reports whether a use of a map takes part in the run. Dependencies
// fill many maps lazily, so most runs leave theirs alone.
func (g *Gate) WatchesMapAt(t *tasks.Task, at *site.Site) bool {
	return at != nil && (at.Own || g.classes.Has(choice.LibraryPoints) && t.Indivisible == 0)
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
