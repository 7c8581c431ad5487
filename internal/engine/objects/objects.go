// Package objects tells a run's objects apart without keeping its garbage alive.
//
// An address alone will not do: the collector may give it to another object, at
// a moment that differs between processes. So an object is held by a pointer at
// first, which is cheap, and by a weak one once the heap has grown. No answer
// depends on when that happens.
package objects

import (
	"unsafe"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/engine/site"
)

// slack is how far the heap may grow before pointers are made weak.
const slack = 1 << 20

// Pins holds objects, in the order in which they were added. The zero value is empty.
type Pins struct {
	all    []pin
	weak   int    // all[:weak] have been made weak
	low    uint64 // the heap's smallest size since then
	listed bool   // in inUse
}

type pin struct {
	strong unsafe.Pointer
	weak   *uintptr // nil while it is strong, and for memory that is not in the heap
}

// Len returns how many objects were added.
func (p *Pins) Len() int { return len(p.all) }

// Reset lets go of them all, and keeps the memory.
func (p *Pins) Reset() {
	clear(p.all)
	p.all, p.weak = p.all[:0], 0
}

// Add holds a live object.
func (p *Pins) Add(object unsafe.Pointer) {
	heap := rt.HeapBytes()
	if heap > p.low+slack {
		p.weaken()
		p.low = heap
	}
	if p.low = min(p.low, heap); !p.listed {
		p.listed, inUse = true, append(inUse, p)
	}
	p.all = append(p.all, pin{strong: object})
}

// inUse are those that may hold an object of the present run.
var inUse []*Pins

// WeakenAll leaves no object of the run alive for the sake of a pin.
func WeakenAll() {
	for _, p := range inUse {
		p.weaken()
	}
}

// EndRun says that no pin matters to that any more.
func EndRun() {
	for i, p := range inUse {
		p.listed, inUse[i] = false, nil
	}
	inUse = inUse[:0]
}

func (p *Pins) weaken() {
	for ; p.weak < len(p.all); p.weak++ {
		p.all[p.weak] = pin{weak: rt.WeakHandle(p.all[p.weak].strong)}
	}
}

// Replaced reports whether the live object at the address of the ith is another.
func (p *Pins) Replaced(i int) bool {
	weak := p.all[i].weak
	return weak != nil && *weak == 0
}

// Numbers numbers objects from 1, in the order of their first use. The zero value is empty.
type Numbers struct {
	byAddress site.Cache[int]
	pins      Pins
}

// Len returns the highest number.
func (n *Numbers) Len() int { return n.pins.Len() }

// Reset forgets every object, and keeps the memory.
func (n *Numbers) Reset() {
	n.byAddress.Clear()
	n.pins.Reset()
}

// Find returns the number of a live object, or 0 if it has none.
func (n *Numbers) Find(object unsafe.Pointer) int {
	number, _ := n.byAddress.Get(uintptr(object))
	if number > 0 && n.pins.Replaced(number-1) {
		return 0
	}
	return number
}

// Of returns the number of a live object, which gets one if need be. That of nil is 0.
func (n *Numbers) Of(object unsafe.Pointer) int {
	if number := n.Find(object); number > 0 || object == nil {
		return number
	}
	n.pins.Add(object)
	*n.byAddress.At(uintptr(object)) = n.Len()
	return n.Len()
}
