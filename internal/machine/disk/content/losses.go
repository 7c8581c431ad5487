package content

import (
	"slices"

	"github.com/racelab/racelab/internal/engine/site"
	"github.com/racelab/racelab/internal/model/trace"
)

// Origin is who made a change. Only a recorded run has any.
type Origin struct {
	Stack site.Stack
	Call  *trace.FileCall // nil if it has no step
}

// Loss is a change that Revert took back, wholly or in part.
type Loss struct {
	*Change
	Missing []Range // of its bytes, in order
}

// losses lists what a plan takes back of the changes, oldest first, if the run is recorded.
func (f *File) losses(size int64, undo []rangeSet) (all []Loss) {
	cutOff := Range{size, f.size}
	wanted := Everything // what no later shrink, which was kept, has cut off on purpose
	for i := len(f.unsynced) - 1; i >= 0 && f.unsynced[i].By != nil; i-- {
		c := &f.unsynced[i]
		switch missing := slices.Clone(undo[i]); {
		case c.shrinks() && !missing.covers(c.Range):
			wanted.To = min(wanted.To, c.SizeAfter)
		case c.shrinks(), c.Kind == Resize && !cutOff.Meet(wanted).Meet(Range{c.SizeBefore, c.SizeAfter}).Empty():
			all = append(all, Loss{Change: c})
		case c.Kind != Resize:
			missing.add(c.Meet(cutOff))
			if missing = missing.within(wanted); len(missing) > 0 {
				all = append(all, Loss{c, missing})
			}
		}
	}
	slices.Reverse(all)
	return all
}
