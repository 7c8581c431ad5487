package loop

// sketch counts distinct hashes in bounded memory. Past sketchSize it keeps only
// those whose low Level bits are zero, which makes the count an estimate within about 2%.
type sketch struct {
	Level  int
	Hashes map[uint64]struct{}
}

const sketchSize = 8192

func (s *sketch) add(hash uint64) {
	if hash&(1<<s.Level-1) != 0 {
		return
	}
	if s.Hashes == nil {
		s.Hashes = map[uint64]struct{}{}
	}
	s.Hashes[hash] = struct{}{}
	if len(s.Hashes) > sketchSize {
		s.thin(s.Level + 1)
	}
}

func (s *sketch) thin(level int) {
	s.Level = level
	for hash := range s.Hashes {
		if hash&(1<<level-1) != 0 {
			delete(s.Hashes, hash)
		}
	}
}

func (s *sketch) merge(other sketch) {
	if other.Level > s.Level {
		s.thin(other.Level)
	}
	for hash := range other.Hashes {
		s.add(hash)
	}
}

func (s *sketch) count() int { return len(s.Hashes) << s.Level }
