package content

import "slices"

// Fate is what becomes of a change. The zero Fate keeps it.
type Fate struct {
	Lost     []Range // sectors that never got it
	SizeLost bool    // nor did the size, which stops where the appended bytes do
}

// Medium says how changes reach the disk.
type Medium struct {
	Sector  int64 // bytes that are written whole or not at all
	Ordered bool  // a file's size never gets ahead of its data
}

// Revert asks for the fate of each unsynced change, oldest first, and takes back
// what is lost. All that is left is then durable.
//
// A sector that misses one change keeps the bytes that it had before, so it
// misses every later one. The same holds for the size. judge does not hear of a
// change that is lost in this way. It is told whether the size is still at stake.
func (f *File) Revert(m Medium, judge func(c *Change, resizes bool) Fate) {
	f.noticeStores(Everything)
	size, undo := f.plan(m, judge)
	visible := Everything // a shrink that is kept hides what older changes replaced
	for i, c := range slices.Backward(f.unsynced) {
		if c.shrinks() && !undo[i].covers(c.Range) {
			end := c.SizeAfter
			if len(undo[i]) > 0 {
				end = undo[i][0].To
			}
			visible.To = min(visible.To, end)
		}
		for _, r := range undo[i] {
			f.restore(r.Meet(visible), c.old)
		}
	}
	for _, c := range f.unsynced {
		f.size = max(f.size, c.SizeBefore) // so that resize erases all that was restored beyond the end
	}
	f.resize(size)
	f.unsynced = nil
}

// plan returns the size that the file is left with, and what to undo of each change.
func (f *File) plan(m Medium, judge func(*Change, bool) Fate) (size int64, undo []rangeSet) {
	size, undo = f.size, make([]rangeSet, len(f.unsynced))
	var stale rangeSet // sectors that have missed a change
	sizeLost := false
	for i := range f.unsynced {
		c := &f.unsynced[i]
		resizes := !sizeLost && c.SizeAfter != c.SizeBefore
		var fate Fate
		switch {
		case sizeLost && c.Kind == Resize:
			fate.Lost = []Range{c.Range}
		case sizeLost && c.From >= size:
		case resizes || !stale.covers(c.Range):
			fate = judge(c, resizes)
		}
		if c.shrinks() && len(fate.Lost) == 0 {
			stale = stale.within(Range{0, c.SizeAfter}.Widen(m.Sector))
			undo[i] = stale.within(c.Range) // a stale last sector misses the zeroing of its tail too
			continue
		}
		for _, r := range fate.Lost {
			stale.add(r.Widen(m.Sector))
		}
		undo[i] = stale.within(c.Range)
		appended := stale.within(Range{max(c.From, c.SizeBefore), c.To})
		if resizes && (fate.SizeLost || m.Ordered && len(appended) > 0) {
			sizeLost = true
			size = c.SizeBefore
			if len(appended) > 0 && appended[0].From > c.From {
				size = appended[0].From
			}
		}
	}
	return size, undo
}

func (f *File) restore(r Range, old []extent) {
	f.erase(r)
	for _, e := range old {
		if part := e.span().Meet(r); !part.Empty() {
			f.put(e.data[part.From-e.offset:part.To-e.offset], part.From)
		}
	}
}
