package content

// room is the bytes of a file that take space on the disk: those of the pages that
// were written, as far as the file reaches, and those that were reserved.
type room struct {
	held  rangeSet
	bytes int64 // in held
}

func (m *room) lacks(r Range) int64 {
	if m.held.covers(r) {
		return 0
	}
	return r.To - r.From - m.held.within(r).length()
}

func (m *room) take(r Range) {
	if more := m.lacks(r); more > 0 {
		m.bytes += more
		m.held.add(r)
	}
}

func (m *room) free(r Range) {
	if !r.Empty() {
		m.held = m.held.without(r)
		m.bytes = m.held.length()
	}
}

// footprint returns the room that bytes need.
func (f *File) footprint(r Range) Range { return r.Widen(PageSize).Meet(Range{0, max(f.size, r.To)}) }

// Held returns the bytes of room that the file takes. Holes take none.
func (f *File) Held() int64 { return f.room.bytes }

// Pages returns how many that is.
func (f *File) Pages() int64 {
	var whole rangeSet
	for _, r := range f.room.held {
		whole.add(r.Widen(PageSize))
	}
	return whole.length() / PageSize
}

// Lacks returns how much more room the file must take in order to hold r.
func (f *File) Lacks(r Range) int64 { return f.room.lacks(f.footprint(r)) }

// Reserve takes that room.
func (f *File) Reserve(r Range) { f.room.take(f.footprint(r)) }
