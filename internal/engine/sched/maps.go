package sched

import (
	"slices"
	"unsafe"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/engine/site"
	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/model/trace"
)

// mapWrites makes a map that is used during a write fatal, as it is in Go. In a
// run with plain-memory points, a write has a point in its middle. Nothing
// orders it with what another goroutine does then, so each such meeting is a data race.
type mapWrites struct{ writers []*Task }

// mapClashes has Go's words, by the kind of use that meets a write.
var mapClashes = [...]string{
	rt.MapRead:  "concurrent map read and map write",
	rt.MapWrite: "concurrent map writes",
	rt.MapRange: "concurrent map iteration and map write",
	rt.MapClone: "concurrent map clone and map write",
}

// use is called before each operation on a map.
func (m *mapWrites) use(w *World, t *Task, kind, addr uintptr, frame unsafe.Pointer) {
	if addr == 0 || w.untraced(t) {
		return
	}
	// Dependencies fill many maps lazily, so most runs leave theirs alone.
	at := site.Of(frame, site.MapUses)
	switch {
	case at == nil || !at.Own && (!w.cfg.Points.Has(choice.LibraryPoints) || t.indivisible > 0):
	case kind == rt.MapWrite:
		m.writers = append(m.writers, t)
		w.accessPoint(t, trace.OpMapWrite, at, addr, nil)
		m.writers = slices.DeleteFunc(m.writers, func(other *Task) bool { return other == t || other.Done() })
	default:
		w.accessPoint(t, trace.OpMapRead, at, addr, nil)
	}
	clashes := func(writer *Task) bool {
		return writer.Addr == addr && !writer.Done() && !w.globals.apart(writer, t, addr)
	}
	if slices.ContainsFunc(m.writers, clashes) {
		w.Verdict.failHere(trace.Panic, trace.FatalError, mapClashes[kind])
	}
}

// forget is for when a goroutine may look at what the others have done, however
// they were stopped: after Settle, a paused node may stand in the middle of a write.
func (m *mapWrites) forget() { m.writers = nil }
