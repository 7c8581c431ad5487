package content

import (
	"maps"
	"slices"
)

// Sync makes durable the size and the bytes in r, as the changes up to a Serial left them.
// A change that reaches beyond r is kept whole.
func (f *File) Sync(r Range, upTo uint64) {
	end, size := len(f.unsynced), f.size
	for end > 0 && f.unsynced[end-1].Serial > upTo {
		end--
		size = f.unsynced[end].SizeBefore
	}
	// Undoing what came before a shrink would bring back bytes that were cut off.
	all := r == Everything || slices.ContainsFunc(f.unsynced[:end], func(c Change) bool { return c.shrinks() })
	synced, left := rangeSet{r}, end
	for _, c := range slices.Backward(f.unsynced[:end]) {
		switch {
		case all:
			f.rewritten(c.Range)
		case len(synced.within(c.Range)) > 0: // an older change would take a synced one with it, so it is kept too
			synced.add(c.Range)
			f.rewritten(c.Range)
		case c.Kind != Resize:
			c.SizeBefore, c.SizeAfter, c.inBlock = size, size, false
			left--
			f.unsynced[left] = c
		}
	}
	f.unsynced, f.unplaced = slices.Delete(f.unsynced, 0, left), f.unplaced[:0]
	for i := range f.unsynced {
		f.unplaced.addAll(f.unsynced[i].fresh)
	}
}

// FailSync is what Linux does when the disk refuses the unsynced data: it marks those pages
// clean. Reads go on showing them until Evict. dropping hears of each change that is affected.
func (f *File) FailSync(sector int64, dropping func(*Change)) {
	f.NoticeStores(Everything)
	cached := pages{}
	for i := range f.unsynced {
		if c := &f.unsynced[i]; c.hasData() {
			f.pages.copyTo(cached, c.Meet(Range{0, f.size}))
		}
	}
	f.Revert(Medium{Sector: sector}, func(c *Change, _ bool) (fate Fate) {
		if c.hasData() {
			dropping(c)
			fate.Lost = []Range{c.Range}
		}
		return fate
	})
	f.dropped = pages{}
	for number, page := range cached {
		f.pages.copyTo(f.dropped, pageAt(number))
		f.putPage(number, page)
	}
}

// Evict has reads show what the disk holds, where a sync has failed and nothing has changed since.
func (f *File) Evict() {
	if len(f.dropped) == 0 {
		return
	}
	f.NoticeStores(Everything)
	for number, page := range f.dropped {
		if !slices.ContainsFunc(f.unsynced, func(c Change) bool { return !c.Meet(pageAt(number)).Empty() }) {
			f.putPage(number, page)
			delete(f.dropped, number)
		}
	}
}

// rewritten notes that the pages of a change have reached the disk, whole.
func (f *File) rewritten(r Range) {
	if len(f.dropped) > 0 {
		maps.DeleteFunc(f.dropped, func(number int64, _ *[PageSize]byte) bool { return !r.Meet(pageAt(number)).Empty() })
	}
}

func (f *File) putPage(number int64, page *[PageSize]byte) {
	if r := pageAt(number).Meet(Range{0, f.size}); !r.Empty() {
		f.put(page[:r.To-r.From], r.From)
	}
}
