package content

import (
	"bytes"
	"iter"
)

// PageSize is the unit in which bytes are kept, and in which stores through a mapping are noticed.
const PageSize = 4096

// pages holds a file's bytes by page number. What it lacks is zeros, so holes cost nothing.
type pages map[int64]*[PageSize]byte

// extent is bytes at an offset.
type extent struct {
	offset int64
	data   []byte
}

func (e extent) span() Range { return Range{e.offset, e.offset + int64(len(e.data))} }

func pageAt(number int64) Range { return Range{number * PageSize, (number + 1) * PageSize} }

// missing returns the pages that r touches and that are holes.
func (ps pages) missing(r Range) (holes rangeSet) {
	for number := r.From / PageSize; number*PageSize < r.To; number++ {
		if ps[number] == nil {
			holes.add(pageAt(number))
		}
	}
	return holes
}

// copyTo gives other a copy of each page that r touches, holes included.
func (ps pages) copyTo(other pages, r Range) {
	for number := r.From / PageSize; number*PageSize < r.To; number++ {
		if other[number] == nil {
			other[number] = new([PageSize]byte)
			ps.read(other[number][:], number*PageSize)
		}
	}
}

func (ps pages) read(p []byte, offset int64) {
	for len(p) > 0 {
		n := min(len(p), PageSize-int(offset%PageSize))
		if page := ps[offset/PageSize]; page != nil {
			copy(p[:n], page[offset%PageSize:])
		} else {
			clear(p[:n])
		}
		p = p[n:]
		offset += int64(n)
	}
}

func (ps pages) write(p []byte, offset int64) {
	for len(p) > 0 {
		page := ps[offset/PageSize]
		if page == nil {
			page = new([PageSize]byte)
			ps[offset/PageSize] = page
		}
		n := copy(page[offset%PageSize:], p)
		p = p[n:]
		offset += int64(n)
	}
}

// extents yields the parts of r that are not holes, in no particular order. They are the pages' own memory.
func (ps pages) extents(r Range) iter.Seq[extent] {
	return func(yield func(extent) bool) {
		visit := func(number int64) bool {
			page, start := ps[number], number*PageSize
			part := r.Meet(Range{start, start + PageSize})
			return page == nil || part.Empty() || yield(extent{part.From, page[part.From-start : part.To-start]})
		}
		if (r.To-r.From)/PageSize > int64(len(ps)) {
			for number := range ps {
				if !visit(number) {
					return
				}
			}
			return
		}
		for number := r.From / PageSize; number*PageSize < r.To; number++ {
			if !visit(number) {
				return
			}
		}
	}
}

func (ps pages) copyOf(r Range) (copies []extent) {
	for e := range ps.extents(r) {
		copies = append(copies, extent{e.offset, bytes.Clone(e.data)})
	}
	return copies
}
