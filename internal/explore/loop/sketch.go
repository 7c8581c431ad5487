package loop

import (
	"math/bits"

	"github.com/racelab/racelab/internal/model/choice"
)

// sketch counts distinct hashes in bounded memory. Past sketchSize it keeps only
// those whose low level bits are zero, which makes the count an estimate within about 2%.
//
// Every run adds to one, so it is a table of its own: a map would slow the smallest tests.
type sketch struct {
	level int
	size  int      // hashes in slots
	slots []uint64 // open addressing, at most half full; the length is a power of two; 0 is empty
}

const (
	sketchSize = 8192
	firstSlots = 64
)

// Sightings are the hashes that a loop's sketch gained in one stretch.
type Sightings struct {
	Level  int // of that sketch afterwards
	Hashes []uint64
}

// add reports whether the sketch has gained the hash.
func (s *sketch) add(hash uint64) bool {
	if hash&(1<<s.level-1) != 0 {
		return false
	}
	if hash == 0 {
		hash = 1 << 63
	}
	switch {
	case s.size == sketchSize:
		s.rebuild(s.level+1, len(s.slots))
		return s.add(hash)
	case 2*s.size >= len(s.slots):
		s.rebuild(s.level, max(2*len(s.slots), firstSlots))
	}
	last := uint64(len(s.slots) - 1)
	for i := hash * choice.Golden >> bits.LeadingZeros64(last); s.slots[i] != hash; i = (i + 1) & last {
		if s.slots[i] == 0 {
			s.slots[i] = hash
			s.size++
			return true
		}
	}
	return false
}

func (s *sketch) rebuild(level, slots int) {
	old := s.slots
	*s = sketch{level: level, slots: make([]uint64, slots)}
	for _, hash := range old {
		if hash != 0 {
			s.add(hash)
		}
	}
}

func (s *sketch) merge(seen Sightings) {
	if seen.Level > s.level {
		s.rebuild(seen.Level, len(s.slots))
	}
	for _, hash := range seen.Hashes {
		s.add(hash)
	}
}

func (s *sketch) count() int { return s.size << s.level }
