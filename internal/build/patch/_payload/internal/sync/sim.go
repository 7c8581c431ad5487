package sync

import rtatomic "internal/runtime/atomic"

// simClock is invisible to the race detector, for which it would order all stores.
var simClock rtatomic.Uint64

// simRange walks the entries in a seeded order, which the shape of the trie does not affect.
func (ht *HashTrieMap[K, V]) simRange(root *indirect[K, V], yield func(K, V) bool) bool {
	entries, order, clock := simEntries(root), simOrder(), simClock.Load()
	if !ht.simYield(simShuffle(entries, order), yield) {
		return false
	}
	if order&1 == 0 || simClock.Load() == clock {
		return true
	}
	// Half the walks go on to the keys that were stored meanwhile.
	seen := make(map[K]bool, len(entries))
	for _, e := range entries {
		seen[e.key] = true
	}
	var added []*entry[K, V]
	for _, e := range simEntries(root) {
		if e.simStamp > clock && !seen[e.key] {
			added = append(added, e)
		}
	}
	return ht.simYield(simShuffle(added, order), yield)
}

// simYield passes on those of the entries whose keys are still there, with their present values.
func (ht *HashTrieMap[K, V]) simYield(entries []*entry[K, V], yield func(K, V) bool) bool {
	for _, e := range entries {
		value, present := e.value, true
		if e.key == e.key { // a NaN cannot be looked up
			value, present = ht.Load(e.key)
		}
		if present && !yield(e.key, value) {
			return false
		}
	}
	return true
}

func simShuffle[E any](entries []E, dice uint64) []E {
	for i := len(entries) - 1; i > 0; i-- {
		dice = dice*6364136223846793005 + 1442695040888963407
		j := dice >> 32 * uint64(i+1) >> 32
		entries[i], entries[j] = entries[j], entries[i]
	}
	return entries
}

// simEntries returns the entries in the order of their stores.
func simEntries[K comparable, V any](root *indirect[K, V]) []*entry[K, V] {
	entries := simCollect(root, nil)
	for gap := len(entries); gap > 1; { // Shell sort
		gap = max(gap*5/11, 1)
		for i := gap; i < len(entries); i++ {
			for j := i; j >= gap && entries[j].simStamp < entries[j-gap].simStamp; j -= gap {
				entries[j], entries[j-gap] = entries[j-gap], entries[j]
			}
		}
	}
	return entries
}

func simCollect[K comparable, V any](from *indirect[K, V], entries []*entry[K, V]) []*entry[K, V] {
	for i := range from.children {
		switch n := from.children[i].Load(); {
		case n == nil:
		case n.isEntry:
			for e := n.entry(); e != nil; e = e.overflow.Load() {
				entries = append(entries, e)
			}
		default:
			entries = simCollect(n.indirect(), entries)
		}
	}
	return entries
}
