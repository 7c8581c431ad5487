// Package content keeps the bytes of a simulated file, and what is needed to take
// back the changes that have not been synced.
//
// Only the present bytes are stored. Each unsynced change remembers those that it
// replaced, so a sync just forgets, and a power loss costs as much as it undoes.
package content

import (
	"bytes"
	"os"
)

// Kind is how a file was changed.
type Kind uint8

const (
	Write  Kind = iota
	Store       // through a mapping
	Resize      // its Range is what it cut off
	Punch       // a hole
)

// Change is one that no sync has followed.
type Change struct {
	Range
	Kind                  Kind
	SizeBefore, SizeAfter int64
	By                    *Origin // nil unless the run is recorded
	Told                  bool    // the trace has its loss
	Serial                uint64  // its place among the changes to the whole disk, which File.Hears gives it

	old     []extent // what Range held, less its holes
	fresh   rangeSet // the pages that it was the first to write
	inBlock bool     // it is an append, and ends in a page that the disk has already
}

func (c *Change) hasData() bool { return c.Kind == Write || c.Kind == Store }

func (c *Change) shrinks() bool { return c.SizeAfter < c.SizeBefore }

// File is a file's content. A File that has only Hears set is empty.
type File struct {
	pages    pages // all zeros from size on
	size     int64
	unsynced []Change // oldest first
	unplaced rangeSet // the fresh pages of those
	room     room

	// dropped has what the disk holds of the pages that a sync failed to write. No later
	// one writes them, unless they change again.
	dropped pages

	// Hears is told of each change, before it is made.
	Hears func(*Change)

	// Once the file has been mapped, shared has the same size and bytes, except
	// for stores through windows that have not been noticed yet.
	shared  *os.File
	windows []*Window
}

// Size returns the file's length.
func (f *File) Size() int64 { return f.size }

// Clean reports whether nothing is unsynced, and no mapping could change that.
func (f *File) Clean() bool { return len(f.unsynced)+len(f.windows)+len(f.dropped) == 0 }

// Read fills p, or as much of it as the file has.
func (f *File) Read(p []byte, offset int64) int {
	n := max(min(int64(len(p)), f.size-offset), 0)
	f.NoticeStores(Range{offset, offset + n})
	f.pages.read(p[:n], offset)
	return int(n)
}

// Write stores p, which is not empty, and extends the file if need be.
func (f *File) Write(p []byte, offset int64, by *Origin) {
	r := Range{offset, offset + int64(len(p))}
	f.NoticeStores(r)
	f.record(Write, r, max(f.size, r.To), by)
	f.put(p, offset)
	f.size = max(f.size, r.To)
}

// Zero makes a hole, and leaves the size.
func (f *File) Zero(r Range, by *Origin) {
	if data := r.Meet(Range{0, f.size}); !data.Empty() {
		f.NoticeStores(data)
		f.record(Punch, data, f.size, by)
		f.erase(data)
	}
	f.room.free(r.Narrow(PageSize))
}

// Truncate sets the size. Unless the file grows, that frees what was reserved beyond it.
func (f *File) Truncate(size int64, by *Origin) {
	if size == f.size {
		f.room.free(Range{size, Everything.To})
	}
	if size != f.size {
		cut := Range{min(size, f.size), f.size}
		f.NoticeStores(cut)
		f.record(Resize, cut, size, by)
		f.resize(size)
	}
}

// FlipBit damages the file as the medium would: no sync or power loss has a say in it.
func (f *File) FlipBit(offset int64, bit uint8) {
	var b [1]byte
	f.Read(b[:], offset)
	b[0] ^= 1 << bit
	f.put(b[:], offset)
}

func (f *File) record(kind Kind, r Range, sizeAfter int64, by *Origin) {
	c := Change{Range: r, Kind: kind, SizeBefore: f.size, SizeAfter: sizeAfter, By: by, old: f.pages.copyOf(r.Meet(Range{0, f.size}))}
	if c.hasData() {
		c.fresh = f.pages.missing(r)
		f.unplaced.addAll(c.fresh)
		c.inBlock = sizeAfter > f.size && !f.unplaced.covers(Range{r.To - 1, r.To})
	}
	f.unsynced = append(f.unsynced, c)
	f.Hears(&f.unsynced[len(f.unsynced)-1])
}

func (f *File) put(p []byte, offset int64) {
	if f.pages == nil {
		f.pages = pages{}
	}
	f.pages.write(p, offset)
	f.share(p, offset)
	f.room.take(f.footprint(Range{offset, offset + int64(len(p))}))
}

func (f *File) erase(r Range) {
	for e := range f.pages.extents(r) {
		clear(e.data)
		f.share(e.data, e.offset)
		if len(e.data) == PageSize {
			delete(f.pages, e.offset/PageSize)
		}
	}
}

func (f *File) resize(size int64) {
	if size < f.size {
		f.erase(Range{size, Range{0, f.size}.Widen(PageSize).To})
		f.room.free(Range{size, Everything.To})
	}
	f.size = size
	if f.shared != nil {
		must(f.shared.Truncate(size))
	}
}

// DataEnd returns where the zeros begin that the file ends in, or else its size.
func (f *File) DataEnd() (end int64) {
	for e := range f.pages.extents(Range{0, f.size}) {
		if data := bytes.TrimRight(e.data, "\x00"); len(data) > 0 {
			end = max(end, e.offset+int64(len(data)))
		}
	}
	return end
}
