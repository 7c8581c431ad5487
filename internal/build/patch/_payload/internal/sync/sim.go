package sync

import rtatomic "internal/runtime/atomic"

// simClock is invisible to the race detector, for which it would order all stores.
var simClock rtatomic.Uint64

// simRange walks the entries in the order of their stores, from a seeded start,
// in a seeded direction.
func (ht *HashTrieMap[K, V]) simRange(root *indirect[K, V], yield func(K, V) bool) bool {
	entries := simCollect(root, nil)
	n := len(entries)
	for gap := n; gap > 1; {
		gap = max(gap*5/11, 1)
		for i := gap; i < n; i++ {
			for j := i; j >= gap && entries[j].simStamp < entries[j-gap].simStamp; j -= gap {
				entries[j], entries[j-gap] = entries[j-gap], entries[j]
			}
		}
	}
	order := simOrder()
	for i := range n {
		if order&1 != 0 {
			i = n - 1 - i
		}
		e := entries[(i+int(order>>33))%n]
		value := e.value
		if e.key == e.key { // a NaN cannot be looked up
			var present bool
			if value, present = ht.Load(e.key); !present {
				continue
			}
		}
		if !yield(e.key, value) {
			return false
		}
	}
	return true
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
