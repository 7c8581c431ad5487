package content

import "iter"

// This file says which changes ext4 puts in its journal. simdisk.Ext4 cites the kernel for each rule.

// IsJournaled reports whether the change is an entry of the journal, or for an append its size is.
// The size of any other append waits until its data is written back.
func (c *Change) IsJournaled() bool { return c.inBlock || !c.hasData() }

// NeedsJournal reports whether the change shows only once some entry from its time or later has committed.
func (c *Change) NeedsJournal() bool {
	return !c.hasData() || len(c.fresh) > 0 || c.SizeAfter != c.SizeBefore
}

// IsFresh reports whether it was the first to write each of its pages.
func (c *Change) IsFresh() bool { return c.fresh.covers(c.Range) }

// Spread widens a loss to the fresh pages that it touches, each of which shows whole or not at all.
func (c *Change) Spread(lost []Range) []Range {
	var all rangeSet
	for _, r := range lost {
		all.add(r)
		all.addAll(c.fresh.within(r.Widen(PageSize)))
	}
	return all
}

// Unsynced yields the changes that no sync has followed, oldest first.
func (f *File) Unsynced() iter.Seq[*Change] {
	return func(yield func(*Change) bool) {
		for i := range f.unsynced {
			if !yield(&f.unsynced[i]) {
				return
			}
		}
	}
}

// keeps reports whether there is a journal, and it reached the disk as far as a change.
func (m Medium) keeps(c *Change) bool { return c.Serial < m.Cut }

// cuts reports whether there is a journal, and it ends before a change.
func (m Medium) cuts(c *Change) bool { return m.Cut != 0 && c.Serial >= m.Cut }

// lastSized returns the index of the last change whose size the journal keeps, or -1.
func (f *File) lastSized(m Medium) int {
	for i := len(f.unsynced) - 1; i >= 0; i-- {
		if c := &f.unsynced[i]; m.keeps(c) && (c.Kind == Resize || c.inBlock) {
			return i
		}
	}
	return -1
}

// flushedBy returns the pages that a shrink or a hole zeroes in part. They are written before
// its entry commits, unless the disk does not have them at all.
func (f *File) flushedBy(c *Change, stale rangeSet) (flushed []Range) {
	edges := []int64{c.From}
	if c.Kind == Punch {
		edges = append(edges, c.To)
	}
	for _, edge := range edges {
		page := pageAt(edge / PageSize)
		if !c.Empty() && edge != page.From && (!f.unplaced.covers(page) || !stale.covers(page)) {
			flushed = append(flushed, page)
		}
	}
	return flushed
}
