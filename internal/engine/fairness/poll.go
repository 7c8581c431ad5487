package fairness

import (
	"unsafe"

	"github.com/racelab/racelab/internal/engine/site"
)

// How often a task may look at one unchanged object before it must yield. Plain
// reads get more, since ordinary loops reread a length or a pointer.
const (
	OperationPatience = 64
	AccessPatience    = 256

	knownSpinnerShare = 8   // a task that has spun before gets this much less
	longestCycle      = 255 // steps in a loop that can still be recognised
)

// Poll spots a task that keeps looking at one object without changing anything.
// It uses Brent's way to find a cycle of unknown length: watch one step for a
// window, then move on to the current step and double the window.
type Poll struct {
	site   *site.Site
	object unsafe.Pointer // a pointer, so that no other object takes the address
	window uint16         // 0 while no step is watched
	since  uint16         // other steps since the watched one; at most window
	seen   uint16         // repeats of the watched step
	spun   bool           // it has been made to yield before
}

// Changed notes that the task has done something other than look.
func (p *Poll) Changed() { p.since, p.window, p.seen = 0, 0, 0 }

// Forget lets go of the watched object.
func (p *Poll) Forget() { p.object = nil }

// Look notes a look at an object, and reports whether it repeats the watched one.
func (p *Poll) Look(at *site.Site, object unsafe.Pointer) bool {
	if p.window != 0 && p.site == at && p.object == object {
		p.seen++
		p.since = 0
		return true
	}
	if p.since++; p.since > p.window {
		p.site, p.object, p.window, p.since, p.seen = at, object, min(2*p.window+1, longestCycle), 0, 0
	}
	return false
}

// Within reports whether so many more repeats would leave the task some of its patience.
func (p *Poll) Within(patience, more uint16) bool {
	if p.spun {
		patience /= knownSpinnerShare
	}
	return p.seen+more < patience
}

// Repeats notes a look at an object, and reports whether the task should yield.
func (p *Poll) Repeats(at *site.Site, object unsafe.Pointer, patience uint16) bool {
	if !p.Look(at, object) || p.Within(patience, 0) {
		return false
	}
	p.seen, p.spun = 0, true
	return true
}
