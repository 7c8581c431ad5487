package content

import "slices"

// Fate is what becomes of a change. The zero Fate keeps it.
type Fate struct {
	Lost     []Range // sectors that never got it
	SizeLost bool    // nor did the size, which stops where the appended bytes do
}

// Medium says how changes reach the disk.
type Medium struct {
	Sector int64  // bytes that are written whole or not at all
	Cut    uint64 // the Serial from which the journal is lost; 0 if there is none
}

// Revert asks for the fate of each unsynced change, oldest first, and takes back
// what is lost. All that is left is then durable.
//
// A sector that misses one change keeps the bytes that it had before, so it
// misses every later one. The same holds for the size. judge does not hear of a
// change that is lost in this way, or of one that the journal decides. It is told whether the size is still at stake.
func (f *File) Revert(m Medium, judge func(c *Change, resizes bool) Fate) (losses []Loss) {
	f.NoticeStores(Everything)
	size, undo := f.plan(m, judge)
	losses = f.losses(size, undo)
	var hidden rangeSet // a shrink or a hole that is kept hides what older changes replaced
	for i, c := range slices.Backward(f.unsynced) {
		switch {
		case undo[i].covers(c.Range):
		case c.shrinks() && len(undo[i]) > 0:
			hidden.add(Range{undo[i][0].To, Everything.To})
		case c.shrinks():
			hidden.add(Range{c.SizeAfter, Everything.To})
		case c.Kind == Punch && m.keeps(&c):
			hidden.add(c.Range)
		}
		for _, kept := range undo[i].gaps(c.Range) {
			f.rewritten(kept)
		}
		for _, r := range undo[i] {
			for _, visible := range hidden.gaps(r) {
				f.restore(visible, c.old)
			}
		}
	}
	for _, c := range f.unsynced {
		f.size = max(f.size, c.SizeBefore) // so that resize erases all that was restored beyond the end
	}
	f.resize(size)
	f.unsynced, f.unplaced = nil, nil
	f.Evict()
	return losses
}

// plan returns the size that the file is left with, and what to undo of each change.
func (f *File) plan(m Medium, judge func(*Change, bool) Fate) (size int64, undo []rangeSet) {
	size, undo = f.size, make([]rangeSet, len(f.unsynced))
	var stale rangeSet // sectors that have missed a change
	sizeLost, sized := false, f.lastSized(m)
	for i := range f.unsynced {
		c := &f.unsynced[i]
		resizes := !sizeLost && i > sized && c.SizeAfter != c.SizeBefore
		if m.cuts(c) {
			stale.addAll(c.fresh)
			if resizes {
				size, sizeLost, resizes = c.SizeBefore, true, false
			}
		}
		var fate Fate
		switch {
		case !c.hasData() && m.keeps(c):
			for _, page := range f.flushedBy(c, stale) {
				stale = stale.without(page)
				for earlier := range i {
					undo[earlier] = undo[earlier].without(page)
				}
			}
			if c.shrinks() {
				stale = stale.within(Range{0, c.SizeAfter}.Widen(m.Sector))
			}
			continue
		case !c.hasData() && m.cuts(c), sizeLost && c.Kind == Resize:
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
		if resizes && fate.SizeLost {
			size, sizeLost = m.sizeWithin(c, stale), true
		}
	}
	return size, undo
}

// sizeWithin returns where a file ends that lost the size which a change gave it.
func (m Medium) sizeWithin(c *Change, stale rangeSet) int64 {
	missed := stale.within(Range{max(c.From, c.SizeBefore), c.To})
	if len(missed) == 0 {
		return c.SizeBefore
	}
	end := missed[0].From
	if m.Cut != 0 { // ext4 raises a size page by page
		end -= end % PageSize
	}
	if end <= c.From {
		return c.SizeBefore
	}
	return max(end, c.SizeBefore)
}

func (f *File) restore(r Range, old []extent) {
	f.erase(r)
	for _, e := range old {
		if part := e.span().Meet(r); !part.Empty() {
			f.put(e.data[part.From-e.offset:part.To-e.offset], part.From)
		}
	}
}
