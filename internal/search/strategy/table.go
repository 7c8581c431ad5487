package strategy

// table maps keys to values in the order of first use. Emptying it costs only
// what it held, and keeps its memory. Nothing that a caller can see depends on
// the keys' values, so they may be addresses.
type table[V any] struct {
	slots   []int32 // 1 + an index into entries; the length is a power of two
	entries []entry[V]
}

type entry[V any] struct {
	key   uint64
	slot  uint32
	value V
}

func (t *table[V]) reset() {
	for i := range t.entries {
		t.slots[t.entries[i].slot] = 0
	}
	clear(t.entries)
	t.entries = t.entries[:0]
}

// index returns key's place in entries, adding a zero value if it is new.
func (t *table[V]) index(key uint64) int {
	if 2*len(t.entries) >= len(t.slots) {
		t.grow()
	}
	slot := t.probe(key)
	if t.slots[slot] == 0 {
		t.entries = append(t.entries, entry[V]{key: key, slot: slot})
		t.slots[slot] = int32(len(t.entries))
	}
	return int(t.slots[slot] - 1)
}

// at returns key's value, which stays in place until the next key is added.
func (t *table[V]) at(key uint64) *V {
	i := t.index(key)
	return &t.entries[i].value
}

func (t *table[V]) probe(key uint64) uint32 {
	mask := uint32(len(t.slots) - 1)
	slot := uint32(key*golden>>32) & mask
	for t.slots[slot] != 0 && t.entries[t.slots[slot]-1].key != key {
		slot = (slot + 1) & mask
	}
	return slot
}

func (t *table[V]) grow() {
	t.slots = make([]int32, max(128, 2*len(t.slots)))
	for i := range t.entries {
		e := &t.entries[i]
		e.slot = t.probe(e.key)
		t.slots[e.slot] = int32(i + 1)
	}
}
