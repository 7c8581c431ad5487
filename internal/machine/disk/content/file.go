// Package content keeps the bytes of a simulated file, and what is needed to take
// back the changes that have not been synced.
//
// Only the present bytes are stored. Each unsynced change remembers those that it
// replaced, so a sync just forgets, and a power loss costs as much as it undoes.
package content

import (
	"os"
	"slices"

	"github.com/racelab/racelab/internal/engine/site"
)

// Kind is how a file was changed.
type Kind uint8

const (
	Write  Kind = iota
	Store       // through a mapping
	Resize      // its Range is what it cut off
)

// Change is one that no sync has followed.
type Change struct {
	Range
	Kind                  Kind
	SizeBefore, SizeAfter int64
	By                    site.Stack // nil unless the run is recorded

	old []extent // what Range held, less its holes
}

func (c *Change) shrinks() bool { return c.SizeAfter < c.SizeBefore }

// File is a file's content. The zero File is empty.
type File struct {
	pages    pages // all zeros from size on
	size     int64
	unsynced []Change // oldest first

	// Once the file has been mapped, shared has the same size and bytes, except
	// for stores through windows that have not been noticed yet.
	shared  *os.File
	windows []*Window
}

// Size returns the file's length.
func (f *File) Size() int64 { return f.size }

// Clean reports whether nothing is unsynced, and no mapping could change that.
func (f *File) Clean() bool { return len(f.unsynced) == 0 && len(f.windows) == 0 }

// Read fills p, or as much of it as the file has.
func (f *File) Read(p []byte, offset int64) int {
	n := max(min(int64(len(p)), f.size-offset), 0)
	f.noticeStores(Range{offset, offset + n})
	f.pages.read(p[:n], offset)
	return int(n)
}

// Write stores p, which is not empty, and extends the file if need be.
func (f *File) Write(p []byte, offset int64, by site.Stack) {
	r := Range{offset, offset + int64(len(p))}
	f.noticeStores(r)
	f.record(Write, r, max(f.size, r.To), by)
	f.put(p, offset)
	f.size = max(f.size, r.To)
}

// Zero makes a hole, and leaves the size.
func (f *File) Zero(r Range, by site.Stack) {
	r = r.Meet(Range{0, f.size})
	if !r.Empty() {
		f.noticeStores(r)
		f.record(Write, r, f.size, by)
		f.erase(r)
	}
}

// Truncate sets the size.
func (f *File) Truncate(size int64, by site.Stack) {
	if size != f.size {
		cut := Range{min(size, f.size), f.size}
		f.noticeStores(cut)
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

// Sync makes the size and the bytes in r durable. A change that reaches beyond r is kept whole.
func (f *File) Sync(r Range) {
	f.noticeStores(r)
	// Undoing what came before a shrink would bring back bytes that were cut off.
	if r == Everything || slices.ContainsFunc(f.unsynced, func(c Change) bool { return c.shrinks() }) {
		clear(f.unsynced)
		f.unsynced = f.unsynced[:0]
		return
	}
	// An older change would take a synced one with it, so it is kept too.
	synced := rangeSet{r}
	var left []Change
	for _, c := range slices.Backward(f.unsynced) {
		if len(synced.within(c.Range)) > 0 {
			synced.add(c.Range)
		} else if c.Kind != Resize {
			c.SizeBefore, c.SizeAfter = f.size, f.size
			left = append(left, c)
		}
	}
	slices.Reverse(left)
	f.unsynced = left
}

func (f *File) record(kind Kind, r Range, sizeAfter int64, by site.Stack) {
	old := f.pages.copyOf(r.Meet(Range{0, f.size}))
	f.unsynced = append(f.unsynced, Change{r, kind, f.size, sizeAfter, by, old})
}

func (f *File) put(p []byte, offset int64) {
	if f.pages == nil {
		f.pages = pages{}
	}
	f.pages.write(p, offset)
	f.share(p, offset)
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
	f.erase(Range{size, f.size})
	f.size = size
	if f.shared != nil {
		must(f.shared.Truncate(size))
	}
}
