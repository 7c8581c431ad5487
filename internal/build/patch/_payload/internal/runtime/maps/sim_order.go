package maps

// How a walk begins. It may take any order at all.

import (
	"internal/abi"
	"unsafe"
)

// simInit begins a walk. Few entries take the same order whether they are
// in a small map or in a table, which a global map may have become in an earlier run.
func (it *Iter) simInit() {
	m, dice := it.m, simDice(simOrder())
	seesNew := dice.below(2) == 1
	if m.dirLen == 0 {
		it.dirOffset = simShuffleSlots(it.group, dice, seesNew)
		return
	}
	w := &simWalk{dice: dice}
	w.batch = w.room[:]
	entries := m.simEntries(it.typ)
	if m.used > simBatch {
		first, last := entries[0].stamp, entries[len(entries)-1].stamp
		w.start = first + w.dice.below(last-first+1)
		// Shuffling all of a map costs its size, so it is rare in proportion.
		if w.dice.below(uint32(m.used)) < simBatch {
			w.batch = make([]simEntry, m.used)
		}
	}
	w.next, w.end = w.start, m.simClock
	if seesNew {
		w.end += uint32(m.used)
	}
	if m.used <= simBatch && seesNew {
		w.batch = w.batch[:m.used] // so that the walk is not over after one batch
	}
	it.dirIdx, it.tab = simWalking, (*table)(unsafe.Pointer(w))
}

// simShuffleSlots returns the order of a small map's slots, four bits each. The
// empty ones, where new entries would go, come last if the walk is to see those.
func simShuffleSlots(g groupReference, dice simDice, seesNew bool) (order uint64) {
	var full [abi.MapGroupSlots]uint64
	var empty uint64
	size := 0
	for slot := range uint64(abi.MapGroupSlots) {
		if g.ctrls().get(uintptr(slot))&ctrlEmpty == 0 {
			full[size] = slot
			size++
		} else {
			empty = empty<<4 | slot
		}
	}
	for taken, left := 0, size; left > 0; taken, left = taken+1, left-1 {
		i := dice.below(uint32(left))
		order |= full[i] << (4 * taken)
		full[i] = full[left-1]
	}
	if seesNew {
		return order | empty<<(4*size)
	}
	return empty | order<<(4*(abi.MapGroupSlots-size))
}

// simSmallSlot returns the slot that a walk over a small map has come to. Such a
// walk has no other use for dirOffset, which is 0 unless it holds an order.
func (it *Iter) simSmallSlot() uintptr {
	if it.dirOffset == 0 {
		return uintptr(it.entryIdx+it.entryOffset) % abi.MapGroupSlots
	}
	return uintptr(it.dirOffset >> (4 * it.entryIdx) & 15)
}

// SimWatched says that the running world wants to hear of each operation on a map.
var SimWatched bool

// simUse tells it of one. kind is one of package rt's.
func (m *Map) simUse(call uint8, kind uintptr) {
	if m != nil {
		simCall(call, unsafe.Pointer(m), kind)
	}
}
