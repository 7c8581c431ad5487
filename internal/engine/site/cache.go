package site

import "github.com/racelab/racelab/internal/model/choice"

// Cache maps addresses other than 0 to what was learnt about them. It is much
// faster than a map. The zero Cache is empty.
type Cache[V any] struct {
	slots []cacheSlot[V] // a power of two, and at most half full
	used  int
}

const leastSlots = 64

type cacheSlot[V any] struct {
	key   uintptr
	value V
}

// Get returns the value of key, if it has one.
func (c *Cache[V]) Get(key uintptr) (value V, ok bool) {
	if c.used == 0 {
		return value, false
	}
	slot := c.slot(key)
	return slot.value, slot.key != 0
}

// Len returns how many keys it has.
func (c *Cache[V]) Len() int { return c.used }

// Clear empties it. It keeps memory that was well used.
func (c *Cache[V]) Clear() {
	if len(c.slots) > max(leastSlots, 16*c.used) {
		c.slots = nil
	}
	clear(c.slots)
	c.used = 0
}

// At returns the value of key, which begins as zero. The pointer holds until another key is added.
func (c *Cache[V]) At(key uintptr) *V {
	if c.used > 0 {
		if s := c.slot(key); s.key != 0 {
			return &s.value
		}
	}
	c.Put(key, *new(V))
	return &c.slot(key).value
}

// Put adds a key that the cache lacks, and returns value.
func (c *Cache[V]) Put(key uintptr, value V) V {
	c.used++
	if 2*c.used > len(c.slots) {
		old := c.slots
		c.slots = make([]cacheSlot[V], max(leastSlots, 2*len(old)))
		for _, s := range old {
			if s.key != 0 {
				*c.slot(s.key) = s
			}
		}
	}
	*c.slot(key) = cacheSlot[V]{key, value}
	return value
}

func (c *Cache[V]) slot(key uintptr) *cacheSlot[V] {
	mask := uint64(len(c.slots) - 1)
	for i := uint64(key) * choice.Golden >> 40; ; i++ {
		if s := &c.slots[i&mask]; s.key == key || s.key == 0 {
			return s
		}
	}
}
