package maps

// Inside a world, the order of a walk depends only on the seed and on the order
// of insertion: on no address, hash or table size. A small map has that property
// already. In a table, each slot carries a stamp from the map's own clock. A walk
// goes round the stamps from a seeded start, and shuffles them a batch at a time,
// so that taking one entry from a large map stays cheap.

import (
	"internal/abi"
	"unsafe"
)

// simFirstStamp follows the stamps that entries bring from a small map.
const simFirstStamp = abi.MapGroupSlots + 1

// simWalking is the Iter.dirIdx of a walk. Its state hangs from Iter.tab,
// because the compiler knows the size of Iter.
const simWalking = -2

func (t *table) simSlot(typ *abi.MapType, g groupReference, i uintptr) uintptr {
	return uintptr(uint32(uintptr(g.data)-uintptr(t.groups.data))/uint32(typ.GroupSize))*abi.MapGroupSlots + i
}

// simIndex caches the entries in stamp order. Deleted ones linger in it.
type simIndex struct {
	entries []simEntry // ascending by stamp; nil once stale
	clock   uint32     // the map's, while the index is complete
	stale   bool       // it can no longer be trusted, and is never used again
}

type simEntry struct {
	t     *table
	stamp uint32
	slot  uint32
}

func (x *simIndex) invalidate() {
	if x != nil {
		x.stale, x.entries = true, nil
	}
}

func (t *table) simInserted(m *Map, slot uintptr) {
	t.simStamps[slot] = m.simClock
	if x := t.simIndex; x != nil && !x.stale && x.clock == m.simClock {
		if uint64(len(x.entries)) > 2*m.used+16 {
			x.invalidate()
		} else {
			x.entries = append(x.entries, simEntry{t, m.simClock, uint32(slot)})
			x.clock++
		}
	}
	m.simClock++
}

func (e simEntry) group(typ *abi.MapType) (groupReference, uintptr) {
	return e.t.groups.group(typ, uint64(e.slot/abi.MapGroupSlots)), uintptr(e.slot % abi.MapGroupSlots)
}

func (e simEntry) live(typ *abi.MapType) bool {
	g, i := e.group(typ)
	return g.ctrls().get(i)&ctrlEmpty == 0 && e.t.simStamps[e.slot] == e.stamp
}

// simEntries returns the index, of which the first and last entries are live.
func (m *Map) simEntries(typ *abi.MapType) []simEntry {
	x := m.directoryAt(0).simIndex
	if x != nil && !x.stale && x.clock == m.simClock && uint64(len(x.entries)) <= 2*m.used+16 {
		for len(x.entries) > 0 && !x.entries[0].live(typ) {
			x.entries = x.entries[1:]
		}
		for len(x.entries) > 0 && !x.entries[len(x.entries)-1].live(typ) {
			x.entries = x.entries[:len(x.entries)-1]
		}
		return x.entries
	}
	x = &simIndex{clock: m.simClock}
	entries := make([]simEntry, 0, m.used)
	for d := range m.dirLen {
		t := m.directoryAt(uintptr(d))
		if t.index != d {
			continue
		}
		t.simIndex = x
		for slot, stamp := range t.simStamps {
			if e := (simEntry{t, stamp, uint32(slot)}); e.live(typ) {
				entries = append(entries, e)
			}
		}
	}
	for gap := len(entries); gap > 1; { // Shell sort
		gap = max(gap*5/11, 1)
		for i := gap; i < len(entries); i++ {
			for j := i; j >= gap && entries[j].stamp < entries[j-gap].stamp; j -= gap {
				entries[j], entries[j-gap] = entries[j-gap], entries[j]
			}
		}
	}
	x.entries = entries
	return entries
}

// simSearch returns the place of the first entry stamped at least stamp.
func simSearch(entries []simEntry, stamp uint32) int {
	low, high := 0, len(entries)
	for low < high {
		if mid := (low + high) / 2; entries[mid].stamp < stamp {
			low = mid + 1
		} else {
			high = mid
		}
	}
	return low
}

// simBatch is how many entries a walk usually shuffles at a time.
const simBatch = 16

type simWalk struct {
	dice      simDice
	next, end uint32 // the stamps left before wrapping round
	start     uint32 // where the walk ends after wrapping round
	size      int
	batch     []simEntry // room, unless the walk shuffles more
	room      [simBatch]simEntry
}

type simDice uint64

func (d *simDice) below(n uint32) uint32 {
	*d = *d*6364136223846793005 + 1442695040888963407
	return uint32(uint64(*d) >> 32 * uint64(n) >> 32)
}

func (w *simWalk) refill(m *Map, typ *abi.MapType) {
	entries := m.simEntries(typ)
	for {
		for _, e := range entries[simSearch(entries, w.next):] {
			if e.stamp >= w.end {
				break
			}
			if w.size == len(w.batch) {
				return
			}
			if e.live(typ) {
				w.batch[w.size], w.next = e, e.stamp+1
				w.size++
			}
		}
		if w.size == len(w.batch) {
			return
		}
		if w.next, w.end, w.start = 0, w.start, 0; w.end == 0 {
			return
		}
	}
}

func (w *simWalk) take() (e simEntry) {
	w.size--
	i := w.dice.below(uint32(w.size + 1))
	e, w.batch[i] = w.batch[i], w.batch[w.size]
	return e
}

func (it *Iter) simNext() {
	w, m, typ := (*simWalk)(unsafe.Pointer(it.tab)), it.m, it.typ
	for {
		if w.size == 0 {
			if w.refill(m, typ); w.size == 0 {
				it.key, it.elem = nil, nil
				return
			}
		}
		e := w.take()
		if e.t.index < 0 { // the table has grown since
			entries := m.simEntries(typ)
			at := simSearch(entries, e.stamp)
			if at == len(entries) || entries[at].stamp != e.stamp {
				continue
			}
			e = entries[at]
		}
		if !e.live(typ) {
			continue
		}
		g, slot := e.group(typ)
		it.key, it.elem = g.key(typ, slot), g.elem(typ, slot)
		if typ.IndirectKey() {
			it.key = *(*unsafe.Pointer)(it.key)
		}
		if typ.IndirectElem() {
			it.elem = *(*unsafe.Pointer)(it.elem)
		}
		return
	}
}
